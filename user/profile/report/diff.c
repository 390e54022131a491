// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data.h"
#include "diff.h"

enum diff_side {
	DIFF_OLD,
	DIFF_NEW,
	DIFF_CHANGE
};

static const char *const side_names[] = { "old", "new", "change" };

struct diff_pair {
	const char *label;
	const struct report_row *row[2]; /* by side; NULL where the function did not run */
	double size; /* what it is sorted by */
};

struct diff {
	const struct report_view *view[2];
	struct diff_pair *pairs;
	uint32_t count;
	uint32_t old_column[MAX_COLUMNS]; /* by the new side's column; NONE if it has none */
};

static double side_value(const struct diff *diff, const struct diff_pair *pair, uint32_t column,
			 enum diff_side side)
{
	double old = pair->row[DIFF_OLD] ?
			     column_value(pair->row[DIFF_OLD], diff->old_column[column]) :
			     0;
	double new = pair->row[DIFF_NEW] ? column_value(pair->row[DIFF_NEW], column) : 0;
	const double values[] = { old, new, new - old };

	return values[side];
}

static bool is_uncertain(const struct diff *diff, const struct diff_pair *pair)
{
	double uncertainty = 0;

	for (int side = DIFF_OLD; side <= DIFF_NEW; side++)
		uncertainty += pair->row[side] ? pair->row[side]->uncertainty : 0;
	return fabs(side_value(diff, pair, COLUMN_SELF, DIFF_CHANGE)) < uncertainty;
}

static bool is_shown(const struct diff *diff, uint32_t column)
{
	if (column < COLUMN_COUNTERS)
		return column >= COLUMN_SELF && column <= COLUMN_CALLS;
	return diff->old_column[column] != NONE;
}

static void pair_columns(struct diff *diff, const struct report *report)
{
	const struct profile_counter *counters = report->whole->profile.counters;

	for (uint32_t c = 0; c < COLUMN_COUNTERS; c++)
		diff->old_column[c] = c;
	for (uint32_t c = COLUMN_COUNTERS; c < report->columns; c++) {
		uint32_t new = column_metric(c) - 1;
		uint32_t old = profile_find_counter(&report->before->profile, counters[new].name);

		diff->old_column[c] =
			old == NONE ? NONE : c - counter_column(new) + counter_column(old);
	}
}

static void pair_rows(struct diff *diff)
{
	struct upmu_map labels = { 0 };

	for (int side = DIFF_OLD; side <= DIFF_NEW; side++) {
		for (uint32_t i = 0; i < diff->view[side]->nr_rows; i++) {
			const struct report_row *row = &diff->view[side]->rows[i];
			uint32_t *slot = upmu_map_at_text(&labels, row->function->label);

			if (*slot == NONE) {
				*slot = diff->count;
				APPEND(diff->pairs, diff->count)->label = row->function->label;
			}
			diff->pairs[*slot].row[side] = row;
		}
	}
	upmu_map_free(&labels);
}

static int by_size(const void *left, const void *right)
{
	const struct diff_pair *a = left, *b = right;

	return compare_numbers(b->size, a->size) ?: strcmp(a->label, b->label);
}

static void diff_build(struct diff *diff, const struct report *report)
{
	uint32_t sort = report->style.sort;

	*diff = (struct diff){ .view = { report->before, report->whole } };
	pair_columns(diff, report);
	pair_rows(diff);
	if (sort != BY_NAME && diff->old_column[sort] == NONE)
		sort = COLUMN_SELF;
	for (uint32_t i = 0; sort != BY_NAME && i < diff->count; i++)
		diff->pairs[i].size =
			fmax(fabs(side_value(diff, &diff->pairs[i], sort, DIFF_CHANGE)), 0);
	qsort(diff->pairs, diff->count, sizeof(*diff->pairs), by_size);
	diff->count = rows_shown(report, diff->count);
}

/* Self time and calls show both sides, and the other columns only their change. */
static bool shows_sides(uint32_t column)
{
	return column == COLUMN_SELF || column == COLUMN_CALLS;
}

static void put_titles(FILE *out, struct upmu_table *line, const struct report *report,
		       const struct diff *diff)
{
	for (uint32_t c = 0; c < report->columns; c++) {
		if (shows_sides(c)) {
			add_number(line, upmu_word("old %s", report->title[c]).text);
			add_number(line, upmu_word("new %s", report->title[c]).text);
			add_number(line, "change");
		} else if (is_shown(diff, c)) {
			add_number(line, upmu_word("%s change", report->title[c]).text);
		}
	}
	end_line(out, line, "function");
}

static void put_pair(FILE *out, struct upmu_table *line, const struct report *report,
		     const struct diff *diff, const struct diff_pair *pair)
{
	int unit = report->style.unit;

	for (uint32_t c = 0; c < report->columns; c++) {
		const char *mark = c == COLUMN_SELF && is_uncertain(diff, pair) ? "~" : "";
		double change;

		if (!is_shown(diff, c))
			continue;
		for (int side = DIFF_OLD; shows_sides(c) && side <= DIFF_NEW; side++) {
			double value = side_value(diff, pair, c, side);

			add_number(line,
				   pair->row[side] ? format_for_people(value, c, unit).text : "-");
		}
		change = side_value(diff, pair, c, DIFF_CHANGE);
		add_number(line, upmu_word("%s%s%s", mark, change > 0 ? "+" : "",
					   format_for_people(change, c, unit).text)
					 .text);
	}
	end_line(out, line, pair->label);
}

int show_diff_text(FILE *out, const void *data)
{
	const struct report *report = data;
	char *old = view_summary(report->before, report->style.unit);
	char *new = view_summary(report->whole, report->style.unit);
	struct upmu_table line = { .plain = true };
	struct diff diff;

	diff_build(&diff, report);
	fprintf(out, "Old: %s\nNew: %s\n\n", old, new);
	for (uint32_t i = 0; i < diff.count; i++)
		put_pair(NULL, &line, report, &diff, &diff.pairs[i]);
	put_titles(out, &line, report, &diff);
	for (uint32_t i = 0; i < diff.count; i++)
		put_pair(out, &line, report, &diff, &diff.pairs[i]);
	fputs("\n~ marks a change that is below the uncertainty of the profiler's own cost\n", out);
	put_notes(out, &report->before->profile, "Note on old: ");
	put_notes(out, &report->whole->profile, "Note on new: ");
	upmu_table_free(&line);
	free(diff.pairs);
	free(old);
	free(new);
	return 0;
}

int show_diff_csv(FILE *out, const void *data)
{
	const struct report *report = data;
	struct diff diff;

	diff_build(&diff, report);
	fputs("function", out);
	for (uint32_t c = 0; c < report->columns; c++) {
		for (int side = DIFF_OLD; is_shown(&diff, c) && side <= DIFF_CHANGE; side++) {
			char *title = upmu_xasprintf("%s_%s", side_names[side], report->key[c]);

			upmu_put_next_csv(out, title);
			free(title);
		}
	}
	fputs(",uncertain\n", out);
	for (const struct diff_pair *pair = diff.pairs; pair < diff.pairs + diff.count; pair++) {
		upmu_put_csv(out, pair->label);
		for (uint32_t c = 0; c < report->columns; c++) {
			for (int side = DIFF_OLD; is_shown(&diff, c) && side <= DIFF_CHANGE; side++)
				fprintf(out, ",%s",
					format_for_programs(side_value(&diff, pair, c, side), c)
						.text);
		}
		fprintf(out, ",%d\n", is_uncertain(&diff, pair));
	}
	free(diff.pairs);
	return 0;
}

static json_t *json_pair(const struct diff *diff, const struct diff_pair *pair)
{
	json_t *object =
		json_pack("{so so sb}", "function", upmu_json_text(pair->label), "change_self_ns",
			  json_number(side_value(diff, pair, COLUMN_SELF, DIFF_CHANGE)),
			  "uncertain", is_uncertain(diff, pair));

	for (int side = DIFF_OLD; side <= DIFF_NEW; side++) {
		const struct profile *profile = &diff->view[side]->profile;

		upmu_json_set(object, side_names[side],
			      pair->row[side] ? json_row(profile, pair->row[side]) : json_null());
	}
	return object;
}

int show_diff_json(FILE *out, const void *data)
{
	const struct report *report = data;
	struct upmu_json_stream stream = { .out = out };
	struct diff diff;

	diff_build(&diff, report);
	upmu_json_begin(&stream, NULL,
			json_pack("{si so so}", "version", REPORT_VERSION, "old",
				  json_run(report->before), "new", json_run(report->whole)));
	upmu_json_begin(&stream, "functions", json_array());
	for (uint32_t i = 0; i < diff.count; i++)
		upmu_json_put(&stream, NULL, json_pair(&diff, &diff.pairs[i]));
	upmu_json_end(&stream, ']');
	upmu_json_end(&stream, '}');
	free(diff.pairs);
	return 0;
}
