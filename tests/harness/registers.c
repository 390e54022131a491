// SPDX-License-Identifier: MIT
/* No function here needs memory, so their code must touch none. This is C and C++. */
#include <upmu/keep.h>

#define CHAIN(name, type)          \
	type name(type x, type y); \
	type name(type x, type y)  \
	{                          \
		x += y;            \
		upmu_hide(x);      \
		x += y;            \
		upmu_keep(x);      \
		upmu_keep(x + x);  \
		upmu_keep(x += y); \
		return x;          \
	}

typedef float four __attribute__((vector_size(16)));
typedef unsigned char sixteen __attribute__((vector_size(16)));

CHAIN(add_long, long)
CHAIN(add_double, double)
CHAIN(add_four, four)
CHAIN(add_sixteen, sixteen)

#ifdef __aarch64__
typedef float two __attribute__((vector_size(8)));

CHAIN(add_two, two)
#endif

#ifdef __AVX512F__
typedef int avx __attribute__((vector_size(32)));
typedef double avx512 __attribute__((vector_size(64)));

CHAIN(add_avx, avx)
CHAIN(add_avx512, avx512)
#endif
