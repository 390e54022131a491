/* SPDX-License-Identifier: MIT */
/* Events that need no counter: ticks, CPU time, getrusage()'s counts and perf's software events. */
#ifndef UPMU_LIB_SOURCE_SOFTWARE_H
#define UPMU_LIB_SOURCE_SOFTWARE_H

#include "lib/handle.h"

/* Marks those that cannot be counted as missing. */
void upmu_software_open(struct upmu *u);
/* Opens these of perf's events again, for the calling thread. It allocates nothing. */
int upmu_software_reopen(struct upmu *u, uint32_t events);
void upmu_software_close(struct upmu *u);
const char *upmu_software_unit(const struct upmu_event *event);
/* The others would read 0 without the kernel's side, which takes more privilege. */
bool upmu_software_is_user(const struct upmu_event *event);

/* These fill in count[i] for their events. The finest clock is read nearest to the work. */
void upmu_software_begin(const struct upmu *u, uint64_t *count);
void upmu_software_end(const struct upmu *u, uint64_t *count);

#endif
