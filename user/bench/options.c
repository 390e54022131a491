// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include <upmu.h>

#include "schema.h"
#include "util/alloc.h"
#include "util/options.h"
#include "util/parse.h"
#include "lib/error.h"
#include "options.h"

#define FIXED_WORK_SAMPLES 10

const char *const upmu_reset_names[] = { "none", "cleanup", "light", "heavy", NULL };

const char upmu_bench_help[] =
	"Run this program's benchmarks, and report the median cost of one iteration.\n"
	"\n"
	"What to measure:\n"
	"  -f, --filter REGEX    only the benchmarks whose name matches\n"
	"  -l, --list            print their names, and run nothing\n"
	"  -e, --events LIST     events to count (cycles,instructions); 'upmu list' has them\n"
	"      --source NAME     count with module, perf-mmap, perf-read or clock, or fail\n"
	"      --reset MODE      between samples: none; cleanup, the clean-up hook alone (the\n"
	"                        default); light, which also trims the heap; or heavy, which\n"
	"                        also evicts the caches\n"
	"  -C, --cpu N|none      the CPU to stay on (the current one, or a faster kind)\n"
	"\n"
	"For how long (a TIME is in seconds, or has a unit: 250us, 20ms):\n"
	"  -n, --iterations N    fixed work: N iterations a sample, and 10 samples\n"
	"      --samples N       exactly N samples, one a turn\n"
	"      --precision P%    stop when every interval is this narrow (1%)\n"
	"      --min-time TIME   per benchmark, at least (30ms)\n"
	"      --max-time TIME   per benchmark, at most (60ms; 500ms with --reset heavy;\n"
	"                        without it, a run goes on for up to 2s on a slowed core)\n"
	"      --min-turns N     per benchmark, even beyond --max-time (6)\n"
	"      --sample-time TIME  the least that a batch of iterations lasts (250us)\n"
	"      --warmup TIME     before the first sample (5ms); 0 for no call of the body\n"
	"                        but those that size a batch and the samples\n"
	"\n"
	"Output (with no FILE, to standard output in place of the table):\n"
	"  -u, --unit UNIT       ns, us, ms, s or auto (the default)\n"
	"      --json [FILE]     with raw samples and the machine's context\n"
	"      --csv [FILE]      one row for each benchmark\n"
	"      --html [FILE]     one page, with distributions and scaling plots\n"
	"  -h, --help            print this\n";

static int take_time(const struct upmu_option *option, const char *text)
{
	char *end;
	double value = strtod(text, &end);
	int unit = *end ? upmu_unit_parse(end) : UPMU_S;

	if (end == text || unit < 0 || !isfinite(value) || value < 0)
		return upmu_fail(EINVAL, "%s takes a time such as 0.5 (seconds) or 20ms, not '%s'",
				 option->name, text);
	*(double *)option->value = value / upmu_ns_to(1, unit);
	return 0;
}

static int take_reset(const struct upmu_option *option, const char *text)
{
	for (int *reset = option->value, i = 0; upmu_reset_names[i]; i++) {
		*reset = i;
		if (!strcmp(text, upmu_reset_names[i]))
			return 0;
	}
	return upmu_fail(EINVAL, "--reset takes none, cleanup, light or heavy, not '%s'", text);
}

static int take_source(const struct upmu_option *option, const char *text)
{
	int *source = option->value;

	for (*source = UPMU_SOURCE_ANY; *source <= UPMU_SOURCE_CLOCK; ++*source) {
		if (!strcmp(text, upmu_source_name(*source)))
			return 0;
	}
	return upmu_fail(EINVAL, "--source takes module, perf-mmap, perf-read or clock, not '%s'",
			 text);
}

static int take_unit(const struct upmu_option *option, const char *text)
{
	int unit = upmu_unit_parse(text);

	if (unit < 0 && strcmp(text, "auto") != 0)
		return upmu_fail(EINVAL, "--unit takes ns, us, ms, s or auto, not '%s'", text);
	*(int *)option->value = unit < 0 ? UNIT_AUTO : unit;
	return 0;
}

static int take_cpu(const struct upmu_option *option, const char *text)
{
	bool none = !strcmp(text, "none");
	uint64_t number = 0;

	if (!none && upmu_parse_whole("--cpu", text, 0, CPU_SETSIZE - 1, &number))
		return upmu_fail(EINVAL, "--cpu takes the number of one CPU, or none, not '%s'",
				 text);
	*(int *)option->value = none ? PIN_NONE : (int)number;
	return 0;
}

static int parse_words(struct upmu_bench_options *o, int argc, char **argv)
{
	const struct upmu_option known[] = {
		OPT_TEXT('f', "--filter", &o->filter), OPT_FLAG('l', "--list", &o->list),
		OPT_TEXT('e', "--events", &o->events, .once = true),
		OPT_CALL(0, "--source", &o->source, take_source),
		OPT_CALL(0, "--reset", &o->reset, take_reset),
		OPT_CALL('C', "--cpu", &o->cpu, take_cpu),
		OPT_WHOLE('n', "--iterations", &o->iterations, 1, 1000000000000),
		OPT_WHOLE(0, "--samples", &o->samples, 1, 1000000),
		OPT_PERCENT(0, "--precision", &o->precision),
		OPT_CALL(0, "--min-time", &o->min_ns, take_time),
		OPT_CALL(0, "--max-time", &o->max_ns, take_time),
		OPT_WHOLE(0, "--min-turns", &o->min_turns, 1, 1000000),
		OPT_CALL(0, "--sample-time", &o->sample_ns, take_time),
		OPT_CALL(0, "--warmup", &o->warmup_ns, take_time),
		OPT_CALL('u', "--unit", &o->unit, take_unit),
		OPT_OUTPUT(0, "--json", &o->output[OUTPUT_JSON]),
		OPT_OUTPUT(0, "--csv", &o->output[OUTPUT_CSV]),
		OPT_OUTPUT(0, "--html", &o->output[OUTPUT_HTML]),
		/* Google Benchmark's names, so that a tool can run programs of either kind alike. */
		OPT_TEXT(0, "--benchmark_out", &o->output[OUTPUT_JSON]),
		OPT_TEXT(0, "--benchmark_filter", &o->filter), OPT_END
	};
	int result = upmu_options_parse(known, argc, argv, OPTIONS_FIRST);

	if (!result && optind < argc)
		return upmu_fail(EINVAL, "'%s' is not an option; --filter chooses benchmarks",
				 argv[optind]);
	return result;
}

static int parse_variable(struct upmu_bench_options *o)
{
	const char *text = getenv(OPTIONS_VARIABLE);
	char **words = NULL, *rest;
	size_t count = 0;
	int result;

	o->words = upmu_xasprintf(OPTIONS_VARIABLE " %s", text ? text : "");
	for (char *w = strtok_r(o->words, " \t\n", &rest); w; w = strtok_r(NULL, " \t\n", &rest))
		*APPEND(words, count) = w;
	*APPEND(words, count) = NULL;
	result = parse_words(o, (int)count - 1, words);
	free(words);
	return result < 0 ? upmu_fail(EINVAL, "in " OPTIONS_VARIABLE ", %s", upmu_error()) : result;
}

int upmu_bench_options_parse(struct upmu_bench_options *o, int argc, char **argv)
{
	int error;

	*o = (struct upmu_bench_options){ .unit = UNIT_AUTO,
					  .reset = RESET_CLEANUP,
					  .cpu = PIN_AUTO,
					  .min_turns = 6,
					  .warmup_ns = 5e6,
					  .sample_ns = 250e3,
					  .min_ns = NAN,
					  .max_ns = NAN,
					  .precision = 0.01 };
	error = parse_variable(o);
	if (!error)
		error = parse_words(o, argc, argv);
	if (isnan(o->max_ns)) {
		o->max_ns = o->reset == RESET_HEAVY ? 500e6 : 60e6;
		o->wait_ns = 2e9;
	}
	if (isnan(o->min_ns))
		o->min_ns = fmin(30e6, o->max_ns);
	o->max_ns = fmax(o->max_ns, o->min_ns);
	if (o->iterations && !o->samples)
		o->samples = FIXED_WORK_SAMPLES;
	return error;
}
