/* SPDX-License-Identifier: MIT */
/* Values of options. Each function returns 0, or -EINVAL with a sentence for upmu_error(). */
#ifndef UPMU_UTIL_PARSE_H
#define UPMU_UTIL_PARSE_H

#include <regex.h>
#include <stdint.h>

int upmu_parse_whole(const char *option, const char *text, uint64_t least, uint64_t most,
		     uint64_t *value);
/* "5%" or "5" gives 0.05. */
int upmu_parse_percent(const char *option, const char *text, double *fraction);
/* A NULL pattern matches everything. After success, regfree() is the caller's. */
int upmu_parse_filter(const char *pattern, regex_t *filter);

#endif
