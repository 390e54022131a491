// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "tracepoint.h"

static void tracepoint_match_name(struct tracepoint *tracepoint, void *data)
{
	struct upmu_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->attached = tracepoint;
}

static int tracepoint_attach(struct upmu_probe *probe, struct upmu_extack *extack)
{
	int err;

	for_each_kernel_tracepoint(tracepoint_match_name, probe);
	if (!probe->attached && probe->optional)
		return 0;
	if (!probe->attached)
		return upmu_refuse(
			extack, ENOSYS,
			"this kernel has no %s tracepoint; use one built with CONFIG_FTRACE",
			probe->name);
	err = tracepoint_probe_register(probe->attached, probe->func, NULL);
	if (!err)
		return 0;
	probe->attached = NULL;
	return upmu_refuse(extack, -err, "cannot attach to the %s tracepoint (error %d); try again",
			   probe->name, -err);
}

int upmu_probes_attach(struct upmu_probe *table, struct upmu_extack *extack)
{
	for (struct upmu_probe *probe = table; probe->name; probe++) {
		int err = tracepoint_attach(probe, extack);

		if (err) {
			upmu_probes_detach(table);
			return err;
		}
	}
	return 0;
}

void upmu_probes_detach(struct upmu_probe *table)
{
	for (struct upmu_probe *probe = table; probe->name; probe++) {
		if (probe->attached)
			tracepoint_probe_unregister(probe->attached, probe->func, NULL);
		probe->attached = NULL;
	}
	tracepoint_synchronize_unregister();
}
