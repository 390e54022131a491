// SPDX-License-Identifier: MIT
#include "alloc.h"
#include "json_stream.h"

#define INDENT 2

static void new_line(const struct upmu_json_stream *stream)
{
	fprintf(stream->out, "\n%*s", INDENT * stream->depth, "");
}

/* Strings have their line breaks escaped, so any that is left is layout. */
static int put_indented(const char *text, size_t size, void *data)
{
	const struct upmu_json_stream *stream = data;

	for (size_t i = 0; i < size; i++) {
		if (text[i] == '\n')
			new_line(stream);
		else
			putc_unlocked(text[i], stream->out);
	}
	return 0;
}

static void start_element(struct upmu_json_stream *stream, const char *key)
{
	if (stream->filled)
		fputc(',', stream->out);
	if (stream->depth)
		new_line(stream);
	if (key)
		fprintf(stream->out, "\"%s\": ", key);
	stream->filled = true;
}

void upmu_json_put(struct upmu_json_stream *stream, const char *key, json_t *value)
{
	size_t flags = JSON_INDENT(INDENT) | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY;

	start_element(stream, key);
	if (json_dump_callback(upmu_xalloc_check(value), put_indented, stream, flags))
		upmu_xalloc_check(NULL);
	json_decref(value);
}

void upmu_json_begin(struct upmu_json_stream *stream, const char *key, json_t *start)
{
	const char *member;
	json_t *value;

	upmu_xalloc_check(start);
	start_element(stream, key);
	fputc(json_is_array(start) ? '[' : '{', stream->out);
	stream->depth++;
	stream->filled = false;
	json_object_foreach(start, member, value)
		upmu_json_put(stream, member, json_incref(value));
	json_decref(start);
}

void upmu_json_end(struct upmu_json_stream *stream, char bracket)
{
	stream->depth--;
	if (stream->filled)
		new_line(stream);
	fputc(bracket, stream->out);
	stream->filled = true;
	if (!stream->depth)
		fputc('\n', stream->out);
}
