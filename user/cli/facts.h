/* SPDX-License-Identifier: MIT */
/* What 'upmu doctor' finds out about a machine, before it draws any conclusion. */
#ifndef UPMU_CLI_FACTS_H
#define UPMU_CLI_FACTS_H

#include <limits.h>

#include <upmu.h>

#include "state.h"

#define FACT_UNKNOWN INT_MIN /* a setting that is absent, or not for this user to read */
#define FACT_KILLED (-1) /* in place of an errno: the system call killed its caller */

#define LOOP_ROUNDS 100000 /* each is two instructions, one of them a branch */
#define LOOP_SECONDS 5

/* The events whose count over the loop is known. */
enum loop_event {
	LOOP_CYCLES,
	LOOP_INSTRUCTIONS,
	LOOP_BRANCHES,
	LOOP_REF_CYCLES,
	LOOP_EVENTS
};

enum loop_outcome {
	LOOP_TIMED_OUT,
	LOOP_COUNTED,
	LOOP_NOTHING_KNOWN, /* the core is held, with none of the events above */
	LOOP_OUT_OF_REACH, /* this process may not run there */
	LOOP_FAILED, /* see why */
	LOOP_CRASHED,
};

struct loop_result {
	unsigned int cpu;
	enum loop_outcome outcome;
	enum upmu_source source;
	uint32_t asked; /* bit per event that the source claims to count */
	uint32_t with_kernel; /* of those, the ones that count interrupts too */
	uint64_t least[LOOP_EVENTS]; /* over the unflagged tries; UPMU_INVALID if there was none */
	char why[256]; /* the loop failed, or the library left an event out */
};

struct facts {
	bool x86, apple;
	char release[128];

	int module_error; /* 0 if the module answered, and state is filled in */
	char module_sentence[256];
	struct state state;
	char module_file[PATH_MAX]; /* beside the tool, or installed; empty if neither */
	bool module_installed, module_signed;
	char module_release[128]; /* the kernel that it, or another installed copy, is for */
	bool secure_boot, lockdown, signatures_enforced, modules_disabled;
	int device_error; /* from access() */
	char device_number[32]; /* "major minor" */

	char pmus[256]; /* the names of the core PMUs; empty if the kernel found none */
	bool hypervisor, device_tree, device_tree_pmu;

	bool seccomp, privileged;
	int perf_error; /* from opening a software event */
	int paranoid, watchdog, rdpmc, user_access;
	bool ticks_invariant;

	struct loop_result *loop;
	int nr_loops;
};

extern const char *const loop_event_names[LOOP_EVENTS];

/* Reads what the files under root tell; root is "" except in tests. Needs facts->release. */
void facts_read_files(struct facts *facts, const char *root);
/* Everything. cpus may be NULL for the unshielded ones. */
void facts_gather(struct facts *facts, const struct upmu_cpus *cpus);
void facts_free(struct facts *facts);

/* Counts the loop on all of cpus at once. Returns how many results, for the caller to free. */
int loop_count(const struct upmu_cpus *cpus, const struct state *state,
	       struct loop_result **results);

#endif
