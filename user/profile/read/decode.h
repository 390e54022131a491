/* SPDX-License-Identifier: MIT */
/* Turns the nodes of a file, which hold time with children, into paths with their own costs. */
#ifndef UPMU_PROFILE_READ_DECODE_H
#define UPMU_PROFILE_READ_DECODE_H

#include "blocks.h"

/* Scans the file too. Fails with -EBADMSG if it is corrupt. Free profile whatever the result. */
int profile_decode(struct profile *profile, struct profile_file *file);

#endif
