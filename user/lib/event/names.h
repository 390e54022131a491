/* SPDX-License-Identifier: MIT */
/* The places that event names come from. */
#ifndef UPMU_LIB_EVENT_NAMES_H
#define UPMU_LIB_EVENT_NAMES_H

#include "lib/event.h"

/* Bytes in one event as the user writes it, with the NUL. */
#define UPMU_MAX_SPELLING 256
#define UPMU_NAME_GAPS " -_"

/* One entry of the catalogue. The strings last as long as the call that gets them. */
struct upmu_name {
	const char *name;
	const char *group; /* hardware, software, clock, cache, sysfs, apple or libpfm4 */
	const char *description;
	const char *aliases; /* with spaces between them */
};

typedef void upmu_name_visitor(const struct upmu_name *name, void *context);

/* Visits each name once per source and core type that has it. */
void upmu_names_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context);
/* Fails with a sentence, which offers the nearest name if one is near. */
int upmu_name_unknown(const struct upmu_topology *topology, const char *name);

/* Case, spaces, dashes and underscores make no difference to these. */
char upmu_name_lower(char c);
bool upmu_name_equal(const char *a, const char *b);
/* Lower case, with no gaps, colons or dots. key has room for UPMU_MAX_SPELLING. */
void upmu_name_squeeze(char *key, const char *name, size_t length);
/* What follows prefix in name, or NULL. */
const char *upmu_name_after(const char *name, const char *prefix);
/* What follows the longest that fits of some prefixes with spaces between them, or NULL. */
const char *upmu_name_after_any(const char *name, const char *prefixes);
/* What follows prefix, or else name itself. */
const char *upmu_name_without(const char *name, const char *prefix);

/* Returns 1, or fails if the name does not fit. */
int upmu_event_set_name(struct upmu_event *event, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
int upmu_name_too_long(const char *name);
/* Gives every core type the same encoding. */
void upmu_event_set_all(struct upmu_event *event, const struct upmu_topology *topology,
			uint32_t type, uint64_t config);

/*
 * Each fills in a zeroed event and returns 1; or returns 0 if the name is not one of its own; or
 * fails. name has no filter and no spaces at its ends.
 */
typedef int upmu_name_source(const struct upmu_topology *topology, const char *name,
			     struct upmu_event *event);

upmu_name_source upmu_generic_find; /* cycles, page-faults, ticks */
upmu_name_source upmu_cache_find; /* L1-dcache-load-misses */
upmu_name_source upmu_raw_find; /* r01c2 */
upmu_name_source upmu_sysfs_find; /* a file in the PMU's events/ */
upmu_name_source upmu_terms_find; /* event=0xc2,umask=1 */
upmu_name_source upmu_apple_find; /* INST_BRANCH */
upmu_name_source upmu_pfm_find; /* UOPS_RETIRED:ALL */

/* Makes an event unknown on the Arm and AMD cores that lack it: perf would accept it and count 0. */
void upmu_sysfs_drop_absent(const struct upmu_topology *topology, struct upmu_event *event);
/*
 * Turns a generic or cache event into the raw one that sysfs shows for it on that type of core. False
 * if it shows none; a raw event stays as it is.
 */
bool upmu_sysfs_make_raw(const struct upmu_topology *topology, int type,
			 struct upmu_encoding *encoding);
/* Encodes branches and branch-misses for Apple's cores, whose driver in Linux 6.12 does not. */
void upmu_apple_add_branches(const struct upmu_topology *topology, struct upmu_event *event);

void upmu_generic_each(upmu_name_visitor *visit, void *context);
void upmu_cache_each(upmu_name_visitor *visit, void *context);
void upmu_sysfs_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context);
void upmu_apple_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context);
void upmu_pfm_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context);

#endif
