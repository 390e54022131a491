/* SPDX-License-Identifier: MIT */
/* What the stress driver and the netlink fuzzer share. */
#ifndef UPMU_STRESS_COMMON_H
#define UPMU_STRESS_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NOBODY 65534

/* Each thread has a sequence of its own. */
void random_seed(uint64_t seed);
uint64_t random_next(void);
unsigned int random_below(unsigned int limit);
bool one_in(unsigned int odds);

/* Zeroed memory that children share. */
void *share(size_t size);
uint64_t number_argument(const char *text);

#endif
