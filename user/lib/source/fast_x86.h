/* SPDX-License-Identifier: MIT */
/* fast.c's x86 half. Here n is the number of events, and each is read by its index. */
#ifndef UPMU_LIB_SOURCE_FAST_X86_H
#define UPMU_LIB_SOURCE_FAST_X86_H

#include <emmintrin.h>

/* No x86 counter is 32 bits wide, so neither the stamp nor a base is needed. */
#define SLOT_BYTES(n) offsetof(struct upmu_slot, stamp)

/* Returns n, or 0 if the short cut cannot be taken. */
static int arrange_counters(struct upmu_group *group)
{
	upmu_for_each_event(i, group->u->hardware)
		if (group->width[i] == 32)
			return 0;
	return group->u->events.count;
}

INLINE int counter_position(const struct upmu_group *group UNUSED, int i)
{
	return i;
}

INLINE uintptr_t cpu_address(const struct upmu_group *group)
{
	return group->cpu_offset;
}

INLINE uint32_t load_cpu(uintptr_t where)
{
	uint32_t cpu;

	__asm__ __volatile__("mov %%fs:(%1), %0" : "=r"(cpu) : "r"(where));
	return cpu;
}

/* One instruction fewer than the compiler's copy and shift. */
INLINE const volatile struct upmu_slot *slot_at(const struct upmu_group *group, uint32_t cpu)
{
	uint64_t offset;

	__asm__("imul %2, %1, %k0" : "=r"(offset) : "r"(cpu), "i"(sizeof(struct upmu_slot)) : "cc");
	return (const volatile void *)((const volatile char *)group->slots + offset);
}

/* True too if the thread has left cpu, whose slot then says nothing. Both take equally long. */
INLINE bool may_read(const volatile struct upmu_slot *slot, uint32_t layout, uintptr_t where,
		     uint32_t cpu)
{
	uint32_t found = slot->layout;

	__asm__ __volatile__("cmp %%fs:(%2), %3\n\tcmovne %1, %0"
			     : "+r"(found)
			     : "r"(layout), "r"(where), "r"(cpu)
			     : "cc");
	return found == layout;
}

#define both_equal(a, b, c, d) ((a) == (b) && (c) == (d))

INLINE void store_ticks(uint64_t *ticks)
{
	uint32_t __attribute__((may_alias)) *half = (void *)ticks;

	__asm__ __volatile__("rdtsc" : "=a"(half[0]), "=d"(half[1]));
}

INLINE void read_counter(uint32_t index, uint64_t *count)
{
	uint32_t __attribute__((may_alias)) *half = (void *)count;

	__asm__ __volatile__("lfence\n\trdpmc\n\tmov %%eax, %0\n\tmov %%edx, %1"
			     : "=m"(half[0]), "=m"(half[1])
			     : "c"(index)
			     : "eax", "edx");
}

/* The event named first is read nearest to the work. */
INLINE void read_at_start(const struct upmu_group *group, uint64_t *raw, int n)
{
	barrier();
	UNROLLED
	for (int i = n - 1; i >= 0; i--)
		read_counter(group->index[i], &raw[i]);
	upmu_fence();
}

INLINE void read_at_stop(const struct upmu_group *group, uint64_t *raw, int n)
{
	UNROLLED
	for (int i = 0; i < n; i++)
		read_counter(group->index[i], &raw[i]);
	barrier();
}

/* In full width, two events at a time. False if any result is negative. */
INLINE bool subtract_counts(const struct upmu_group *group, const uint64_t *start,
			    const uint64_t *stop, uint64_t *value, int n)
{
	__m128i signs = _mm_setzero_si128();

	UNROLLED
	for (int i = 0; i + 1 < n; i += 2) {
		__m128i count = _mm_sub_epi64(_mm_loadu_si128((const void *)&stop[i]),
					      _mm_loadu_si128((const void *)&start[i]));

		count = _mm_sub_epi64(count, _mm_load_si128((const void *)&group->overhead[i]));
		_mm_storeu_si128((void *)&value[i], count);
		signs = _mm_or_si128(signs, count);
	}
	if (n % 2) {
		value[n - 1] = stop[n - 1] - start[n - 1] - group->overhead[n - 1];
		if ((int64_t)value[n - 1] < 0)
			return false;
	}
	return n == 1 || !_mm_movemask_pd(_mm_castsi128_pd(signs));
}

#endif
