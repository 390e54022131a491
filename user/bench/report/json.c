// SPDX-License-Identifier: MIT
/* The results file: Google Benchmark's layout, with keys added. */
#include <math.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "report.h"
#include "util/text.h"

/* Leaves the key out if there is no value. */
static void set(json_t *object, const char *key, json_t *value)
{
	if (value && json_object_set_new(object, key, value))
		upmu_xalloc_check(NULL);
}

static json_t *number(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *text(const char *value)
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

static json_t *caches(const struct upmu_cpuinfo *machine)
{
	json_t *list = json_array();

	for (const struct upmu_cache *c = machine->cache; c < machine->cache + machine->caches; c++)
		upmu_json_append(list, json_pack("{s:o, s:i, s:I}", "type", upmu_json_text(c->type),
						 "level", c->level, "size", (json_int_t)c->size));
	return list;
}

static json_t *context(const struct upmu_run *run)
{
	json_t *object = json_object();
	struct utsname system;

	uname(&system);
	set(object, "date", text(upmu_report_date().text));
	set(object, "host_name", text(system.nodename));
	set(object, "executable", text(run->program));
	set(object, "pid", json_integer(getpid()));
	set(object, "upmu_version", text(upmu_version()));
	set(object, "kernel", text(system.release));
	set(object, "architecture", text(system.machine));
	set(object, "cpu_model", text(run->machine.model));
	set(object, "num_cpus", json_integer(sysconf(_SC_NPROCESSORS_ONLN)));
	set(object, "caches", caches(&run->machine));
	set(object, "cpu_scaling_enabled", json_boolean(run->machine.scaling));
	set(object, "cpu_boost_enabled", json_boolean(run->machine.boost));
	set(object, "governor", text(run->machine.governor));
	set(object, "load_avg", json_pack("[fff]", run->load[0], run->load[1], run->load[2]));
	set(object, "pinned_cpu", run->cpu < 0 ? json_null() : json_integer(run->cpu));
	set(object, "ticks_per_second", run->tick_ns ? number(1e9 / run->tick_ns) : NULL);
	set(object, "gpu", text(run->gpu_name));
	set(object, "reset", text(upmu_reset_names[run->options.reset]));
	set(object, "passes", json_integer(run->passes));
	return object;
}

static void set_values(json_t *object, const struct upmu_bench *b, int m, double scale)
{
	const struct upmu_summary *summary = &b->summary[m];
	json_t *samples = json_array(), *dropped = json_array();

	for (size_t i = 0; i < b->series[m].count; i++) {
		const struct upmu_point *point = &b->series[m].point[i];

		upmu_json_append(upmu_summary_uses(summary, point) ? samples : dropped,
				 number(point->value / scale));
	}
	set(object, "median", number(summary->median.center / scale));
	set(object, "low", number(summary->median.low / scale));
	set(object, "high", number(summary->median.high / scale));
	set(object, "min", number(summary->min / scale));
	set(object, "mean", number(summary->mean / scale));
	set(object, "exact", json_boolean(summary->exact && !*b->run->metric[m].unit));
	set(object, "turns", json_integer((json_int_t)summary->turns));
	set(object, "flags", flag_names(summary->flags));
	set(object, "samples", samples);
	set(object, "dropped", dropped);
}

static double ns_in_unit(const struct upmu_run *run)
{
	return round(1 / upmu_ns_to(1, upmu_report_unit(run)));
}

static json_t *metric(const struct upmu_bench *b, int m)
{
	const struct upmu_metric *what = &b->run->metric[m];
	enum upmu_status status = upmu_report_status(b, m);
	json_t *object = json_object();
	bool clock = m < METRIC_EVENTS;

	set(object, "status", text(upmu_status_names[status]));
	set(object, "reason", text(what->missing));
	set(object, "event", clock ? NULL : text(what->event));
	set(object, "filter", text(what->filter));
	set(object, "unit",
	    text(clock	     ? upmu_unit_name(upmu_report_unit(b->run)) :
		 *what->unit ? what->unit :
			       "count"));
	if (status == STATUS_UNSUPPORTED)
		return object;
	set(object, "source", text(what->source));
	set(object, "scope", text(what->scope));
	set(object, "pass", json_integer(what->pass));
	set_values(object, b, m, clock ? ns_in_unit(b->run) : 1);
	return object;
}

static json_t *benchmark(const struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;
	json_t *object = json_object(), *metrics = json_object();

	set(object, "name", text(b->name));
	set(object, "run_name", text(b->name));
	set(object, "run_type", text("iteration"));
	set(object, "family", text(b->family->name));
	set(object, "argument", b->family->args ? json_integer(b->arg) : NULL);
	set(object, "iterations",
	    json_integer((json_int_t)b->batch * (json_int_t)b->summary[METRIC_WALL].used));
	set(object, "batch", json_integer((json_int_t)b->batch));
	/* json_real() gives no value for NaN. */
	for (int m = 0; m < METRIC_EVENTS; m++)
		set(object, run->metric[m].key,
		    json_real(b->summary[m].median.center / ns_in_unit(run)));
	set(object, "time_unit", text(upmu_unit_name(upmu_report_unit(run))));
	set(object, "items_per_second", json_real(upmu_report_rate(b, b->items)));
	set(object, "bytes_per_second", json_real(upmu_report_rate(b, b->bytes)));
	set(object, "ipc", json_real(upmu_report_ipc(b)));
	set(object, "stable", json_boolean(b->stable));
	for (int m = 0; m < run->metrics; m++) {
		if (upmu_report_status(b, m) != STATUS_ABSENT)
			set(metrics, run->metric[m].key, metric(b, m));
	}
	set(object, "metrics", metrics);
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
					   text(w->bench ? w->bench->name : NULL), "message",
					   text(w->message)));
	}
	/* Google Benchmark's tools take every entry of "benchmarks" for a time. */
	for_each_bench(b, run) {
		if (b->reason)
			upmu_json_append(skipped, json_pack("{s:o, s:b, s:o}", "name",
							    text(b->name), "failed", b->failed,
							    "reason", upmu_json_text(b->reason)));
		else
			upmu_json_append(benchmarks, benchmark(b));
	}
	root = upmu_xalloc_check(json_pack("{s:s, s:i, s:o, s:o, s:o, s:o}", "format",
					   RESULTS_FORMAT, "version", RESULTS_VERSION, "context",
					   context(run), "warnings", warnings, "benchmarks",
					   benchmarks, "skipped", skipped));
	json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(root);
	return 0;
}
