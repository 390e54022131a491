// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counters.h"
#include "util/format.h"
#include "warnings.h"

#define NOISY_DROPPED 0.20
#define NOISY_ERROR 0.05
#define SPEED_CHANGE 0.05
#define OTHER_THREADS 0.05
#define OTHER_THREADS_LEAST_NS 1e6
/* An empty loop takes one or two cycles an iteration, by where it lies in memory. */
#define EMPTY_LOOP_CYCLES 2.3
#define EMPTY_LOOP_MARGIN 1.3

void upmu_warn(struct upmu_run *run, const struct upmu_bench *b, const char *code,
	       const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*APPEND(run->warning, run->warnings) =
		(struct upmu_warning){ code, b, upmu_xvasprintf(format, args) };
	va_end(args);
}

static struct upmu_word format_flags(uint32_t flags)
{
	struct upmu_word names = { "" };

	for (; flags; flags &= flags - 1)
		names = upmu_word("%s%s%s", names.text, *names.text ? ", " : "",
				  upmu_point_flag_name(flags & -flags));
	return names;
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
		wide += !b->reason && upmu_summary_error(&b->summary[METRIC_WALL]) >
					      fmax(NOISY_ERROR, run->options.precision);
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

static bool is_empty(const struct upmu_bench *b, double cycle_ns)
{
	int instructions = upmu_counters_find(b->run, "instructions", "u");

	if (instructions >= 0 && b->summary[instructions].used)
		return b->summary[instructions].median.center < 0.5;
	/* In a short batch, the clock's jitter is larger than an empty loop. */
	return b->batch >= 64 &&
	       upmu_stats_quantile(b->summary[METRIC_WALL].sorted, b->summary[METRIC_WALL].used,
				   0.1) <=
		       fmax(EMPTY_LOOP_MARGIN * b->loop_ns, EMPTY_LOOP_CYCLES * cycle_ns);
}

static void warn_of_bench(struct upmu_run *run, const struct upmu_bench *b, double cycle_ns)
{
	if (is_empty(b, cycle_ns))
		upmu_warn(
			run, b, "optimised-away",
			"it costs no more than an empty loop, so its work may have been optimised away; pass results to upmu_keep() and inputs to upmu_hide()");
	for (int m = 0; m < run->metrics; m++) {
		if (upmu_metric_status(b, m) != STATUS_FLAGGED)
			continue;
		upmu_warn(
			run, b, "flagged",
			"%s cannot be trusted, as nearly every sample was flagged (%s); use a quiet core that counts, or shorter iterations",
			run->metric[m].key, format_flags(b->summary[m].flags).text);
	}
}

void upmu_warnings_collect(struct upmu_run *run)
{
	struct upmu_summary speed = { 0 };

	upmu_series_summarize(&run->speed, 0, &speed);
	if (run->metric[METRIC_GPU].missing)
		upmu_warn(run, NULL, "unsupported", "%s", run->metric[METRIC_GPU].missing);
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		if (run->metric[m].missing)
			warn_of_missing(run, &run->metric[m]);
	}
	warn_of_noise(run);
	warn_of_frequency(run, &speed);
	if (run->other_threads_ns >
		    fmax(OTHER_THREADS * run->own_thread_ns, OTHER_THREADS_LEAST_NS) &&
	    !run->gpu_name)
		upmu_warn(
			run, NULL, "threads",
			"other threads ran, which CPU time and per-thread counts leave out%s",
			run->cpu < 0 ?
				"" :
				"; those that a benchmark starts share its one CPU, unless you give --cpu none");
	for_each_bench(b, run) {
		if (!b->reason)
			warn_of_bench(run, b, speed.min);
	}
	free(speed.sorted);
}
