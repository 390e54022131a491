/* SPDX-License-Identifier: MIT */
/*
 * The profile file, as docs/reference/formats.md describes it: a header and then blocks. Profiled
 * processes map it and count in place. Every reference is an offset from the start of the file.
 */
#ifndef UPMU_PROFILE_FORMAT_FORMAT_H
#define UPMU_PROFILE_FORMAT_FORMAT_H

#include <stdint.h>

#define PROF_MAGIC "UPMUPROF"
#define PROF_VERSION 1
/* Holds "SESSION:PATH", the first in hexadecimal. */
#define PROF_ENVIRONMENT "UPMU_PROFILE"
#define ENTRY_HOOK "__cyg_profile_func_enter"

#define PROF_ALIGN 64
#define PROF_MAX_MIB 3072 /* offsets have 32 bits, and the names come after */
#define PROF_MAX_EVENTS 32
#define PROF_MAX_DEPTH 500000
#define PROF_OWN_TREES 256 /* threads of one process that get a tree to themselves */
/* Times are in ticks shifted left by this, since a hook may cost less than a tick. */
#define PROF_TIME_SHIFT 6

#define PROF_LIVE 0x4556494c
#define PROF_SEALED 0x4c414553

/* Flags of the header. */
#define PROF_FILTERED 0x1 /* --only or --skip was given */
#define PROF_FULL 0x2 /* a block was refused */
#define PROF_DISK_FULL 0x80 /* and not for the file's capacity */
#define PROF_CAP_MASK 0x60 /* what set the capacity, if --max-size cannot raise it: */
#define PROF_CAP_ADDRESS_SPACE 0x20
#define PROF_CAP_FILE_SIZE 0x40
#define PROF_CAP_FORMAT 0x60
#define PROF_NO_SERVER 0x4 /* a question went unanswered, since the tool had gone */
#define PROF_UNSTEADY 0x8 /* the tick rate may vary */
#define PROF_UNRECORDED 0x10 /* a thread could not be given a tree */
#define PROF_UNMAPPED 0x100 /* a process had no address space left for more of the file */
#define PROF_EARLY_LOST 0x200 /* too many calls came before the C library had started */
#define PROF_BOUND_LATE 0x400 /* code ran, or may have, that did not call the runtime's hooks */
#define PROF_CLONED 0x800 /* hooks ran while a clone() child shared the process's memory */
#define PROF_CLONE_LOST 0x1000 /* such a child was noticed late, or could not be recorded */
#define PROF_CONTEXT_LOST 0x2000 /* a coroutine resumed without its calls in progress */
#define PROF_CONTEXTS_NESTED 0x4000 /* one was timed while another that it had resumed ran */
#define PROF_NO_DESCRIPTORS 0x8000 /* counters would have taken some of the program's */
#define PROF_EXEC_LOST 0x10000 /* a program was started that the runtime cannot follow */
#define PROF_STATIC_LOST 0x20000 /* a static one was, that has hooks but not the runtime */
#define PROF_OUT_OF_REACH 0x40000 /* one was started from where this file cannot be opened */
#define PROF_LINES_LOST 0x80000 /* a binary changed before its source lines were read */

struct prof_header {
	char magic[8];
	uint32_t version, state;
	uint64_t checksum; /* 0 while live */
	uint32_t used, capacity;
	double tick_rate;
	uint64_t session;
	uint64_t begin, end; /* the command's; end is 0 until it has ended */
	uint32_t flags, counters;
	int32_t status; /* from waitpid() */
	uint32_t pid;
	/* From here on, only processes that write the file have any use for it. */
	uint32_t open_flags; /* for upmu_open() */
	uint32_t open_events; /* offset of its list of events */
	uint32_t first_process; /* the block of the image that pid runs now */
	uint32_t modules, last_module;
	uint32_t questions, doorbell;
	uint32_t spare[21];
	uint64_t server_lock[8]; /* a robust mutex, held for as long as the symbol server runs */
};

enum prof_type {
	PROF_UNFINISHED,
	PROF_COMMAND,
	PROF_EVENT,
	PROF_MODULE,
	PROF_SYMBOLS,
	PROF_PROCESS,
	PROF_TREE,
	PROF_NODES,
	PROF_SCRATCH, /* anything that readers have no use for */
};

struct prof_block {
	uint32_t size; /* with this, and a multiple of PROF_ALIGN */
	uint32_t type; /* written last */
};

/* PROF_COMMAND: one string. PROF_EVENT: name, filter, unit, and why it is missing or "". */
struct prof_strings {
	struct prof_block block;
	char text[];
};

struct prof_module {
	struct prof_block block;
	uint32_t number; /* from 1 */
	uint32_t id_size;
	uint8_t id[32]; /* the GNU build ID, cut to fit */
	uint64_t file_size, file_time; /* tell files with no build ID apart; in bytes and ns */
	uint32_t next, choice, known;
	char path[];
};

/* Followed by the name and the source file, and padded to a multiple of 4. */
struct prof_symbol {
	uint32_t module, address, line;
};

struct prof_symbols {
	struct prof_block block;
	uint32_t count;
	char records[];
};

struct prof_process {
	struct prof_block block;
	uint32_t pid, reserved;
	uint64_t end; /* 0 unless it called exit(), or was the command and called exec */
	int64_t inner, outer; /* what a call's hooks cost the function itself, and its caller */
};

/* Flags of a tree. */
#define PROF_TREE_ENDED 0x1

struct prof_tree {
	struct prof_block block;
	uint32_t process, tid;
	uint64_t overhead; /* the thread's clock is the time less this */
	uint64_t last; /* that clock, when a call last ended */
	uint64_t folded; /* calls with no node, since the file was full */
	uint64_t too_deep; /* calls below PROF_MAX_DEPTH */
	uint64_t abandoned; /* calls whose end was noticed only later */
	uint32_t threads, flags;
	char name[16];
	uint32_t sample_flags, reserved; /* every UPMU_F_* that a counter read raised */
	int64_t counts[]; /* each counter, at the last hook */
};

/* Flags of a node. */
#define PROF_NODE_SKIPPED 0x1 /* not chosen: it has calls, but no time and no children */
#define PROF_NODE_ZONE 0x2
#define PROF_NODE_HIDDEN 0x4 /* a root, or the runtime measuring itself */
#define PROF_NODE_SIGNAL 0x8 /* its children interrupted a hook; ancestors leave their cost out */
#define PROF_NODE_INHERITED 0x10 /* its first call began before a fork, so it has only a part */

/* One path of calls. It fills one cache line, which is all that a call touches in the file. */
struct prof_node {
	uint64_t key; /* the runtime's own */
	uint32_t parent; /* 0 for a root */
	uint32_t next; /* the runtime's own */
	uint64_t calls;
	uint64_t start; /* of the call in progress, or 0 */
	int64_t total, min, max; /* of the calls that have ended */
	uint32_t address;
	uint16_t module, flags;
};

/* Follows each node if there are counters. */
struct prof_counts {
	uint32_t invalid, reserved; /* bit i: a read of counter i was flagged while this node ran */
	struct {
		int64_t total, start;
	} counter[];
};

/* Nodes follow from PROF_ALIGN on. */
struct prof_nodes {
	struct prof_block block;
	uint32_t tree, count;
};

/* The rest is scratch: how the runtime asks the tool for what only a binary's symbols can tell. */
enum prof_topic {
	PROF_ASK_MODULE, /* open it, and fill in its choice; address[0] is the pid */
	PROF_ASK_ZONE, /* is the zone in the PROF_SYMBOLS block at address[0] chosen? */
	PROF_ASK_LEFT, /* is address[1] outside the inlined call that address[0] is in? */
};

enum prof_answer {
	PROF_PENDING,
	PROF_YES,
	PROF_NO,
	PROF_UNKNOWN,
};

struct prof_question {
	struct prof_block block;
	uint32_t next, answer;
	uint32_t topic, module, address[2];
};

struct prof_choice {
	struct prof_block block;
	uint32_t skip_others, count;
	uint32_t exception[]; /* addresses, rising */
};

_Static_assert(sizeof(struct prof_header) == 256, "the format is fixed");
_Static_assert(sizeof(struct prof_node) == PROF_ALIGN, "the format is fixed");
_Static_assert(sizeof(struct prof_tree) == 88, "the format is fixed");

static inline uint64_t prof_round(uint64_t size)
{
	return (size + PROF_ALIGN - 1) & ~(uint64_t)(PROF_ALIGN - 1);
}

static inline uint32_t prof_node_size(uint32_t counters)
{
	uint32_t counts = sizeof(struct prof_counts) + 2 * sizeof(int64_t) * counters;

	return sizeof(struct prof_node) + (counters ? prof_round(counts) : 0);
}

#endif
