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

/* Returns n, or 0 if the short cut cannot be taken. */
static int arrange_counters(struct upmu_group *group)
{
	int n = 1;

	upmu_for_each_event(i, group->u->hardware)
		n = MAX(n, counter_position(group, i) + 1);
	if (n > UPMU_FAST_EVENTS)
		return 0;
	/* A byte that is out of range picks 0. */
	for (size_t at = 0; at < ARRAY_SIZE(group->lanes); at++)
		memset(group->lanes[at].shuffle, 0xff, sizeof(group->lanes[at].shuffle));
	upmu_for_each_event(i, group->u->hardware) {
		if ((int)i >= n ||
		    offsetof(struct upmu_slot, base[group->place[i]]) >= SLOT_BYTES(n))
			return 0;
		for (int byte = 0; byte < 4; byte++)
			group->lanes[i / 4].shuffle[i % 4 * 4 + byte] =
				8 * counter_position(group, i) + byte;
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

/* One branch, where the compiler would make two. */
INLINE bool both_equal(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
	__asm__ goto("cmp %w0, %w1\n\tccmp %w2, %w3, #0, eq\n\tb.ne %l[unequal]"
		     :
		     : "r"(a), "r"(b), "r"(c), "r"(d)
		     : "cc"
		     : unequal);
	return true;
unequal:
	return false;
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

INLINE void store_counts(uint64_t *raw, const uint64_t *count, int n)
{
	UNROLLED
	for (int k = 0; k < n; k++)
		raw[k] = count[k];
	barrier();
}

/* The cycle counter is read nearest to the work. */
INLINE void read_at_start(const struct upmu_group *group UNUSED, uint64_t *raw, int n)
{
	uint64_t count[UPMU_FAST_EVENTS];

	upmu_fence();
	UNROLLED
	for (int k = n - 1; k >= 0; k--)
		count[k] = read_position(k);
	store_counts(raw, count, n);
	upmu_fence();
}

INLINE void read_at_stop(const struct upmu_group *group UNUSED, uint64_t *raw, int n)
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

INLINE uint32x4_t low_halves(const struct upmu_group *group, const uint64_t *raw, int i)
{
	return vreinterpretq_u32_u8(vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)raw),
					       vld1q_u8(group->lanes[i / 4].shuffle)));
}

/*
 * The low 32 bits, four events at a time. False if any result is negative as a 32-bit number.
 * Values beyond the last event mean nothing.
 */
INLINE bool subtract_counts(const struct upmu_group *group, const uint64_t *start,
			    const uint64_t *stop, uint64_t *value, int n)
{
	uint32x4_t count[UPMU_FAST_EVENTS / 4];

	UNROLLED
	for (int i = 0; i < n; i += 4)
		count[i / 4] = vsubq_u32(
			vsubq_u32(low_halves(group, stop, i), low_halves(group, start, i)),
			vld1q_u32(group->lanes[i / 4].overhead));
	UNROLLED
	for (int i = 0; i < n; i += 4) {
		vst1q_u64(value + i, vmovl_u32(vget_low_u32(count[i / 4])));
		if (i + 2 < n)
			vst1q_u64(value + i + 2, vmovl_high_u32(count[i / 4]));
	}
	return vmaxvq_u32(vorrq_u32(count[0], count[(n - 1) / 4])) <= INT32_MAX;
}

#endif
