// SPDX-License-Identifier: MIT
/* A plug-in that links libupmu.a, for host.c. */
#include <upmu.h>

int plugin_open(void);
int plugin_close(void);

static struct upmu *u;

int plugin_open(void)
{
	struct upmu_sample s;

	if (upmu_open(&u, "ticks,task-clock", NULL) < 0)
		return 1;
	upmu_start(u, &s);
	return (int)upmu_stop(u, &s);
}

int plugin_close(void)
{
	upmu_close(u);
	return 0;
}
