// SPDX-License-Identifier: MIT
/* Tables for programs: CSV and JSON. Times are always in nanoseconds. */
#include <math.h>
#include <stdlib.h>

#include "util/text.h"
#include "show.h"

static const char *const kind_names[] = { "functions", "tree", "callers", "callees" };

static void put_csv_row(FILE *out, const struct table *table, const struct row *row)
{
	const struct thread_info *thread = table->view->thread;
	char cell[CELL_SIZE];

	upmu_put_csv(out, row->function->label);
	for (uint32_t c = 0; c < column_count(&table->view->profile); c++)
		fprintf(out, ",%s", format_for_programs(cell, column_value(row, c), c));
	fprintf(out, ",%.0f,%d", ceil(row->doubt), row_uncertain(row));
	upmu_put_next_csv(out, row->function->source);
	fprintf(out, row->function->line ? ",%u" : ",", row->function->line);
	upmu_put_next_csv(out, row->function->module);
	if (thread)
		fprintf(out, ",%u,%u", thread->pid, thread->tid);
	if (table->kind == TABLE_TREE)
		fprintf(out, ",%u", row->depth + 1);
	if (table->subject)
		upmu_put_next_csv(out, table->subject->label);
	fputc('\n', out);
}

int show_csv(FILE *out, const void *data)
{
	static const char *const last[] = { "", ",depth", ",callee", ",caller" };
	const struct report *report = data;
	const struct profile *profile = &report->whole->profile;

	fputs("function", out);
	for (uint32_t c = 0; c < column_count(profile); c++) {
		char *name = column_name(profile, c, true);

		upmu_put_next_csv(out, name);
		free(name);
	}
	fprintf(out, ",uncertainty_ns,uncertain,source,line,module%s%s\n",
		report->tables->view->thread ? ",pid,tid" : "", last[report->tables->kind]);
	for (const struct table *t = report->tables; t < report->tables + report->count; t++) {
		for (uint32_t i = 0; i < rows_shown(report, t->count); i++)
			put_csv_row(out, t, &t->rows[i]);
	}
	return 0;
}

static void set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		upmu_xalloc_check(NULL);
}

static json_t *json_known(const char *text)
{
	return *text ? upmu_json_text(text) : json_null();
}

json_t *json_row(const struct profile *profile, const struct row *row)
{
	const struct function *function = row->function;
	json_t *object = json_object(), *counters = json_object();

	set(object, "function", upmu_json_text(function->label));
	for (uint32_t c = 0; c < COLUMN_COUNTERS; c++) {
		char *name = column_name(profile, c, true);

		set(object, name, json_number(column_value(row, c)));
		free(name);
	}
	for (uint32_t i = 0; i + 1 < profile->nr_metrics; i++) {
		char *name = upmu_xalloc_check(upmu_text_utf8(profile->counters[i].name));
		uint32_t c = COLUMN_COUNTERS + 2 * i;

		set(counters, name,
		    json_pack("{soso}", "self", json_number(column_value(row, c)), "total",
			      json_number(column_value(row, c + 1))));
		free(name);
	}
	set(object, "counters", counters);
	set(object, "uncertainty_ns", json_number(ceil(row->doubt)));
	set(object, "uncertain", json_boolean(row_uncertain(row)));
	set(object, "zone", json_boolean(function->zone));
	set(object, "source", json_known(function->source));
	set(object, "line", function->line ? json_integer(function->line) : json_null());
	set(object, "module", json_known(function->module));
	return object;
}

json_t *json_run(const struct view *view)
{
	const struct profile *p = &view->profile;
	json_t *counters = json_array(), *notes = json_array();

	for (uint32_t i = 0; i + 1 < p->nr_metrics; i++)
		upmu_json_append(counters,
				 json_pack("{soso}", "name", upmu_json_text(p->counters[i].name),
					   "unit", json_known(p->counters[i].unit)));
	for (uint32_t i = 0; i < p->nr_notes; i++)
		upmu_json_append(notes, upmu_json_text(p->notes[i]));
	return upmu_xalloc_check(
		json_pack("{si so si so so so so so}", "version", REPORT_VERSION, "command",
			  upmu_json_text(p->command), "runs", (int)p->runs, "total_ns",
			  json_number(*view->total), "elapsed_ns",
			  json_number(p->elapsed ? round(p->elapsed) : NAN), "call_cost_ns",
			  json_number(p->call_cost), "counters", counters, "notes", notes));
}

int put_json(FILE *out, json_t *root)
{
	json_dumpf(upmu_xalloc_check(root), out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(root);
	return 0;
}

static json_t *json_rows(const struct report *report, const struct table *table)
{
	json_t *rows = json_array();

	for (uint32_t i = 0; i < rows_shown(report, table->count); i++) {
		json_t *row = json_row(&table->view->profile, &table->rows[i]);

		if (table->kind == TABLE_TREE)
			set(row, "depth", json_integer(table->rows[i].depth + 1));
		upmu_json_append(rows, row);
	}
	return rows;
}

static json_t *json_section(const struct report *report, const struct table *table)
{
	const struct thread_info *thread = table->view->thread;
	json_t *section = json_object();

	if (thread) {
		set(section, "pid", json_integer(thread->pid));
		set(section, "tid", json_integer(thread->tid));
		set(section, "name", upmu_json_text(thread->name));
		set(section, "threads", json_integer(thread->threads));
	}
	if (table->subject)
		set(section, "function", upmu_json_text(table->subject->label));
	set(section, kind_names[table->kind], json_rows(report, table));
	return section;
}

int show_json(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct table *first = report->tables;
	json_t *root = json_run(report->whole), *sections;

	if (!first->view->thread && !first->subject) {
		set(root, kind_names[first->kind], json_rows(report, first));
		return put_json(out, root);
	}
	sections = json_array();
	for (uint32_t i = 0; i < report->count; i++)
		upmu_json_append(sections, json_section(report, &report->tables[i]));
	set(root, first->subject ? "functions" : "threads", sections);
	return put_json(out, root);
}
