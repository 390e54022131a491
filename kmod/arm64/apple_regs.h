/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU registers of Apple's M1 and M2. Older kernels have no names for them. */
#ifndef UPMU_APPLE_REGS_H
#define UPMU_APPLE_REGS_H

#ifdef __KERNEL__ /* on the host, a test stands in for these */
#include <asm/barrier.h>
#include <asm/cputype.h>
#include <asm/sysreg.h>
#endif

#define APPLE_PMCR0 sys_reg(3, 1, 15, 0, 0) /* enables, interrupts and user access */
#define APPLE_PMCR1 sys_reg(3, 1, 15, 1, 0) /* the modes that each counter counts in */
#define APPLE_PMESR0 sys_reg(3, 1, 15, 5, 0) /* the events of counters 2 to 5, a byte each */
#define APPLE_PMESR1 sys_reg(3, 1, 15, 6, 0) /* of 6 to 9 */

#define APPLE_PMCR0_USER_ACCESS (1ULL << 30)

/* A field with a bit per counter has counters 0 to 7 at one place, and 8 and 9 at another. */
#define APPLE_FIELD(counters, low, high) (((counters)&0xff) << (low) | ((counters) >> 8) << (high))
#define APPLE_PMCR0_COUNT(counters) APPLE_FIELD(counters, 0, 32)
#define APPLE_PMCR0_INTERRUPT(counters) APPLE_FIELD(counters, 12, 44)
#define APPLE_PMCR1_USER(counters) APPLE_FIELD(counters, 8, 40)
#define APPLE_PMCR1_KERNEL(counters) APPLE_FIELD(counters, 16, 48)

/* op(counter, CRm): the encodings skip C8. PMC9 is perf's, and is never touched. */
/* clang-format off */
#define APPLE_EACH_COUNTER(op) \
	op(0, 0) op(1, 1) op(2, 2) op(3, 3) op(4, 4) op(5, 5) op(6, 6) op(7, 7) op(8, 9)

#define APPLE_READ_COUNT(n, crm) case n: return read_sysreg_s(sys_reg(3, 2, 15, crm, 0));
#define APPLE_WRITE_COUNT(n, crm) case n: write_sysreg_s(value, sys_reg(3, 2, 15, crm, 0)); return;

static inline u64 apple_read_count(unsigned int nr)
{
	switch (nr) {
	APPLE_EACH_COUNTER(APPLE_READ_COUNT)
	default: return 0;
	}
}

static inline void apple_write_count(unsigned int nr, u64 value)
{
	switch (nr) {
	APPLE_EACH_COUNTER(APPLE_WRITE_COUNT)
	default: return;
	}
}
/* clang-format on */

#endif
