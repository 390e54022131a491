// SPDX-License-Identifier: MIT
/* The figures that every format shows. */
#include <math.h>
#include <time.h>

#include "report.h"

const char *const upmu_status_names[] = { "ok", "flagged", "unsupported", "absent" };

enum upmu_status upmu_report_status(const struct upmu_bench *b, int metric)
{
	const struct upmu_metric *what = &b->run->metric[metric];
	const struct upmu_summary *summary = &b->summary[metric];

	if (b->reason || (metric == METRIC_GPU && !b->wants_gpu))
		return STATUS_ABSENT;
	if (what->missing)
		return STATUS_UNSUPPORTED;
	if (!summary->used)
		return STATUS_FLAGGED;
	/* Time off the CPU is in what follows the wall clock, but not in a thread's own counts. */
	if (summary->disturbed && (metric == METRIC_WALL || metric == METRIC_GPU ||
				   (metric >= METRIC_EVENTS && *what->unit)))
		return STATUS_FLAGGED;
	return STATUS_OK;
}

double upmu_report_ipc(const struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;
	int instructions = upmu_counters_find(run, "instructions", NULL), cycles;

	if (instructions < 0 || upmu_report_status(b, instructions) != STATUS_OK)
		return NAN;
	cycles = upmu_counters_find(run, "cycles", run->metric[instructions].filter);
	if (cycles < 0 || upmu_report_status(b, cycles) != STATUS_OK ||
	    !b->summary[cycles].median.center)
		return NAN;
	return b->summary[instructions].median.center / b->summary[cycles].median.center;
}

double upmu_report_rate(const struct upmu_bench *b, double per_iteration)
{
	double rate = per_iteration * 1e9 / b->summary[METRIC_WALL].median.center;

	return !b->reason && per_iteration > 0 && isfinite(rate) ? rate : NAN;
}

bool upmu_report_shows(const struct upmu_run *run, int metric)
{
	if (metric != METRIC_GPU)
		return run->options.events || !run->metric[metric].missing;
	for_each_bench(b, run) {
		if (upmu_report_status(b, metric) != STATUS_ABSENT)
			return true;
	}
	return false;
}

enum upmu_unit upmu_report_unit(const struct upmu_run *run)
{
	return run->options.unit == UNIT_AUTO ? UPMU_NS : run->options.unit;
}

struct upmu_word upmu_report_date(void)
{
	struct upmu_word date;
	time_t now = time(NULL);
	struct tm parts;

	strftime(date.text, sizeof(date.text), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
	return date;
}
