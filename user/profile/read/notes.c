// SPDX-License-Identifier: MIT
/* Says what a profile leaves out, so that no number passes for more than it is. */
#include <inttypes.h>
#include <sys/wait.h>

#include <upmu.h>

#include "decode.h"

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

static void note_flags(struct profile *profile, uint32_t flags)
{
	if (flags & PROF_FULL)
		profile_note(profile, "the file or its disk filled up; raise --max-size, or record "
				      "fewer functions with --only or --skip");
	if (flags & PROF_UNRECORDED)
		profile_note(profile, "some threads were lost, for lack of room in the file or of "
				      "memory; raise --max-size or 'ulimit -v'");
	if ((flags & PROF_UNATTENDED) && (flags & PROF_FILTERED))
		profile_note(profile,
			     "--only and --skip did not apply to code that first ran after "
			     "'upmu profile' had ended");
	if (flags & PROF_FILTERED)
		profile_note(profile, "functions that --only and --skip left out count as their "
				      "callers");
	if (flags & PROF_UNSTEADY)
		profile_note(profile, "this machine's tick rate may vary, and times with it");
}

static void note_trees(struct profile *profile, const struct blocks *blocks)
{
	uint64_t folded = 0, too_deep = 0, abandoned = 0, shared = 0;
	uint32_t sample_flags = 0;

	for (uint32_t i = 0; i < blocks->of[PROF_TREE].count; i++) {
		const struct prof_tree *tree = block_at(blocks, PROF_TREE, i);

		folded += tree->folded;
		too_deep += tree->too_deep;
		abandoned += tree->abandoned;
		shared += tree->threads > 1 ? tree->threads : 0;
		sample_flags |= tree->sample_flags;
	}
	if (folded)
		profile_note(profile,
			     "%" PRIu64 " calls found no room, and were folded into their callers",
			     folded);
	if (too_deep)
		profile_note(profile,
			     "%" PRIu64 " calls below a depth of %d were folded into their callers",
			     too_deep, PROF_MAX_DEPTH);
	if (abandoned)
		profile_note(profile,
			     "%" PRIu64
			     " calls were left by a jump that was noticed only later, so "
			     "calls just after it may have the wrong caller; see upmu-profile(1)",
			     abandoned);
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

void note_losses(struct profile *profile, const struct blocks *blocks, bool running,
		 size_t cut_short)
{
	note_ending(profile, blocks->header, running);
	if (cut_short && blocks->header->end)
		profile_note(
			profile,
			"calls were in progress in %zu process%s that a signal, _exit() or exec "
			"ended; they count up to their thread's last call or return",
			cut_short, cut_short == 1 ? "" : "es");
	note_flags(profile, blocks->header->flags);
	note_trees(profile, blocks);
}
