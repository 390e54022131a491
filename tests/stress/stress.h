/* SPDX-License-Identifier: MIT */
/*
 * Operators are processes that change the machine at random, racing each other. They start
 * readers, which check every sample, and kill some.
 */
#ifndef UPMU_STRESS_H
#define UPMU_STRESS_H

#include <stdatomic.h>

#include <upmu.h>

#include "common.h"
#include "lib/netlink/control.h"

#define MAX_OPERATIONS 24
#define SOURCES (UPMU_SOURCE_CLOCK + 1)
#define SCOPES (UPMU_SCOPE_CORE + 1)

enum reader_kind {
	READ_MACHINE, /* the module's machine-wide counters, as nobody */
	READ_LEASE, /* a lease of its own, through upmu_open() */
	READ_INHERITED, /* the child of a lease's holder, as under 'upmu run' */
	READ_PERF
};

/* Counts the starts and ends of something that takes a while. */
struct episodes {
	atomic_uint begun, ended;
};

struct tally {
	atomic_ulong trusted, flagged;
};

struct board {
	/* Set before the operators start. */
	const char *suspend_command;
	struct upmu_events known; /* every event whose count can be checked */
	bool exact; /* the emulator counts instructions */
	int cpus;

	atomic_ulong operations, tried[MAX_OPERATIONS], succeeded[MAX_OPERATIONS];
	atomic_ulong ns[MAX_OPERATIONS];
	struct tally samples[SOURCES][SCOPES];
	atomic_ulong opened_readers, refused_readers, signals_after_force, faults;
	atomic_long extra_instructions; /* what a region holds beside its loop; 0 until known */
	struct episodes suspends, forces;
};

extern struct board *board;

/* Prints a fault, which fails the run. */
void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A random, non-empty choice of the known events, in a random order. */
void choose_events(struct upmu_events *events);
void run_reader(enum reader_kind kind) __attribute__((noreturn));

/* Returns a descriptor, or -1. */
int open_cycles(int cpu, bool pinned);
int set_online(int cpu, bool online);
void operate(uint64_t total);
void print_operations(void);

#endif
