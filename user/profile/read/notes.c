// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <sys/wait.h>

#include <upmu.h>

#include "lib/macros.h"
#include "notes.h"

#define QUOTE(number) #number
#define DIGITS(macro) QUOTE(macro)
#define FEWER "record fewer functions with --only or --skip"

/* Each applies if the header has all of its flags. */
static const struct {
	uint32_t flags;
	const char *text;
} flag_notes[] = {
	{ PROF_NO_SERVER | PROF_FILTERED,
	  "--only and --skip did not apply to code that first ran after 'upmu profile' had ended" },
	{ PROF_FILTERED, "functions that --only and --skip left out count as their callers" },
	{ PROF_UNSTEADY, "this machine's tick rate may vary, and times with it" },
	{ PROF_UNMAPPED,
	  "a process had no address space left to map more of the file, so some of its calls were lost or folded into their callers; raise 'ulimit -v'" },
	{ PROF_EARLY_LOST,
	  "of the calls that resolvers and preinit functions made before the C library had started, only the first thousand were recorded" },
	{ PROF_BOUND_LATE,
	  "calls may be missing from code that dlmopen() or RTLD_DEEPBIND kept apart from the profiler: those of its constructors, or all if it was not named by a path" },
	{ PROF_CLONED,
	  "while a clone() child shared a process's memory, times were less exact and counters were invalid" },
	{ PROF_CLONE_LOST,
	  "a child that shared a process's memory was not made by a plain call of clone(), so its calls may be missing or count as its parent's" },
	{ PROF_CONTEXT_LOST,
	  "too many deep coroutines were suspended at once, so the rest of some of their calls counts as the time of whoever resumed them" },
	{ PROF_CONTEXTS_NESTED,
	  "some coroutines switched straight to others, whose time is in their total but not in their min and max" },
	{ PROF_NO_DESCRIPTORS,
	  "some threads have no counters, which would have taken descriptors from the program; set 'ulimit -Sn' below 'ulimit -Hn'" },
	{ PROF_EXEC_LOST,
	  "a program that is set-uid, or was started without UPMU_PROFILE or LD_PRELOAD, was not recorded; profile it directly" },
	{ PROF_STATIC_LOST,
	  "a static program was instrumented but not recorded; link it with libupmu-profile" },
	{ PROF_OUT_OF_REACH,
	  "a program that could not open the profile, as in a container or as another user, was not recorded; profile it there" },
	{ PROF_LINES_LOST,
	  "a large binary or a debugging file was overwritten during the run, so its functions have no source lines" },
};

/* Each follows the sum over all trees of a 64-bit field, unless that is 0. */
static const struct {
	size_t field;
	const char *text;
} count_notes[] = {
	{ offsetof(struct prof_tree, folded),
	  "calls found no room, and were folded into their callers" },
	{ offsetof(struct prof_tree, too_deep),
	  "calls below a depth of " DIGITS(PROF_MAX_DEPTH) " were folded into their callers" },
	{ offsetof(struct prof_tree, abandoned),
	  "calls were left by a jump that was noticed only later, so calls just after it may have "
	  "the wrong caller; see upmu-profile(1)" },
};

static void note_ending(struct profile *profile, const struct prof_header *header, bool running)
{
	if (running)
		profile_note(profile,
			     "the program is still running; calls in progress count up to now");
	else if (!header->end)
		profile_note(profile, "'upmu profile' was killed; calls in progress count up to "
				      "their thread's last call or return");
	if (header->end && WIFSIGNALED(header->status))
		profile_note(profile,
			     "the command was killed by signal %d; calls in progress are timed up "
			     "to then%s",
			     WTERMSIG(header->status),
			     header->counters ? ", and counted up to the last call or return" : "");
}

const char *lack_of_room(uint32_t flags)
{
	if (flags & PROF_DISK_FULL)
		return "the disk filled up; free some, choose another with -o, or " FEWER;
	switch (flags & PROF_CAP_MASK) {
	case PROF_CAP_ADDRESS_SPACE:
		return "the file filled up, at an eighth of 'ulimit -v'; raise that limit, or " FEWER;
	case PROF_CAP_FILE_SIZE:
		return "the file filled up, at half of 'ulimit -f'; raise that limit, or " FEWER;
	case PROF_CAP_FORMAT:
		return "the file filled up, at the largest size that it can have; " FEWER;
	default:
		return "the file or its disk filled up; raise --max-size, or " FEWER;
	}
}

static void note_flags(struct profile *profile, uint32_t flags)
{
	if (flags & PROF_FULL)
		profile_note(profile, "%s", lack_of_room(flags));
	if (flags & PROF_UNRECORDED)
		profile_note(profile, "some threads were lost, for lack of %s",
			     flags & PROF_FULL ? "room in the file, or of memory" :
						 "memory; raise 'ulimit -v'");
	for (size_t i = 0; i < ARRAY_SIZE(flag_notes); i++) {
		if ((flags & flag_notes[i].flags) == flag_notes[i].flags)
			profile_note(profile, "%s", flag_notes[i].text);
	}
}

static void note_trees(struct profile *profile, const struct profile_file *file)
{
	uint64_t sums[ARRAY_SIZE(count_notes)] = { 0 }, shared = 0;
	uint32_t sample_flags = 0;

	for (uint32_t i = 0; i < file->of[PROF_TREE].count; i++) {
		const struct prof_tree *tree = block_at(file, PROF_TREE, i);

		for (size_t n = 0; n < ARRAY_SIZE(count_notes); n++)
			sums[n] += *(const uint64_t *)((const char *)tree + count_notes[n].field);
		if (tree->threads > 1)
			shared += tree->threads;
		sample_flags |= tree->sample_flags;
	}
	for (size_t n = 0; n < ARRAY_SIZE(count_notes); n++) {
		if (sums[n])
			profile_note(profile, "%" PRIu64 " %s", sums[n], count_notes[n].text);
	}
	if (shared)
		profile_note(profile,
			     "%" PRIu64 " threads after a process's first %d were folded into "
			     "shared trees; only the view by thread shows it",
			     shared, PROF_OWN_TREES);
	for (uint32_t flag = 1; flag; flag <<= 1) {
		if (sample_flags & flag)
			profile_note(
				profile,
				"some counter reads were flagged (%s), so the counts that they "
				"belong to are invalid",
				upmu_flag_name(flag) ?: "unknown");
	}
}

void note_losses(struct profile *profile, const struct profile_file *file, size_t cut_short)
{
	note_ending(profile, file->header, file->now);
	if (cut_short && file->header->end)
		profile_note(
			profile,
			"calls were in progress in %zu process%s that a signal, _exit() or exec "
			"ended; they count up to their thread's last call or return",
			cut_short, cut_short == 1 ? "" : "es");
	note_flags(profile, file->header->flags);
	note_trees(profile, file);
}
