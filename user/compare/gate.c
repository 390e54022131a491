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

/* An event's canonical name, with a filter only if one was given; or else the name as it is. */
static struct upmu_word canonical(const char *name)
{
	static const char *const aliases[][2] = { { "time", "real_time" },
						  { "wall", "real_time" },
						  { "cpu", "cpu_time" },
						  { "gpu", "gpu_time" } };
	struct upmu_events *events = upmu_xcalloc(1, sizeof(*events));
	struct upmu_word word = upmu_word("%s", name);

	if (upmu_events_parse(events, name) >= 0 && events->count == 1) {
		const struct upmu_event *event = &events->event[0];

		word = upmu_word(event->filter && strchr(name, ':') ? "%s:%s" : "%s%.0s",
				 event->name, upmu_filter_name(event->filter));
	}
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (!strcasecmp(name, aliases[i][0]))
			word = upmu_word("%s", aliases[i][1]);
	}
	free(events);
	return word;
}

int compare_gate_parse(struct compare_gate *gate, const char *text)
{
	const char *equals = strrchr(text, '=');

	if (!equals || equals == text)
		return upmu_fail(
			EINVAL,
			"--fail-above takes METRIC=LIMIT, such as instructions=1%%, not '%s'",
			text);
	gate->given = upmu_word("%.*s", (int)(equals - text), text);
	gate->metric = canonical(gate->given.text);
	return upmu_parse_percent("the limit of --fail-above", equals + 1, &gate->limit);
}

static bool names(const char *name, const char *metric)
{
	size_t length = strlen(name);

	return !strncasecmp(name, metric, length) && (!metric[length] || metric[length] == ':');
}

static bool covers(const struct compare_gate *gate, const struct compare_row *row)
{
	return names(gate->metric.text, row->metric) || names(gate->given.text, row->metric);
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

	if (row->verdict >= VERDICT_MISSING)
		compare_say(
			failures,
			"%s: %s is %s (%s); measure it alike on both sides, or leave the benchmark out with --filter",
			row->benchmark, row->metric, compare_verdict_name(row), row->reason.text);
	else if (isnan(change->center))
		compare_say(failures, "%s: %s has no clean pair; run on a quieter machine",
			    row->benchmark, row->metric);
	else if (above(change->center, gate))
		compare_say(failures, "%s: %s changed by %s, above the limit of %g%%%s",
			    row->benchmark, row->metric, compare_percent(change->center).text,
			    100 * gate->limit,
			    above(change->low, gate) ? "" : ", though noise may be the cause");
	else if (isnan(change->high) || above(change->high, gate))
		compare_say(warnings, "%s: %s passes at %s, but noise could hide more than %g%%",
			    row->benchmark, row->metric, compare_percent(change->center).text,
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
			if (i + 1 < c->rows && !strcmp(row[1].benchmark, row->benchmark))
				continue;
			if (!found)
				compare_say(
					c->failures,
					"%s: %s is missing (in both); count it with -e, on a machine that can",
					row->benchmark, gate->metric.text);
			found = false;
		}
	}
}
