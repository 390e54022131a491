/* SPDX-License-Identifier: MIT */
/* What 'upmu doctor' finds out about a machine, before it draws any conclusion. */
#ifndef UPMU_CLI_DOCTOR_FACTS_H
#define UPMU_CLI_DOCTOR_FACTS_H

#include <limits.h>

#include "cli/state.h"
#include "loop.h"

#define FACT_UNKNOWN INT_MIN /* a setting that is absent, or not for this user to read */
#define FACT_KILLED (-1) /* in place of an errno: the system call killed its caller */

struct facts {
	bool x86, apple;
	char release[128];

	int module_error; /* 0 if the module answered, and state is filled in */
	char module_sentence[256];
	struct state state;
	char module_file[PATH_MAX]; /* beside the tool, or empty */
	bool module_installed, module_signed;
	char module_release[128]; /* the kernel that it, or another installed copy, is for */
	bool secure_boot, lockdown, signatures_enforced, modules_disabled;
	int device_error; /* from access() */
	char device_number[32]; /* "major minor" */

	char pmus[256]; /* the names of the core PMUs; empty if the kernel found none */
	const char *hypervisor; /* its name; NULL on bare metal */
	bool device_tree, device_tree_pmu;

	bool seccomp;
	int perf_error; /* from opening a software event */
	int paranoid, watchdog, rdpmc, user_access;
	bool ticks_invariant;

	struct loop_result *loop;
	int nr_loops;
};

/* Reads what the files under root tell; root is "" except in tests. Needs facts->release. */
void facts_read_files(struct facts *facts, const char *root);
/* What this machine's files and CPU tell. It needs no facts_free(). */
void facts_read_machine(struct facts *facts);
/* Everything. cpus may be NULL for the unshielded ones. */
void facts_gather(struct facts *facts, const struct upmu_cpus *cpus);
void facts_free(struct facts *facts);

#endif
