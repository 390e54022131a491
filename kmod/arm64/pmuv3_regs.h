/* SPDX-License-Identifier: GPL-2.0 */
/* Arm PMUv3 registers. The kernel's own names for them move between releases. */
#ifndef UPMU_PMUV3_REGS_H
#define UPMU_PMUV3_REGS_H

#include <linux/bits.h>
#include <asm/sysreg.h>

#define PMUV3_CYCLES 31 /* the cycle counter's number and bit */

#define PMUV3_PMCR_E BIT(0)
#define PMUV3_PMCR_D BIT(3) /* count one cycle in 64 */
#define PMUV3_PMCR_LC BIT(6) /* the cycle counter overflows at 64 bits */
#define PMUV3_PMCR_LP BIT(7) /* event counters do */
#define PMUV3_PMCR_N(pmcr) ((pmcr) >> 11 & 31)

#define PMUV3_USER_EN BIT(0) /* allows writes too, so it is never set */
#define PMUV3_USER_CR BIT(2)
#define PMUV3_USER_ER BIT(3)

#define PMUV3_COUNT_EL2 BIT(27)
#define PMUV3_EXCLUDE_EL0 BIT(30)
#define PMUV3_EXCLUDE_EL1 BIT(31)

#define PMUV3_EVENT_MASK 0xffff
#define PMUV3_EVENT_SW_INCR 0x00
#define PMUV3_EVENT_CYCLES 0x11
#define PMUV3_EVENT_CHAIN 0x1e

#define PMUV3_VERSION(dfr0) ((dfr0) >> 8 & 15)
#define PMUV3_VERSION_3_1 4
#define PMUV3_VERSION_3_5 6
#define PMUV3_VERSION_OTHER 15

/* clang-format off */
#define PMUV3_EACH_COUNTER(op) \
	op(0) op(1) op(2) op(3) op(4) op(5) op(6) op(7) op(8) op(9) op(10) op(11) op(12) op(13) \
	op(14) op(15) op(16) op(17) op(18) op(19) op(20) op(21) op(22) op(23) op(24) op(25) \
	op(26) op(27) op(28) op(29) op(30)

#define PMUV3_READ_COUNT(n) case n: return read_sysreg(pmevcntr##n##_el0);
#define PMUV3_READ_SELECT(n) case n: return read_sysreg(pmevtyper##n##_el0);
#define PMUV3_WRITE_COUNT(n) case n: write_sysreg(value, pmevcntr##n##_el0); return;
#define PMUV3_WRITE_SELECT(n) case n: write_sysreg(value, pmevtyper##n##_el0); return;

/* By name, since user space can change PMSELR_EL0 and no context switch saves it. */
static inline u64 pmuv3_read_count(unsigned int nr)
{
	switch (nr) {
	PMUV3_EACH_COUNTER(PMUV3_READ_COUNT)
	default: return read_sysreg(pmccntr_el0);
	}
}

static inline u64 pmuv3_read_select(unsigned int nr)
{
	switch (nr) {
	PMUV3_EACH_COUNTER(PMUV3_READ_SELECT)
	default: return read_sysreg(pmccfiltr_el0);
	}
}

static inline void pmuv3_write_count(unsigned int nr, u64 value)
{
	switch (nr) {
	PMUV3_EACH_COUNTER(PMUV3_WRITE_COUNT)
	default: write_sysreg(value, pmccntr_el0);
	}
}

static inline void pmuv3_write_select(unsigned int nr, u64 value)
{
	switch (nr) {
	PMUV3_EACH_COUNTER(PMUV3_WRITE_SELECT)
	default: write_sysreg(value & ~(u64)PMUV3_EVENT_MASK, pmccfiltr_el0);
	}
}
/* clang-format on */

#endif
