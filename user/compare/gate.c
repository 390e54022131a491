// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/parse.h"
#include "format.h"
#include "gate.h"
#include "judge.h"
#include "lib/error.h"
#include "lib/event.h"
#include "lib/macros.h"

/* So that 101 against 100 is not above 1% by a rounding. */
#define ROUNDING 1e-12

/* The name that results give a clock or an event, with a filter only if one was given; or "". */
static struct upmu_word canonical_name(const char *name)
{
	static const char *const aliases[][2] = { { "time", "real_time" },
						  { "wall", "real_time" },
						  { "cpu", "cpu_time" },
						  { "gpu", "gpu_time" } };
	struct upmu_events events;
	const struct upmu_event *event = events.event;

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (!strcasecmp(name, aliases[i][0]))
			return upmu_word("%s", aliases[i][1]);
	}
	if (upmu_events_parse(&events, name) || events.count != 1)
		return (struct upmu_word){ "" };
	/* User mode is the default, so only the text shows whether it was asked for. */
	if (event->filter &&
	    (event->filter != UPMU_FILTER_USER || name[compare_event_length(name)]))
		return upmu_word("%s:%s", event->name, upmu_filter_name(event->filter));
	return upmu_word("%s", event->name);
}

int compare_gate_parse(struct compare_gate *gate, const char *text)
{
	const char *equals = strrchr(text, '=');

	if (!equals || equals == text)
		return upmu_fail(
			EINVAL,
			"--fail-above takes METRIC=LIMIT, such as instructions=1%%, not '%s'",
			text);
	gate->given = upmu_xasprintf("%.*s", (int)(equals - text), text);
	gate->metric = canonical_name(gate->given);
	return upmu_parse_percent("the limit of --fail-above", equals + 1, &gate->limit);
}

/* A name with no filter takes the event under any. */
static bool names_metric(const char *name, const char *metric)
{
	size_t length = strlen(name);

	return length && !strncasecmp(name, metric, length) &&
	       (!metric[length] || length == compare_event_length(metric));
}

/* Case does not matter, unless it tells two of the benchmark's counters apart. */
static bool covers(const struct compare_gate *gate, const struct compare_row *row)
{
	if (!strcasecmp(gate->given, row->name) && strcmp(gate->given, row->name) != 0)
		return !compare_series_find(row->benchmark[OLD], gate->given) &&
		       !compare_series_find(row->benchmark[NEW], gate->given);
	return names_metric(gate->metric.text, row->name) || names_metric(gate->given, row->name);
}

static bool above(double change, const struct compare_gate *gate)
{
	return change > gate->limit + ROUNDING;
}

bool compare_undecided(const struct comparison *c)
{
	for (size_t i = 0; i < c->rows; i++) {
		const struct compare_row *row = &c->row[i];

		if (row->verdict == VERDICT_INCONCLUSIVE)
			return true;
		for (size_t g = 0; g < c->options->gates; g++) {
			const struct compare_gate *gate = &c->options->gate[g];

			if (covers(gate, row) && above(row->change.high, gate) &&
			    !above(row->change.low, gate))
				return true;
		}
	}
	return false;
}

static void check_row(const struct compare_gate *gate, const struct compare_row *row,
		      json_t *failures, json_t *warnings)
{
	const struct upmu_interval *change = &row->change;

	if (row->verdict == VERDICT_PARTIAL)
		compare_say(
			failures,
			"%s: %s is partial (%s), since other threads or processes may do some of the work; gate a figure that holds it all, or leave the benchmark out with --filter",
			row->label, row->metric, row->reason.text);
	else if (row->verdict >= VERDICT_MISSING)
		compare_say(
			failures,
			"%s: %s is %s (%s); measure it alike on both sides, or leave the benchmark out with --filter",
			row->label, row->metric, compare_verdict_name(row), row->reason.text);
	else if (isnan(change->center))
		compare_say(failures, "%s: %s has no clean pair; run on a quieter machine",
			    row->label, row->metric);
	else if (above(change->center, gate))
		compare_say(failures, "%s: %s changed by %s, above the limit of %g%%%s", row->label,
			    row->metric, compare_percent(change->center).text, 100 * gate->limit,
			    above(change->low, gate) ? "" : ", though noise may be the cause");
	else if (isnan(change->high) || above(change->high, gate))
		compare_say(warnings, "%s: %s passes at %s, but noise could hide more than %g%%",
			    row->label, row->metric, compare_percent(change->center).text,
			    100 * gate->limit);
}

void compare_gates_check(const struct comparison *c)
{
	for (size_t g = 0; g < c->options->gates; g++) {
		const struct compare_gate *gate = &c->options->gate[g];
		bool found = false;

		for (size_t i = 0; i < c->rows; i++) {
			const struct compare_row *row = &c->row[i];

			if (covers(gate, row)) {
				check_row(gate, row, c->failures, c->warnings);
				found = true;
			}
			if (i + 1 < c->rows && row[1].label == row->label)
				continue;
			if (!found)
				compare_say(
					c->failures,
					"%s: %s is missing (in both); count it with -e, on a machine that can",
					row->label,
					*gate->metric.text ? gate->metric.text : gate->given);
			found = false;
		}
	}
}
