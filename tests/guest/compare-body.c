// SPDX-License-Identifier: MIT
/* One benchmark of 1,000 instructions, or of 1,001 if the program's name ends in "more". */
#include <errno.h>
#include <string.h>

#include <upmu/bench.h>

#define NOPS(count) __asm__ __volatile__(".rept " #count "\n nop\n .endr")

UPMU_BENCH(body)
{
	if (strstr(program_invocation_short_name, "more")) {
		UPMU_LOOP(b)
			NOPS(1001);
	} else {
		UPMU_LOOP(b)
			NOPS(1000);
	}
}
