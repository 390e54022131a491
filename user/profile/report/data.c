// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>

#include "data.h"

static const char *const kind_names[] = { "functions", "tree", "callers", "callees" };

static void put_csv_row(FILE *out, const struct report *report, const struct report_table *table,
			const struct report_row *row)
{
	const struct thread_info *thread = table->view->thread;

	upmu_put_csv(out, row->function->label);
	for (uint32_t c = 0; c < report->columns; c++)
		fprintf(out, ",%s", format_for_programs(column_value(row, c), c).text);
	fprintf(out, ",%.0f,%d", ceil(row->uncertainty), row_uncertain(row));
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

	fputs("function", out);
	for (uint32_t c = 0; c < report->columns; c++)
		upmu_put_next_csv(out, report->key[c]);
	fprintf(out, ",uncertainty_ns,uncertain,source,line,module%s%s\n",
		report->tables->view->thread ? ",pid,tid" : "", last[report->tables->kind]);
	for (const struct report_table *t = report->tables; t < report->tables + report->count;
	     t++) {
		for (uint32_t i = 0; i < rows_shown(report, t->count); i++)
			put_csv_row(out, report, t, &t->rows[i]);
	}
	return 0;
}

json_t *json_number(double value)
{
	if (value == round(value) && fabs(value) < 0x1p62)
		return json_integer((json_int_t)value);
	return upmu_json_real(round(value * 1000) / 1000);
}

json_t *json_known(const char *text)
{
	return *text ? upmu_json_text(text) : json_null();
}

json_t *json_row(const struct profile *profile, const struct report_row *row)
{
	const struct function *f = row->function;
	json_t *counters = json_object();

	for (uint32_t i = 0; i + 1 < profile->nr_metrics; i++)
		upmu_json_set(counters, profile->counters[i].name,
			      json_pack("{so so}", "self",
					json_number(column_value(row, counter_column(i))), "total",
					json_number(column_value(row, counter_column(i) + 1))));
	return json_pack(
		"{so so so so so so so so so so sb sb so so so}", "function",
		upmu_json_text(f->label), "percent", json_number(row->percent), "self_ns",
		json_number(*row->self), "total_ns", json_number(*row->total), "calls",
		json_number(row->calls), "min_ns", json_number(row->min), "max_ns",
		json_number(row->max), "avg_ns", json_number(row->avg), "counters", counters,
		"uncertainty_ns", json_number(ceil(row->uncertainty)), "uncertain",
		row_uncertain(row), "zone", f->zone, "source", json_known(f->source), "line",
		json_number(f->line ? (double)f->line : NAN), "module", json_known(f->module));
}

json_t *json_run(const struct report_view *view)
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

static void put_json_rows(struct upmu_json_stream *stream, const struct report *report,
			  const struct report_table *table)
{
	upmu_json_begin(stream, kind_names[table->kind], json_array());
	for (uint32_t i = 0; i < rows_shown(report, table->count); i++) {
		json_t *row = json_row(&table->view->profile, &table->rows[i]);

		if (table->kind == TABLE_TREE)
			upmu_json_set(row, "depth", json_integer(table->rows[i].depth + 1));
		upmu_json_put(stream, NULL, row);
	}
	upmu_json_end(stream, ']');
}

static void put_json_section(struct upmu_json_stream *stream, const struct report *report,
			     const struct report_table *table)
{
	const struct thread_info *thread = table->view->thread;

	upmu_json_begin(stream, NULL, json_object());
	if (thread) {
		upmu_json_put(stream, "pid", json_integer(thread->pid));
		upmu_json_put(stream, "tid", json_integer(thread->tid));
		upmu_json_put(stream, "name", upmu_json_text(thread->name));
		upmu_json_put(stream, "threads", json_integer(thread->threads));
	}
	if (table->subject)
		upmu_json_put(stream, "function", upmu_json_text(table->subject->label));
	put_json_rows(stream, report, table);
	upmu_json_end(stream, '}');
}

int show_json(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct report_table *first = report->tables;
	struct upmu_json_stream stream = { .out = out };

	upmu_json_begin(&stream, NULL, json_run(report->whole));
	if (first->view->thread || first->subject) {
		upmu_json_begin(&stream, first->subject ? "functions" : "threads", json_array());
		for (uint32_t i = 0; i < report->count; i++)
			put_json_section(&stream, report, &report->tables[i]);
		upmu_json_end(&stream, ']');
	} else {
		put_json_rows(&stream, report, first);
	}
	upmu_json_end(&stream, '}');
	return 0;
}
