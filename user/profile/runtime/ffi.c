// SPDX-License-Identifier: MIT
/* Linkable copies of the header's inline functions. */
#define UPMU_INLINE UPMU_API __attribute__((no_instrument_function))
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#include <upmu/profile.h>
