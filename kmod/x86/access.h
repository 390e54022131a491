/* SPDX-License-Identifier: GPL-2.0 */
/* CR4.PCE. Linux recomputes it at each change of address space, so this changes its inputs. */
#ifndef UPMU_X86_ACCESS_H
#define UPMU_X86_ACCESS_H

#include <linux/errno.h> /* which the next lacks on some kernels */
#include <asm/special_insns.h>

#include "../arch.h"

/*
 * Set in the count of perf mappings that lets an address space use RDPMC. Unlike an increment, a
 * bit can be set twice, and cleared in a child that inherited it through fork.
 */
#define LEASE_BIT (1 << 30)

static inline bool x86_can_rdpmc(void)
{
	return __read_cr4() & X86_CR4_PCE;
}

int upmu_x86_access_open(struct upmu_extack *extack);
void upmu_x86_access_close(void);

#endif
