// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdio.h>
#include <upmu.h>

int main(void)
{
	struct upmu *u;
	struct upmu_sample s;

	if (upmu_open(&u, "cycles,instructions", NULL) < 0)
		errx(1, "%s", upmu_error());
	upmu_start(u, &s);
	puts("hello");
	if (upmu_stop(u, &s))
		errx(1, "the counts cannot be trusted: flags %#x", s.flags);
	printf("%lu cycles, %lu instructions\n", s.value[0], s.value[1]);
	upmu_close(u);
}
