/* SPDX-License-Identifier: MIT */
/*
 * fast.c's arm64 half. MRS takes no index, so a region reads the cycle counter and the first n - 1
 * event counters, and a table look-up then puts the events in the order named.
 */
#ifndef UPMU_LIB_SOURCE_FAST_ARM64_H
#define UPMU_LIB_SOURCE_FAST_ARM64_H

#include <arm_neon.h>
#include <sys/param.h>

#define SLOT_BYTES(n) (offsetof(struct upmu_slot, base) + sizeof(uint64_t) * ((n) > 4 ? 8 : 4))

INLINE int counter_position(const struct upmu_group *group, int i)
{
	return group->index[i] == UPMU_INDEX_ARM_CYCLES ? 0 : (int)group->index[i] + 1;
}

INLINE uint64_t count_of(const struct upmu_group *group, const union upmu_fast_counts *raw, int i)
{
	return raw->whole[counter_position(group, i)];
}

/* Returns n, or 0 if the short cut cannot be taken. */
static int arrange_counters(struct upmu_group *group)
{
	int n = 1;

	upmu_for_each_event(i, group->u->hardware)
		n = MAX(n, counter_position(group, i) + 1);
	if (n > UPMU_FAST_EVENTS)
		return 0;
	/* A byte that is out of range picks 0. */
	memset(group->shuffle, 0xff, sizeof(group->shuffle));
	upmu_for_each_event(i, group->u->hardware) {
		if ((int)i >= n ||
		    offsetof(struct upmu_slot, base[group->place[i]]) >= SLOT_BYTES(n))
			return 0;
		for (int byte = 0; byte < 4; byte++)
			group->shuffle[4 * i + byte] = 8 * counter_position(group, i) + byte;
	}
	return n;
}

INLINE uintptr_t cpu_address(const struct upmu_group *group)
{
	return upmu_thread_pointer() + group->cpu_offset;
}

INLINE uint32_t load_cpu(uintptr_t where)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the thread pointer is a register
	return *(const volatile uint32_t *)where;
}

INLINE const volatile struct upmu_slot *slot_at(const struct upmu_group *group, uint32_t cpu)
{
	return &group->slots[cpu];
}

/* True too if the thread has left cpu, whose slot then says nothing. Both take equally long. */
INLINE bool may_read(const volatile struct upmu_slot *slot, uint32_t layout, uintptr_t where,
		     uint32_t cpu)
{
	uint32_t found = slot->layout, now = load_cpu(where);

	__asm__ __volatile__("cmp %w2, %w3\n\tcsel %w0, %w0, %w1, eq"
			     : "+r"(found)
			     : "r"(layout), "r"(now), "r"(cpu)
			     : "cc");
	return found == layout;
}

INLINE void store_ticks(uint64_t *ticks)
{
	*ticks = upmu_ticks();
}

/* position is a constant once the caller's loop is unrolled, so this is one MRS. */
INLINE uint64_t read_position(int position)
{
	uint64_t value;

	switch (position ? position - 1 : UPMU_INDEX_ARM_CYCLES) {
		UPMU_REGISTERS(UPMU_RAW_CASE)
	}
	__builtin_unreachable();
}

INLINE void store_counts(union upmu_fast_counts *raw, const uint64_t *count, int n)
{
	UNROLLED
	for (int k = 0; k < n; k++)
		raw->whole[k] = count[k];
	barrier();
}

/* The cycle counter is read nearest to the work. */
INLINE void read_at_start(const struct upmu_group *group UNUSED, union upmu_fast_counts *raw, int n)
{
	uint64_t count[UPMU_FAST_EVENTS];

	upmu_fence();
	UNROLLED
	for (int k = n - 1; k >= 0; k--)
		count[k] = read_position(k);
	store_counts(raw, count, n);
	upmu_fence();
}

INLINE void read_at_stop(const struct upmu_group *group UNUSED, union upmu_fast_counts *raw, int n)
{
	uint64_t count[UPMU_FAST_EVENTS];

	upmu_fence();
	UNROLLED
	for (int k = 0; k < n; k++)
		count[k] = read_position(k);
	/* Or the checks that follow could come before the reads. */
	upmu_fence();
	store_counts(raw, count, n);
}

INLINE uint32x4_t low_halves(const struct upmu_group *group, const union upmu_fast_counts *raw,
			     int i)
{
	return vreinterpretq_u32_u8(
		vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)raw), vld1q_u8(&group->shuffle[4 * i])));
}

/* Four events at a time. Values beyond the last event mean nothing. */
INLINE void subtract_counts(const struct upmu_group *group, const union upmu_fast_counts *start,
			    const union upmu_fast_counts *stop, uint64_t *value, int n)
{
	uint32x4_t count[UPMU_FAST_EVENTS / 4];

	UNROLLED
	for (int i = 0; i < n; i += 4)
		count[i / 4] = vqsubq_u32(
			vsubq_u32(low_halves(group, stop, i), low_halves(group, start, i)),
			vld1q_u32(&group->short_overhead[i]));
	UNROLLED
	for (int i = 0; i < n; i += 4) {
		vst1q_u64(value + i, vmovl_u32(vget_low_u32(count[i / 4])));
		vst1q_u64(value + i + 2, vmovl_high_u32(count[i / 4]));
	}
}

#endif
