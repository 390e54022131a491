/* SPDX-License-Identifier: MIT */
/* Input files, read whole. */
#ifndef UPMU_UTIL_INFILE_H
#define UPMU_UTIL_INFILE_H

#include <stddef.h>

struct upmu_infile {
	char *data; /* aligned as by malloc(), and with a NUL after it */
	size_t size;
};

/*
 * Reads a file or a pipe, or standard input for "-". The caller frees file->data, which is NULL
 * after a failure. Fails with -EFBIG above @most bytes, or as open() and read() do; the sentence is
 * "cannot read NAME (cause); CURE".
 */
int upmu_infile_read(struct upmu_infile *file, const char *path, size_t most, const char *cure);

#endif
