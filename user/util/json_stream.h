/* SPDX-License-Identifier: MIT */
/* Writes a JSON document that is too long to hold, laid out as jansson would. */
#ifndef UPMU_UTIL_JSON_STREAM_H
#define UPMU_UTIL_JSON_STREAM_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Only out needs setting. Errors in writing stay in it. */
struct upmu_json_stream {
	FILE *out;
	int depth;
	bool filled; /* the innermost open container has an element */
};

/* A key is NULL outside an object, and needs no escapes. The values are taken over. */
void upmu_json_put(struct upmu_json_stream *stream, const char *key, json_t *value);
/* Writes an object or array, and leaves it open for more. An array must be empty. */
void upmu_json_begin(struct upmu_json_stream *stream, const char *key, json_t *start);
/* bracket is '}' or ']'. The last one ends the line. */
void upmu_json_end(struct upmu_json_stream *stream, char bracket);

#endif
