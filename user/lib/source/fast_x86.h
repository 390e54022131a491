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

INLINE uint64_t count_of(const struct upmu_group *group UNUSED, const union upmu_fast_counts *raw,
			 int i)
{
	return (uint64_t)raw->high[i] << 32 | raw->low[i];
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

INLINE void store_ticks(uint64_t *ticks)
{
	uint32_t __attribute__((may_alias)) *half = (void *)ticks;

	__asm__ __volatile__("rdtsc" : "=a"(half[0]), "=d"(half[1]));
}

INLINE void read_counter(uint32_t index, union upmu_fast_counts *raw, int i)
{
	__asm__ __volatile__("lfence\n\trdpmc\n\tmov %%eax, %0\n\tmov %%edx, %1"
			     : "=m"(raw->low[i]), "=m"(raw->high[i])
			     : "c"(index)
			     : "eax", "edx");
}

/* The event named first is read nearest to the work. */
INLINE void read_at_start(const struct upmu_group *group, union upmu_fast_counts *raw, int n)
{
	barrier();
	UNROLLED
	for (int i = n - 1; i >= 0; i--)
		read_counter(group->index[i], raw, i);
	upmu_fence();
}

INLINE void read_at_stop(const struct upmu_group *group, union upmu_fast_counts *raw, int n)
{
	UNROLLED
	for (int i = 0; i < n; i++)
		read_counter(group->index[i], raw, i);
	barrier();
}

/* Four events at a time. Values beyond the last event mean nothing. */
INLINE void subtract_counts(const struct upmu_group *group, const union upmu_fast_counts *start,
			    const union upmu_fast_counts *stop, uint64_t *value, int n)
{
	const __m128i zero = _mm_setzero_si128();

	UNROLLED
	for (int i = 0; i < n; i += 4) {
		__m128i count = _mm_sub_epi32(_mm_loadu_si128((const void *)&stop->low[i]),
					      _mm_loadu_si128((const void *)&start->low[i]));

		count = _mm_sub_epi32(count,
				      _mm_load_si128((const void *)&group->short_overhead[i]));
		count = _mm_and_si128(count, _mm_cmpgt_epi32(count, zero));
		_mm_storeu_si128((void *)(value + i), _mm_unpacklo_epi32(count, zero));
		_mm_storeu_si128((void *)(value + i + 2), _mm_unpackhi_epi32(count, zero));
	}
}

#endif
