// SPDX-License-Identifier: MIT
#include <math.h>
#include <time.h>

#include "report.h"

const char *const upmu_status_names[] = { "ok", "flagged", "unsupported", "absent" };

double upmu_report_elsewhere(const struct upmu_bench *b)
{
	return upmu_is_marked(b, MARKED_ELSEWHERE) ? b->split.elsewhere_ns / b->split.iterations :
						     NAN;
}

double upmu_report_steady(const struct upmu_bench *b)
{
	return !b->reason && b->run->options.reset >= RESET_LIGHT ? b->steady_ns : NAN;
}

double upmu_report_ipc(const struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;
	int instructions = upmu_counters_find(run, "instructions", NULL), cycles;

	if (instructions < 0 || upmu_metric_status(b, instructions) != STATUS_OK)
		return NAN;
	cycles = upmu_counters_find(run, "cycles", run->metric[instructions].filter);
	if (cycles < 0 || upmu_metric_status(b, cycles) != STATUS_OK ||
	    !b->summary[cycles].median.center)
		return NAN;
	return b->summary[instructions].median.center / b->summary[cycles].median.center;
}

double upmu_report_rate(const struct upmu_bench *b, double per_iteration)
{
	double rate = per_iteration * 1e9 / b->summary[METRIC_WALL].median.center;

	return !b->reason && per_iteration > 0 && isfinite(rate) ? rate : NAN;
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
