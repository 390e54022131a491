// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "family.h"
#include "lib/error.h"
#include "util/map.h"
#include "util/text.h"

#define MAX_ARGS 10000

static struct upmu_family *families, **families_end = &families;

static void note_mistake(struct upmu_family *f, const char *mistake)
{
	if (!f->mistake)
		f->mistake = upmu_xstrdup(mistake);
}

struct upmu_family *upmu_family_new(const char *name, upmu_bench_fn *body, upmu_bench_fn *bare_loop,
				    upmu_bench_fn *bare_pause)
{
	struct upmu_family *f = upmu_xcalloc(1, sizeof(*f));

	f->name = upmu_xalloc_check(upmu_text_utf8(name ? name : ""));
	f->body = body;
	f->bare_loop = bare_loop;
	f->bare_pause = bare_pause;
	if (!*f->name || !body)
		note_mistake(f, "lacks a name or a function; give it both");
	*families_end = f;
	families_end = &f->next;
	return f;
}

/* Ranges may meet or overlap, so an argument that is there already is passed over. */
static void add_arg(struct upmu_family *f, int64_t arg)
{
	static struct upmu_map known;
	const int64_t key[] = { (intptr_t)f, arg };

	if (upmu_map_get(&known, key, sizeof(key)) != UPMU_MAP_NONE)
		return;
	if (f->args == MAX_ARGS) {
		note_mistake(f, "has more than 10000 arguments; take larger steps");
		return;
	}
	*upmu_map_at(&known, key, sizeof(key)) = 0;
	*APPEND(f->arg, f->args) = arg;
}

void upmu_family_args(struct upmu_family *f, const int64_t *args, size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_arg(f, args[i]);
}

void upmu_family_range(struct upmu_family *f, int64_t first, int64_t last, int64_t factor)
{
	if (first < 0 || last < first || factor < 2)
		note_mistake(
			f,
			"has a bad range; it needs 0 <= first <= last, and a factor of 2 or more");
	while (!f->mistake && first < last) {
		add_arg(f, first);
		if (!first)
			first = 1;
		else if (__builtin_mul_overflow(first, factor, &first))
			break;
	}
	add_arg(f, last);
}

void upmu_family_steps(struct upmu_family *f, int64_t first, int64_t last, int64_t step)
{
	if (last < first || step < 1)
		note_mistake(f, "has bad steps; they need first <= last, and a step of 1 or more");
	while (!f->mistake && first < last) {
		add_arg(f, first);
		if (__builtin_add_overflow(first, step, &first))
			break;
	}
	add_arg(f, last);
}

void upmu_family_setup(struct upmu_family *f, upmu_bench_fn *setup)
{
	f->setup = setup;
}

void upmu_family_teardown(struct upmu_family *f, upmu_bench_fn *teardown)
{
	f->teardown = teardown;
}

void upmu_family_cleanup(struct upmu_family *f, upmu_bench_fn *cleanup)
{
	f->cleanup = cleanup;
}

void upmu_family_resident(struct upmu_family *f)
{
	f->resident = true;
}

static void add_family(struct upmu_run *run, const struct upmu_family *f, const regex_t *filter)
{
	struct upmu_family *copy = upmu_arena_calloc(1, sizeof(*copy));

	*copy = *f;
	copy->name = upmu_arena_strdup(f->name);
	for (size_t i = 0; !i || i < f->args; i++) {
		int64_t arg = f->args ? f->arg[i] : 0;
		char *name = upmu_xasprintf(f->args ? "%s/%" PRId64 : "%s", f->name, arg);

		if (!regexec(filter, name, 0, NULL, 0))
			ARENA_APPEND(run->bench, run->benches,
				     (struct upmu_bench){ .run = run,
							  .family = copy,
							  .name = upmu_arena_strdup(name),
							  .arg = arg,
							  .steady_ns = NAN,
							  .steady_faults = NAN });
		free(name);
	}
}

int upmu_families_expand(struct upmu_run *run, const regex_t *filter)
{
	struct upmu_map names = { 0 };
	int error = 0;

	if (!families)
		return upmu_fail(ENOENT,
				 "this program has no benchmarks; define one with UPMU_BENCH");
	for (const struct upmu_family *f = families; f; f = f->next) {
		if (f->mistake)
			return upmu_fail(EINVAL, "the benchmark '%s' %s", f->name, f->mistake);
		add_family(run, f, filter);
	}
	if (!run->benches)
		return upmu_fail(ENOENT, "no benchmark matches '%s'; --list prints their names",
				 run->options.filter);
	for (size_t i = 0; i < run->benches && !error; i++) {
		upmu_map_at_text(&names, run->bench[i].name);
		if (names.count == i)
			error = upmu_fail(EEXIST, "two benchmarks are named %s; rename one",
					  run->bench[i].name);
	}
	upmu_map_free(&names);
	return error;
}

int64_t upmu_bench_arg(const struct upmu_bench *b)
{
	return b->arg;
}

void upmu_bench_set_data(struct upmu_bench *b, void *data)
{
	b->data = data;
}

void *upmu_bench_data(const struct upmu_bench *b)
{
	return b->data;
}

void upmu_bench_items(struct upmu_bench *b, double items)
{
	b->items = items;
}

void upmu_bench_bytes(struct upmu_bench *b, double bytes)
{
	b->bytes = bytes;
}

void upmu_bench_skip(struct upmu_bench *b, const char *reason)
{
	if (!b->reason)
		b->reason = upmu_arena_strdup(reason ? reason : "no reason was given");
}

void upmu_bench_fail(struct upmu_bench *b, const char *reason)
{
	b->failed |= !b->reason;
	upmu_bench_skip(b, reason);
}
