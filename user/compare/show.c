// SPDX-License-Identifier: MIT
#include <math.h>
#include <string.h>

#include "bench/schema.h"
#include "util/table.h"
#include "util/text.h"
#include "entry.h"
#include "format.h"
#include "judge.h"
#include "lib/macros.h"
#include "show.h"

#define FORMAT_VERSION 1

static const char *machine_of(const struct compare_side *side, const struct compare_side *other)
{
	return side->model && other->model ? side->model : side->caches;
}

/* All notes are passed on but for these cases. */
static bool bears_on_verdict(const struct comparison *c, const struct compare_side *side,
			     const struct compare_note *note)
{
	static const char *const noise[] = { "noisy", "unstable", "speed-changed",
					     "frequency-scaling" };
	const struct compare_options *o = c->options;

	if (note->benchmark && !compare_chosen(c, note->benchmark))
		return false;
	/* Pairs measure the noise themselves, and their processes are brief on purpose. */
	for (size_t i = 0; i < ARRAY_SIZE(noise); i++) {
		if (!strcmp(note->code, noise[i]))
			return !o->run;
	}
	/* In a few pairs these are a busy machine's doing, and change no verdict. */
	if (!strcmp(note->code, MARK_FLAGGED) || !strcmp(note->code, NOTE_WAITED))
		return !o->run || 2 * note->runs >= side->runs;
	/* It says why a metric has no row, which matters to those who asked for one. */
	if (!strcmp(note->code, "unsupported"))
		return o->events || json_array_size(c->failures);
	return true;
}

static void pass_on_notes(const struct comparison *c, const struct compare_side *side)
{
	for (size_t i = 0; i < side->notes; i++) {
		const struct compare_note *note = &side->note[i];
		struct upmu_word runs = { "" };

		if (note->runs < side->runs)
			runs = upmu_word("%zu of %zu runs of ", note->runs, side->runs);
		if (bears_on_verdict(c, side, note))
			compare_say(c->warnings, "%s%sin %s%s, %s",
				    note->benchmark ? note->benchmark : "",
				    note->benchmark ? ": " : "", runs.text, side->name,
				    note->message);
	}
}

void compare_warn(const struct comparison *c)
{
	const struct compare_side *old = &c->side[OLD], *new = &c->side[NEW];
	bool unknown = false;
	json_t *warnings = c->warnings;

	if (c->other_cpu)
		compare_say(warnings,
			    "the CPU models differ (%s, and %s); measure both on one machine",
			    machine_of(old, new), machine_of(new, old));
	else if (c->other_reset)
		compare_say(warnings,
			    "OLD was run with --reset %s, and NEW with %s; give both the same",
			    old->reset, new->reset);
	else if (c->one_trims)
		compare_say(
			warnings,
			"OLD was run with --reset %s, and NEW with %s; light, the default of release 1.0, trims the heap, which adds page faults and a few instructions to code that allocates; measure both anew, or give both --reset light",
			old->reset, new->reset);
	else if (!c->options->run && c->options->gates && !(old->model && new->model))
		compare_say(warnings,
			    "%s does not name its CPU model, so that could not be checked",
			    old->model ? new->name : old->name);
	for (size_t i = 0; i < c->rows; i++)
		unknown |= c->row[i].verdict == VERDICT_INCONCLUSIVE && isnan(c->row[i].change.low);
	if (unknown && !c->options->run)
		compare_say(
			warnings,
			"one run a side cannot tell a change from run-to-run noise; use --run, append more runs to the files, or give --noise");
	pass_on_notes(c, old);
	pass_on_notes(c, new);
}

static void add_row(struct upmu_table *table, const struct compare_row *row, bool first)
{
	static const char *const colours[] = {
		[VERDICT_LOWER] = "32",	  [VERDICT_HIGHER] = "31",  [VERDICT_MISSING] = "33",
		[VERDICT_FLAGGED] = "33", [VERDICT_PARTIAL] = "33", [VERDICT_INCOMPARABLE] = "33"
	};
	struct upmu_word interval = upmu_word(row->exact ? "exact" : "-");
	int unit = upmu_format_unit(fmin(row->value[OLD], row->value[NEW]));
	struct upmu_cell *cell;

	if (!row->exact && !isnan(row->change.low))
		interval = upmu_word("%s to %s", compare_percent(row->change.low).text,
				     compare_percent(row->change.high).text);
	upmu_table_row(table, row->label)->colour = first ? NULL : "2";
	upmu_table_add(table, row->metric)->left = true;
	for (int s = OLD; s < SIDES; s++)
		upmu_table_add(table, (row->time ? upmu_format_time(row->value[s], unit) :
						   upmu_format_count(row->value[s]))
					      .text);
	upmu_table_add(table, compare_percent(row->change.center).text);
	upmu_table_add(table, interval.text);
	cell = upmu_table_add(table, upmu_word(*row->reason.text ? "%s (%s)" : "%s%s",
					       compare_verdict_name(row), row->reason.text)
					     .text);
	cell->left = true;
	cell->colour = colours[row->verdict];
}

void compare_print(FILE *out, const struct comparison *c)
{
	struct upmu_table table = { 0 };

	upmu_table_row(&table, "benchmark");
	upmu_table_add(&table, "metric")->left = true;
	upmu_table_add(&table, "old");
	upmu_table_add(&table, "new");
	upmu_table_add(&table, "change");
	upmu_table_add(&table, "interval");
	upmu_table_add(&table, "verdict")->left = true;
	for (size_t i = 0; i < c->rows; i++)
		add_row(&table, &c->row[i], !i || c->row[i].label != c->row[i - 1].label);
	upmu_table_print(out, &table);
	upmu_table_free(&table);
	if (c->options->run)
		fprintf(out, "\nFrom %zu pairs of processes%s%s; \"same\" is within %g%%.",
			c->side[OLD].runs, c->thorough ? ", long enough for a rare cost" : "",
			c->unpinned ? ", not pinned since they have threads" : "",
			100 * c->options->threshold);
	else
		fprintf(out, "\nFrom %zu old and %zu new %s.", c->side[OLD].runs, c->side[NEW].runs,
			c->side[NEW].runs > 1 ? "runs" : "run");
	fputs(" The intervals hold together at 95%.\n", out);
}

static json_t *row_json(const struct compare_row *row)
{
	/* json_real() gives no value for NaN or an infinity, which become null. */
	return json_pack("{s:s, s:s, s:s, s:o?, s:o?, s:o?, s:o?, s:o?, s:b, s:s, s:o*}",
			 "benchmark", row->label, "metric", row->metric, "unit",
			 row->time ? "ns" : "count", "old", json_real(row->value[OLD]), "new",
			 json_real(row->value[NEW]), "change", json_real(row->change.center), "low",
			 json_real(row->change.low), "high", json_real(row->change.high), "exact",
			 row->exact, "verdict", compare_verdict_name(row), "reason",
			 *row->reason.text ? upmu_json_text(row->reason.text) : NULL);
}

static json_t *side_json(const struct compare_side *side)
{
	return json_pack("{s:o, s:I, s:s?}", "name", upmu_json_text(side->name), "runs",
			 (json_int_t)side->runs, "cpu_model", side->model);
}

json_t *compare_json(const struct comparison *c)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < c->rows; i++)
		upmu_json_append(rows, row_json(&c->row[i]));
	return json_pack("{s:s, s:i, s:b, s:f, s:o, s:o, s:o, s:O, s:O}", "format", "upmu-compare",
			 "version", FORMAT_VERSION, "paired", c->options->run, "threshold",
			 c->options->threshold, "old", side_json(&c->side[OLD]), "new",
			 side_json(&c->side[NEW]), "rows", rows, "warnings", c->warnings,
			 "failures", c->failures);
}
