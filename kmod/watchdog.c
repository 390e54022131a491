// SPDX-License-Identifier: GPL-2.0
#include "sysctl.h"
#include "watchdog.h"

#define PATH "/proc/sys/kernel/nmi_watchdog"

static struct upmu_sysctl setting;

bool upmu_watchdog_stopped(void)
{
	return setting.file;
}

int upmu_watchdog_stop(struct upmu_extack *extack)
{
	/* Opened even if it is open, so that each requester needs the right to write it. */
	struct upmu_sysctl opened;
	int err = upmu_sysctl_open(&opened, PATH);

	if (!err) {
		err = upmu_sysctl_write(&opened, 0);
		if (err || setting.file)
			upmu_sysctl_close(&opened);
		else
			setting = opened;
	}
	if (err)
		return upmu_refuse(
			extack, -err,
			"cannot stop the NMI watchdog, since " PATH
			" is not writable (error %d); run as root, with /proc/sys mounted read-write",
			-err);
	return 0;
}

void upmu_watchdog_restore(void)
{
	if (!setting.file)
		return;
	/* If someone turned it on meanwhile, it got no counter on the held CPUs: restart it. */
	if (upmu_sysctl_write(&setting, 0) || upmu_sysctl_write(&setting, setting.original))
		pr_err("cannot restore the NMI watchdog; write %d to " PATH "\n", setting.original);
	upmu_sysctl_close(&setting);
}
