/* SPDX-License-Identifier: MIT */
/* Output files that appear whole or not at all. */
#ifndef UPMU_UTIL_OUTFILE_H
#define UPMU_UTIL_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

/* Returns 0, or a negative errno value with a sentence for upmu_error(). */
typedef int upmu_writer(FILE *out, const void *data);

/*
 * Both take "-" for standard output, and fail as a upmu_writer does. A device or a pipe is written
 * in place. The check changes nothing: it lets a long job find a bad path before it starts.
 */
int upmu_outfile_check(const char *path);
int upmu_outfile_write(const char *path, upmu_writer *writer, const void *data);
/* Whether a file is there that a write would replace. */
bool upmu_outfile_replaces(const char *path);
/* One spelling for a file, which holds after chdir() too. The caller frees it. */
char *upmu_outfile_locate(const char *path);

#endif
