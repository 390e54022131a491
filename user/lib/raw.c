// SPDX-License-Identifier: MIT
/* Counter reads by an index that is known only at run time. */
#include "macros.h"
#include "raw.h"

uint64_t upmu_read_missing(const struct upmu *u UNUSED, int i UNUSED)
{
	return UPMU_INVALID;
}

#ifdef __x86_64__

uint64_t upmu_raw_call(uint32_t index)
{
	return upmu_raw(index);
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

#endif
