/* SPDX-License-Identifier: MIT */
/* From the bytes of a file, as editors and shells leave them, to JSON documents. */
#ifndef UPMU_COMPARE_LOAD_H
#define UPMU_COMPARE_LOAD_H

#include <jansson.h>

/* Google Benchmark repeats a key if a counter has its name. The second gets this after it. */
#define REPEATED_KEY " (counter)"

/* A new array of the documents in a file ("-" is standard input), or NULL with a sentence. */
json_t *compare_load(const char *path, const char *name);

#endif
