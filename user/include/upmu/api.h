/* SPDX-License-Identifier: MIT */
/* What every upmu header needs. */
#ifndef UPMU_API_H
#define UPMU_API_H

#define UPMU_API __attribute__((visibility("default")))

/*
 * Always inlined, even at -O0, and never instrumented. No copy is emitted: taking the address
 * names the linkable twin in the library.
 */
#ifndef UPMU_INLINE
#define UPMU_INLINE \
	extern inline __attribute__((gnu_inline, always_inline, no_instrument_function)) UPMU_API
#endif

#endif
