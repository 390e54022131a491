// SPDX-License-Identifier: MIT
/* A linkable copy of every inline function, for function pointers and other languages. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define UPMU_INLINE UPMU_API
#include <upmu.h>
