/* SPDX-License-Identifier: MIT */
/* Says what a profile leaves out, so that no number passes for more than it is. */
#ifndef UPMU_PROFILE_READ_NOTES_H
#define UPMU_PROFILE_READ_NOTES_H

#include "blocks.h"

/* Why a file with these flags has no more room, and what would help. */
const char *lack_of_room(uint32_t flags);
/* cut_short counts the processes that ended unseen with calls in progress. */
void note_losses(struct profile *profile, const struct profile_file *file, size_t cut_short);

#endif
