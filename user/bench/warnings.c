// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counters.h"
#include "marks.h"
#include "schema.h"
#include "util/format.h"
#include "warnings.h"

#define NOISY_DROPPED 0.20
#define NOISY_ERROR 0.05
#define SPEED_CHANGE 0.05

void upmu_warn(struct upmu_run *run, const struct upmu_bench *b, const char *code,
	       const char *format, ...)
{
	va_list args;

	va_start(args, format);
	ARENA_APPEND(
		run->warning, run->warnings,
		(struct upmu_warning){ code, b, upmu_arena_adopt(upmu_xvasprintf(format, args)) });
	va_end(args);
}

/* Why an event is missing, with "these" in place of its name. The caller frees it. */
static char *shared_cause(const struct upmu_metric *metric)
{
	const char *why = metric->missing, *name = strstr(why, metric->event);

	if (!name)
		return upmu_xstrdup(why);
	return upmu_xasprintf("%.*sthese%s", (int)(name - why), why, name + strlen(metric->event));
}

/* One sentence for all the events that are missing for one reason, at the last of them. */
static void warn_of_missing(struct upmu_run *run, const struct upmu_metric *metric)
{
	char *why = shared_cause(metric), *names = upmu_xstrdup("");
	const struct upmu_metric *last = NULL;

	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		char *other = run->metric[m].missing ? shared_cause(&run->metric[m]) : NULL;

		if (other && !strcmp(other, why)) {
			last = &run->metric[m];
			upmu_xjoin(&names, ", ", last->key);
		}
		free(other);
	}
	if (last == metric)
		upmu_warn(run, NULL, "unsupported", "%s: %s", names,
			  strcmp(names, metric->key) ? why : metric->missing);
	free(names);
	free(why);
}

static void warn_of_noise(struct upmu_run *run)
{
	size_t samples = 0, disturbed = 0, wide = 0;
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	for_each_bench(b, run) {
		const struct upmu_summary *wall = &b->summary[METRIC_WALL];

		samples += wall->used + wall->dropped;
		disturbed += wall->dropped + (wall->disturbed ? wall->used : 0);
		if (!b->reason &&
		    upmu_summary_error(wall) > fmax(NOISY_ERROR, run->options.precision))
			wide++;
	}
	if ((double)disturbed > NOISY_DROPPED * (double)samples ||
	    (disturbed && run->load[0] > (double)cpus))
		upmu_warn(
			run, NULL, "noisy",
			"the machine is noisy: %zu of %zu samples were disturbed, and the load is %.1f on %ld CPUs; stop other work, or name a quiet core with --cpu",
			disturbed, samples, run->load[0], cpus);
	if (wide)
		upmu_warn(
			run, NULL, "unstable",
			"%zu of %zu wall times are uncertain by more than %.0f%%; allow more with --max-time",
			wide, run->benches, 100 * fmax(NOISY_ERROR, run->options.precision));
}

static void warn_of_frequency(struct upmu_run *run, const struct upmu_summary *speed)
{
	double change = upmu_stats_quantile(speed->sorted, speed->used, 0.9) /
				upmu_stats_quantile(speed->sorted, speed->used, 0.1) -
			1;

	if (run->machine.scaling)
		upmu_warn(
			run, NULL, "frequency-scaling",
			"frequency scaling is on (governor %s), so times follow the clock speed; run 'cpupower frequency-set -g performance', or compare cycles",
			run->machine.governor);
	else if (run->machine.boost)
		upmu_warn(
			run, NULL, "frequency-scaling",
			"frequency boost is on, so times follow heat and load; turn it off, or compare cycles");
	if (speed->used >= 5 && change > SPEED_CHANGE)
		upmu_warn(
			run, NULL, "speed-changed",
			"the core's speed varied by %.0f%% during the run (frequency scaling, or a busy sibling thread); fix its frequency, or compare counts",
			100 * change);
}

static void warn_of_flags(struct upmu_run *run, const struct upmu_bench *b, int m)
{
	char *names = upmu_xstrdup("");

	for (uint32_t flags = b->summary[m].flags; flags; flags &= flags - 1)
		upmu_xjoin(&names, ", ", upmu_point_flag_name(flags & -flags));
	upmu_warn(
		run, b, MARK_FLAGGED,
		"%s cannot be trusted, as nearly every sample was flagged (%s); use a quiet core that counts, or shorter iterations",
		run->metric[m].key, names);
	free(names);
}

static void warn_of_marks(struct upmu_run *run, const struct upmu_bench *b)
{
	bool unawaited = upmu_marks_of_metric(b, METRIC_WALL) & 1U << MARKED_ELSEWHERE;
	/* Disturbed samples can raise the median of wall time above its mean. */
	bool in_wall = upmu_marks_of_metric(b, METRIC_WALL) & 1U << MARKED_RARE_COST;
	const struct upmu_summary *time = &b->summary[in_wall ? METRIC_WALL : METRIC_CPU];
	int unit = run->options.unit;

	if (upmu_is_marked(b, MARKED_ELSEWHERE))
		upmu_warn(
			run, b, MARK_ELSEWHERE,
			"other threads or child processes worked for %s an iteration, which its CPU time and counts leave out; %s",
			upmu_format_time(b->split.elsewhere_ns / b->split.iterations, unit).text,
			unawaited ? "so may its wall time, unless the loop waits for them" :
				    "go by its wall time");
	if (upmu_is_marked(b, MARKED_RARE_COST))
		upmu_warn(
			run, b, MARK_RARE_COST,
			"the mean %s time is %s and the median %s, so it has a cost that few samples or only long loops meet; go by the mean for throughput",
			in_wall ? "wall" : "CPU", upmu_format_time(time->mean, unit).text,
			upmu_format_time(time->median.center, unit).text);
	if (upmu_is_marked(b, MARKED_PAGE_FAULTS))
		upmu_warn(
			run, b, MARK_PAGE_FAULTS,
			"its samples take %s page faults an iteration, and a plain loop %s; %s",
			upmu_format_count(b->sample_faults).text,
			upmu_format_count(b->steady_faults).text,
			run->options.reset >= RESET_LIGHT ?
				"--reset trims the heap, so leave it out for the steady state" :
				"touch new memory before the loop, or keep it with UPMU_RESIDENT");
	if (upmu_is_marked(b, MARKED_OPTIMISED_AWAY))
		upmu_warn(
			run, b, MARK_OPTIMISED_AWAY,
			"it costs no more than an empty loop, so its work may have been optimised away; pass results to upmu_keep() and inputs to upmu_hide()");
	for (int m = 0; m < run->metrics; m++) {
		if (upmu_metric_status(b, m) == STATUS_FLAGGED)
			warn_of_flags(run, b, m);
	}
}

void upmu_warnings_collect(struct upmu_run *run)
{
	struct upmu_summary speed = { 0 };
	bool elsewhere = false;

	if (run->incomplete)
		upmu_warn(run, NULL, RESULTS_INCOMPLETE, "the run is incomplete: %s",
			  run->incomplete);
	if (run->metric[METRIC_GPU].missing)
		upmu_warn(run, NULL, "unsupported", "%s", run->metric[METRIC_GPU].missing);
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		if (run->metric[m].missing)
			warn_of_missing(run, &run->metric[m]);
	}
	warn_of_noise(run);
	upmu_series_summarize(&run->speed, 0, &speed);
	warn_of_frequency(run, &speed);
	free(speed.sorted);
	for_each_bench(b, run)
		elsewhere |= upmu_is_marked(b, MARKED_ELSEWHERE);
	if (elsewhere)
		upmu_warn(
			run, NULL, "threads", "other threads or processes ran%s",
			run->cpu < 0 ?
				"" :
				"; those that a benchmark starts share its one CPU, unless you give --cpu none");
	for_each_bench(b, run) {
		if (!b->reason)
			warn_of_marks(run, b);
	}
}
