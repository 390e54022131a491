// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "access.h"
#include "suspend.h"
#include "watch.h"

int upmu_arch_open(struct upmu_extack *extack)
{
	int err = upmu_x86_access_open(extack);

	if (err)
		return err;
	err = upmu_probes_attach(upmu_x86_ipi_probes, extack);
	if (err)
		goto close_access;
	err = upmu_probes_attach(upmu_x86_write_probes, extack);
	if (err)
		goto detach_probes;
	err = upmu_x86_follow_suspends(extack);
	if (err)
		goto detach_probes;
	upmu_x86_watch_nmis();
	return 0;

detach_probes:
	upmu_probes_detach(upmu_x86_write_probes);
	upmu_probes_detach(upmu_x86_ipi_probes);
close_access:
	upmu_x86_access_close();
	return err;
}

bool upmu_arch_decode_fault(const struct pt_regs *regs, u32 *index)
{
	static const u8 rdpmc_code[] = { 0x0f, 0x33 };
	u8 code[sizeof(rdpmc_code)];

	*index = regs->cx;
	return !copy_from_user_nofault(code, (const void __user *)regs->ip, sizeof(code)) &&
	       !memcmp(code, rdpmc_code, sizeof(code));
}

int upmu_arch_adopt(unsigned int cpu)
{
	return 0;
}

void upmu_arch_close(void)
{
	upmu_x86_ignore_suspends();
	upmu_probes_detach(upmu_x86_write_probes);
	upmu_probes_detach(upmu_x86_ipi_probes);
	upmu_x86_access_close();
}

void upmu_arch_exit(void)
{
	upmu_x86_unwatch_nmis();
}
