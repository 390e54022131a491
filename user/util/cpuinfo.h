/* SPDX-License-Identifier: MIT */
/* The machine that benchmarks run on. A root goes before /sys and /proc; "" is this machine. */
#ifndef UPMU_UTIL_CPUINFO_H
#define UPMU_UTIL_CPUINFO_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

struct upmu_cache {
	char type[16];
	int level;
	size_t size;
};

struct upmu_cpuinfo {
	char model[256]; /* empty if it is not known */
	char governor[32]; /* empty if the frequency is not Linux's to set */
	bool scaling, boost;
	struct upmu_cache cache[8];
	int caches;
};

void upmu_cpuinfo_describe(struct upmu_cpuinfo *info, const char *root, int cpu);
/* The current CPU, unless a faster kind of core is allowed. */
int upmu_cpuinfo_best_cpu(const char *root, const cpu_set_t *allowed, int current);

#endif
