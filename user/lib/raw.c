// SPDX-License-Identifier: MIT
/* Counter reads by an index that is known only at run time. */
#include "macros.h"
#include "owner.h"
#include "raw.h"

/*
 * A struct rseq_cs, at label 3, for the code from label 1 to label 2. If the thread is preempted or
 * takes a signal in there, the kernel sends it back to label 0.
 */
#define RESTARTABLE_SEQUENCE                  \
	".pushsection .data.rel.ro, \"aw\"\n" \
	".balign 32\n"                        \
	"3: .long 0, 0\n"                     \
	".quad 1f, 2f - 1f, 0f\n"             \
	".popsection\n"

uint64_t upmu_read_missing(const struct upmu *u UNUSED, int i UNUSED)
{
	return UPMU_INVALID;
}

#ifdef __x86_64__

uint64_t upmu_raw_call(uint32_t index)
{
	return upmu_raw(index);
}

bool upmu_raw_if(volatile struct rseq *rseq, const volatile uint32_t *word, uint32_t expected,
		 uint32_t index, uint64_t *value)
{
	uint64_t low, high;
	uint32_t found;

	/* The signature is the operand of a UD1, so that the code disassembles. */
	/* clang-format off */
	__asm__ __volatile__(
		RESTARTABLE_SEQUENCE
		"jmp 0f\n"
		".byte 0x0f, 0xb9, 0x3d\n"
		".long %c[signature]\n"
		"0: lea 3b(%%rip), %%rax\n"
		"mov %%rax, %[sequence]\n"
		"1: mov %[word], %[found]\n"
		"cmp %[found], %[expected]\n"
		"jne 2f\n"
		"rdpmc\n"
		"2: movq $0, %[sequence]"
		: "=&a"(low),
		  "=&d"(high), [found] "=&r"(found), [sequence] "=m"(rseq->rseq_cs)
		: "c"(index), [word] "m"(*word), [expected] "r"(expected),
		  [signature] "i"(UPMU_RSEQ_SIGNATURE)
		: "cc", "memory");
	/* clang-format on */
	*value = high << 32 | low;
	return found == expected;
}

#else

#define DEFINE_READER(n, name)                                              \
	static uint64_t read_##n(const struct upmu *u UNUSED, int i UNUSED) \
	{                                                                   \
		uint64_t value;                                             \
                                                                            \
		__asm__ __volatile__("mrs %0, " name : "=r"(value));        \
		return value;                                               \
	}
UPMU_REGISTERS(DEFINE_READER)

#define LIST_READER(n, name) [n] = read_##n,
upmu_reader *const upmu_raw_readers[] = { UPMU_REGISTERS(LIST_READER) };

#define READERS ARRAY_SIZE(upmu_raw_readers)
_Static_assert(READERS == UPMU_INDEX_APPLE + 10, "PMC9 comes last");

upmu_reader *upmu_raw_reader(uint32_t index)
{
	if (index >= READERS || !upmu_raw_readers[index])
		return upmu_read_missing;
	return upmu_raw_readers[index];
}

uint64_t upmu_raw_call(uint32_t index)
{
	return upmu_raw_reader(index)(NULL, 0);
}

/* A call would leave the sequence, so it holds a table: a BTI landing pad, the MRS and a jump. */
#define TABLE_ENTRY(n, name) "hint 36\n mrs %[raw], " name "\n b 2f\n"
#define ENTRY_SIZE 12

bool upmu_raw_if(volatile struct rseq *rseq, const volatile uint32_t *word, uint32_t expected,
		 uint32_t index, uint64_t *value)
{
	uint64_t entry = index, raw;
	uint32_t found;

	if (index >= UPMU_INDEX_APPLE)
		entry = index - UPMU_INDEX_APPLE + UPMU_PERF_INDEXES;
	__asm__ __volatile__(
		RESTARTABLE_SEQUENCE "b 0f\n"
				     ".inst %c[signature]\n"
				     "0: adrp %[raw], 3b\n"
				     "add %[raw], %[raw], :lo12:3b\n"
				     "str %[raw], %[sequence]\n"
				     "1: ldr %w[found], %[word]\n"
				     "cmp %w[found], %w[expected]\n"
				     "b.ne 2f\n"
				     "adr %[raw], 4f\n"
				     "add %[raw], %[raw], %[offset]\n"
				     "br %[raw]\n"
				     "4:" UPMU_REGISTERS(TABLE_ENTRY) "2: str xzr, %[sequence]"
		: [raw] "=&r"(raw), [found] "=&r"(found), [sequence] "=Q"(rseq->rseq_cs)
		: [offset] "r"(entry * ENTRY_SIZE), [word] "Q"(*word), [expected] "r"(expected),
		  [signature] "i"((uint64_t)UPMU_RSEQ_SIGNATURE)
		: "cc", "memory");
	*value = raw;
	return found == expected;
}

#endif
