// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "bench/schema.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"
#include "google.h"
#include "harness.h"
#include "lib/error.h"
#include "read.h"

static int keep_fact(struct compare_side *side, char **fact, const char *what, const char *value)
{
	if (!value || !*value)
		return 0;
	if (!*fact)
		*fact = upmu_xstrdup(value);
	if (strcmp(*fact, value) != 0)
		return upmu_fail(EINVAL,
				 "%s mixes runs with different %s (%s, and %s); keep them apart",
				 side->name, what, *fact, value);
	return 0;
}

static int read_context(struct compare_side *side, const json_t *context)
{
	struct upmu_word caches = { "" };
	const json_t *cache;
	size_t i;

	json_array_foreach(json_object_get(context, "caches"), i, cache)
		caches = upmu_word("%s%s%.0fK", caches.text, i ? " " : "",
				   compare_number(cache, "size") / 1024);
	if (keep_fact(side, &side->model, "CPU models", upmu_json_string(context, "cpu_model")) ||
	    keep_fact(side, &side->reset, "--reset modes", upmu_json_string(context, "reset")))
		return -EINVAL;
	return keep_fact(side, &side->caches, "caches", caches.text);
}

static int check_format(const struct compare_side *side, const json_t *root)
{
	double version = compare_number(root, "version");
	const char *format = upmu_json_string(root, "format");
	bool own = upmu_json_says(root, "format", RESULTS_FORMAT);

	if (!own && json_object_get(root, "format"))
		return upmu_fail(EINVAL, FOREIGN, side->name,
				 upmu_word("its format is %s", format ? format : "unknown").text);
	if (own && version > RESULTS_VERSION)
		return upmu_fail(
			EINVAL,
			"%s has format version %g, and this upmu reads up to %d; update upmu",
			side->name, version, RESULTS_VERSION);
	if (!json_is_array(json_object_get(root, "benchmarks")))
		return upmu_fail(EINVAL, FOREIGN, side->name, "it has no list of \"benchmarks\"");
	return 0;
}

static int read_run(const struct compare_reader *reader)
{
	struct compare_entries entries = { 0 };
	int err = check_format(reader->side, reader->root);

	if (!err)
		err = read_context(reader->side, json_object_get(reader->root, "context"));
	if (!err)
		err = compare_entries_sort(&entries, reader);
	if (!err && json_object_get(reader->root, "format"))
		err = compare_read_harness(reader, &entries);
	else if (!err)
		err = compare_read_google(reader, &entries);
	for (size_t i = 0; i < entries.count; i++) {
		if (entries.entry[i].ordinal)
			compare_note_add(
				reader->side, NOTE_SAME_NAME, entries.entry[i].name,
				upmu_xstrdup(
					"several benchmarks have this name, so they are numbered and matched in their order; give each a name of its own"));
	}
	compare_entries_free(&entries);
	reader->side->runs++;
	return err;
}

/* A run that was appended twice would pass for a machine with no noise. */
static bool is_repeat(struct upmu_map *seen, const json_t *root)
{
	char *text = upmu_xalloc_check(
		json_dumps(root, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY));
	size_t before = seen->count;

	upmu_map_at_text(seen, text);
	free(text);
	return seen->count == before;
}

int compare_read(struct compare_side *side, const json_t *documents,
		 const struct compare_process *process)
{
	struct compare_reader reader = { .side = side, .process = *process };
	struct upmu_map seen = { 0 };
	size_t count = json_array_size(documents);
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		reader.root = json_array_get(documents, i);
		if (count == 1 || !is_repeat(&seen, reader.root))
			err = read_run(&reader);
	}
	upmu_map_free(&seen);
	if (!err && !side->benchmarks)
		return upmu_fail(EINVAL, FOREIGN, side->name, "its list of benchmarks is empty");
	return err;
}
