/* SPDX-License-Identifier: MIT */
/* Sets of CPUs, and lists such as "0,2-5". */
#ifndef UPMU_LIB_CPUS_H
#define UPMU_LIB_CPUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <upmu_uapi.h>

/* Laid out as UPMU_A_CPUS. */
struct upmu_cpus {
	uint8_t bits[UPMU_MAX_CPUS / 8];
};

static inline bool upmu_cpus_has(const struct upmu_cpus *cpus, unsigned int cpu)
{
	return cpu < UPMU_MAX_CPUS && (cpus->bits[cpu / 8] >> cpu % 8 & 1);
}

static inline void upmu_cpus_add(struct upmu_cpus *cpus, unsigned int cpu)
{
	cpus->bits[cpu / 8] |= 1U << cpu % 8;
}

/* How many are in both. */
int upmu_cpus_common(const struct upmu_cpus *a, const struct upmu_cpus *b);
#define upmu_cpus_count(cpus) upmu_cpus_common(cpus, cpus)
/* UPMU_MAX_CPUS if the set is empty. */
unsigned int upmu_cpus_first(const struct upmu_cpus *cpus);
/* Where the calling thread may run; everywhere, if the kernel does not say. */
void upmu_cpus_allowed(struct upmu_cpus *cpus);
int upmu_cpus_parse(struct upmu_cpus *cpus, const char *list);
/* From a file that holds a list, as sysfs has them; an empty file is an empty set. */
int upmu_cpus_read(struct upmu_cpus *cpus, const char *path);
/* Returns text. */
const char *upmu_cpus_format(const struct upmu_cpus *cpus, char *text, size_t size);
/* sched_setaffinity(), for a set and for one CPU. Both return 0, or -1 with errno. */
int upmu_cpus_pin(pid_t pid, const struct upmu_cpus *cpus);
int upmu_cpu_pin(pid_t pid, unsigned int cpu);

#endif
