/* SPDX-License-Identifier: MIT */
/* Numbers as people read them. NaN comes out as "-". */
#ifndef UPMU_UTIL_FORMAT_H
#define UPMU_UTIL_FORMAT_H

#include <stdint.h>

#include <upmu_uapi.h>

/* Returned by value, so that a call can stand among printf()'s arguments. */
struct upmu_word {
	char text[128];
};

struct upmu_word upmu_word(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The enum upmu_unit that suits this time. */
int upmu_format_unit(double ns);
/* Four digits and the unit; a negative unit is chosen to suit. */
struct upmu_word upmu_format_time(double ns, int unit);
/* The same with decimals that depend on the unit alone, so that a column's points line up. */
struct upmu_word upmu_format_time_fixed(double ns, int unit);
/* A whole number has no decimals, and any other always shows that it is not whole. */
struct upmu_word upmu_format_count(double count);
/* With a decimal prefix: "1.25 GB/s". */
struct upmu_word upmu_format_rate(double per_second, const char *unit);
/* A counter's hardware index, and its register as the vendor's manual names it. */
struct upmu_word upmu_format_index(uint32_t index);
struct upmu_word upmu_format_register(enum upmu_pmu_family family, uint32_t index);

#endif
