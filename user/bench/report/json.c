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
	set_key(object, "pid", json_integer(getpid()));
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

static void set_values(json_t *object, const struct upmu_bench *b, int m, double scale)
{
	const struct upmu_summary *summary = &b->summary[m];
	json_t *samples = json_array(), *dropped = json_array();

	for (size_t i = 0; i < b->series[m].count; i++) {
		const struct upmu_point *point = &b->series[m].point[i];

		upmu_json_append(upmu_summary_uses(summary, point) ? samples : dropped,
				 upmu_json_real(point->value / scale));
	}
	set_key(object, "median", upmu_json_real(summary->median.center / scale));
	set_key(object, "low", upmu_json_real(summary->median.low / scale));
	set_key(object, "high", upmu_json_real(summary->median.high / scale));
	set_key(object, "min", upmu_json_real(summary->min / scale));
	set_key(object, "mean", upmu_json_real(summary->mean / scale));
	set_key(object, "exact", json_boolean(summary->exact && !*b->run->metric[m].unit));
	set_key(object, "turns", json_integer((json_int_t)summary->turns));
	set_key(object, "flags", flag_names(summary->flags));
	set_key(object, "samples", samples);
	set_key(object, "dropped", dropped);
}

static double ns_in_unit(const struct upmu_run *run)
{
	return round(1 / upmu_ns_to(1, upmu_report_unit(run)));
}

static json_t *metric_object(const struct upmu_bench *b, int m)
{
	const struct upmu_metric *what = &b->run->metric[m];
	enum upmu_status status = upmu_metric_status(b, m);
	json_t *object = json_object();
	bool clock = m < METRIC_EVENTS;

	set_key(object, "status", text_or_none(upmu_status_names[status]));
	set_key(object, "reason", text_or_none(what->missing));
	set_key(object, "event", clock ? NULL : text_or_none(what->event));
	set_key(object, "filter", text_or_none(what->filter));
	set_key(object, "unit",
		text_or_none(clock	 ? upmu_unit_name(upmu_report_unit(b->run)) :
			     *what->unit ? what->unit :
					   "count"));
	if (status == STATUS_UNSUPPORTED)
		return object;
	set_key(object, "source", text_or_none(what->source));
	set_key(object, "scope", text_or_none(what->scope));
	set_key(object, "pass", json_integer(what->pass));
	set_values(object, b, m, clock ? ns_in_unit(b->run) : 1);
	return object;
}

static json_t *benchmark_object(const struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;
	json_t *object = json_object(), *metrics = json_object();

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
	set_key(object, "time_unit", text_or_none(upmu_unit_name(upmu_report_unit(run))));
	set_key(object, "items_per_second", json_real(upmu_report_rate(b, b->items)));
	set_key(object, "bytes_per_second", json_real(upmu_report_rate(b, b->bytes)));
	set_key(object, "ipc", json_real(upmu_report_ipc(b)));
	set_key(object, "stable", json_boolean(b->stable));
	for (int m = 0; m < run->metrics; m++) {
		if (upmu_metric_status(b, m) != STATUS_ABSENT)
			set_key(metrics, run->metric[m].key, metric_object(b, m));
	}
	set_key(object, "metrics", metrics);
	return object;
}

int upmu_report_json(FILE *out, const void *data)
{
	const struct upmu_run *run = data;
	json_t *warnings = json_array(), *benchmarks = json_array(), *skipped = json_array(), *root;

	for (size_t i = 0; i < run->warnings; i++) {
		const struct upmu_warning *w = &run->warning[i];

		upmu_json_append(warnings,
				 json_pack("{s:s, s:o*, s:o}", "code", w->code, "benchmark",
					   text_or_none(w->bench ? w->bench->name : NULL),
					   "message", text_or_none(w->message)));
	}
	/* Google Benchmark's tools take every entry of "benchmarks" for a time. */
	for_each_bench(b, run) {
		if (b->reason)
			upmu_json_append(skipped,
					 json_pack("{s:o, s:b, s:o}", "name", text_or_none(b->name),
						   "failed", b->failed, "reason",
						   upmu_json_text(b->reason)));
		else
			upmu_json_append(benchmarks, benchmark_object(b));
	}
	root = upmu_xalloc_check(json_pack("{s:s, s:i, s:o, s:o, s:o, s:o}", "format",
					   RESULTS_FORMAT, "version", RESULTS_VERSION, "context",
					   context_object(run), "warnings", warnings, "benchmarks",
					   benchmarks, "skipped", skipped));
	json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(root);
	return 0;
}
