// SPDX-License-Identifier: MIT
#include <math.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "json.h"
#include "util/text.h"

/* Leaves the key out if there is no value. */
static void set_key(json_t *object, const char *key, json_t *value)
{
	if (value && json_object_set_new(object, key, value))
		upmu_xalloc_check(NULL);
}

static json_t *text_or_none(const char *value)
{
	return value && *value ? upmu_json_text(value) : NULL;
}

static json_t *flag_names(uint32_t flags)
{
	json_t *names = json_array();

	for (; flags; flags &= flags - 1)
		upmu_json_append(names, json_string(upmu_point_flag_name(flags & -flags)));
	return names;
}

static json_t *mark_codes(uint32_t marks)
{
	json_t *codes = json_array();

	for (int mark = 0; mark < MARKS; mark++) {
		if (marks & 1U << mark)
			upmu_json_append(codes, json_string(upmu_mark_codes[mark]));
	}
	return codes;
}

static json_t *cache_list(const struct upmu_cpuinfo *machine)
{
	json_t *list = json_array();

	for (const struct upmu_cache *c = machine->cache; c < machine->cache + machine->caches; c++)
		upmu_json_append(list, json_pack("{s:o, s:i, s:I}", "type", upmu_json_text(c->type),
						 "level", c->level, "size", (json_int_t)c->size));
	return list;
}

static json_t *context_object(const struct upmu_run *run)
{
	json_t *object = json_object();
	struct utsname system;

	uname(&system);
	set_key(object, "date", text_or_none(upmu_report_date().text));
	set_key(object, "host_name", text_or_none(system.nodename));
	set_key(object, "executable", text_or_none(run->program));
	set_key(object, "pid", json_integer(run->pid));
	set_key(object, "upmu_version", text_or_none(upmu_version()));
	set_key(object, "kernel", text_or_none(system.release));
	set_key(object, "architecture", text_or_none(system.machine));
	set_key(object, "cpu_model", text_or_none(run->machine.model));
	set_key(object, "num_cpus", json_integer(sysconf(_SC_NPROCESSORS_ONLN)));
	set_key(object, "caches", cache_list(&run->machine));
	set_key(object, "cpu_scaling_enabled", json_boolean(run->machine.scaling));
	set_key(object, "cpu_boost_enabled", json_boolean(run->machine.boost));
	set_key(object, "governor", text_or_none(run->machine.governor));
	set_key(object, "load_avg", json_pack("[fff]", run->load[0], run->load[1], run->load[2]));
	set_key(object, "pinned_cpu", run->cpu < 0 ? json_null() : json_integer(run->cpu));
	set_key(object, "ticks_per_second",
		run->tick_ns ? upmu_json_real(1e9 / run->tick_ns) : NULL);
	set_key(object, "gpu", text_or_none(run->gpu_name));
	set_key(object, "reset", text_or_none(upmu_reset_names[run->options.reset]));
	set_key(object, "passes", json_integer(run->passes));
	return object;
}

/* Writes and frees a value. With JSON_EMBED, an object comes without its braces. */
static void put_json(FILE *out, const char *before, json_t *value, size_t flags)
{
	fputs(before, out);
	json_dumpf(upmu_xalloc_check(value), out,
		   flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
	json_decref(value);
}

static void put_points(FILE *out, const struct upmu_bench *b, int m, double scale, bool used)
{
	const char *comma = "";

	fprintf(out, ", \"%s\": [", used ? "samples" : "dropped");
	for (size_t i = 0; i < b->series[m].count; i++) {
		const struct upmu_point *point = &b->series[m].point[i];

		if (upmu_summary_uses(&b->summary[m], point) != used)
			continue;
		put_json(out, comma, upmu_json_real(point->value / scale), 0);
		comma = ", ";
	}
	fputc(']', out);
}

static double ns_in_unit(const struct upmu_run *run)
{
	return round(1 / upmu_ns_to(1, upmu_report_unit(run)));
}

static void set_figures(json_t *object, const struct upmu_bench *b, int m, double scale)
{
	const struct upmu_metric *what = &b->run->metric[m];
	const struct upmu_summary *summary = &b->summary[m];

	set_key(object, "source", text_or_none(what->source));
	set_key(object, "scope", text_or_none(what->scope));
	set_key(object, "pass", json_integer(what->pass));
	set_key(object, "median", upmu_json_real(summary->median.center / scale));
	set_key(object, "low", upmu_json_real(summary->median.low / scale));
	set_key(object, "high", upmu_json_real(summary->median.high / scale));
	set_key(object, "min", upmu_json_real(summary->min / scale));
	set_key(object, "mean", upmu_json_real(summary->mean / scale));
	set_key(object, "exact", json_boolean(summary->exact && !*what->unit));
	set_key(object, RESULTS_MARKS, mark_codes(upmu_marks_of_metric(b, m)));
	set_key(object, "turns", json_integer((json_int_t)summary->turns));
	set_key(object, "flags", flag_names(summary->flags));
}

static void put_metric(FILE *out, const struct upmu_bench *b, int m)
{
	const struct upmu_metric *what = &b->run->metric[m];
	enum upmu_status status = upmu_metric_status(b, m);
	const char *unit = *what->unit ? what->unit : "count";
	bool clock = m < METRIC_EVENTS;
	double scale = clock ? ns_in_unit(b->run) : 1;
	json_t *object = json_object();

	set_key(object, "status", text_or_none(upmu_status_names[status]));
	set_key(object, "reason", text_or_none(what->missing));
	set_key(object, "event", clock ? NULL : text_or_none(what->event));
	set_key(object, "filter", text_or_none(what->filter));
	set_key(object, "unit",
		text_or_none(clock ? upmu_unit_name(upmu_report_unit(b->run)) : unit));
	if (status != STATUS_UNSUPPORTED)
		set_figures(object, b, m, scale);
	put_json(out, m ? ",\n   " : "\n   ", upmu_json_text(what->key), 0);
	put_json(out, ": {", object, JSON_EMBED);
	if (status != STATUS_UNSUPPORTED) {
		put_points(out, b, m, scale, true);
		put_points(out, b, m, scale, false);
	}
	fputc('}', out);
}

static void put_benchmark(FILE *out, const struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;
	json_t *object = json_object();

	set_key(object, "name", text_or_none(b->name));
	set_key(object, "run_name", text_or_none(b->name));
	set_key(object, "run_type", text_or_none("iteration"));
	set_key(object, "family", text_or_none(b->family->name));
	set_key(object, "argument", b->family->args ? json_integer(b->arg) : NULL);
	set_key(object, "iterations",
		json_integer((json_int_t)b->batch * (json_int_t)b->summary[METRIC_WALL].used));
	set_key(object, "batch", json_integer((json_int_t)b->batch));
	/* json_real() gives no value for NaN. */
	for (int m = 0; m < METRIC_EVENTS; m++)
		set_key(object, run->metric[m].key,
			json_real(b->summary[m].median.center / ns_in_unit(run)));
	set_key(object, "elsewhere_time", json_real(upmu_report_elsewhere(b) / ns_in_unit(run)));
	set_key(object, "steady_time", json_real(upmu_report_steady(b) / ns_in_unit(run)));
	set_key(object, "time_unit", text_or_none(upmu_unit_name(upmu_report_unit(run))));
	set_key(object, "items_per_second", json_real(upmu_report_rate(b, b->items)));
	set_key(object, "bytes_per_second", json_real(upmu_report_rate(b, b->bytes)));
	set_key(object, "ipc", json_real(upmu_report_ipc(b)));
	set_key(object, "stable", json_boolean(b->stable));
	set_key(object, RESULTS_MARKS, mark_codes(b->marks));
	put_json(out, "\n  {", object, JSON_EMBED);
	fputs(", \"metrics\": {", out);
	for (int m = 0; m < run->metrics; m++) {
		if (upmu_metric_status(b, m) != STATUS_ABSENT)
			put_metric(out, b, m);
	}
	fputs("}}", out);
}

static json_t *name_or_none(const struct upmu_bench *b)
{
	return b ? text_or_none(b->name) : NULL;
}

/* It is written a value at a time, so that it needs no memory of its own. */
int upmu_report_json(FILE *out, const void *data)
{
	const struct upmu_run *run = data;
	const char *before = "";

	fprintf(out, "{\n \"format\": \"" RESULTS_FORMAT "\",\n \"version\": %d", RESULTS_VERSION);
	if (run->incomplete)
		put_json(out, ",\n \"" RESULTS_INCOMPLETE "\": ",
			 json_pack("{s:o, s:o*}", "reason", upmu_json_text(run->incomplete),
				   "benchmark", name_or_none(run->culprit)),
			 0);
	put_json(out, ",\n \"context\": ", context_object(run), 0);
	fputs(",\n \"warnings\": [", out);
	for (size_t i = 0; i < run->warnings; i++) {
		const struct upmu_warning *w = &run->warning[i];

		put_json(out, i ? ",\n  " : "\n  ",
			 json_pack("{s:s, s:o*, s:o}", "code", w->code, "benchmark",
				   name_or_none(w->bench), "message", text_or_none(w->message)),
			 0);
	}
	/* Google Benchmark's tools take every entry of "benchmarks" for a time. */
	fputs("],\n \"benchmarks\": [", out);
	for_each_bench(b, run) {
		if (b->reason)
			continue;
		fputs(before, out);
		put_benchmark(out, b);
		before = ",";
	}
	fputs("],\n \"skipped\": [", out);
	before = "\n  ";
	for_each_bench(b, run) {
		if (!b->reason)
			continue;
		put_json(out, before,
			 json_pack("{s:o, s:b, s:o}", "name", name_or_none(b), "failed", b->failed,
				   "reason", upmu_json_text(b->reason)),
			 0);
		before = ",\n  ";
	}
	fputs("]\n}\n", out);
	return 0;
}
