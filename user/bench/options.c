// SPDX-License-Identifier: MIT
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include <upmu.h>

#include "schema.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "lib/error.h"
#include "options.h"

#define FIXED_WORK_SAMPLES 10

const char *const upmu_reset_names[] = { "none", "light", "heavy", NULL };

const char upmu_bench_help[] =
	"Run this program's benchmarks, and report the median cost of one iteration.\n"
	"\n"
	"What to measure:\n"
	"  -f, --filter REGEX    only the benchmarks whose name matches\n"
	"  -l, --list            print their names, and run nothing\n"
	"  -e, --events LIST     events to count (cycles,instructions); 'upmu list' has them\n"
	"      --source NAME     count with module, perf-mmap, perf-read or clock, or fail\n"
	"      --reset MODE      between samples: none; light, the clean-up hook and a heap\n"
	"                        trim (the default); or heavy, which also evicts the caches\n"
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
	"      --warmup TIME     before the first sample (5ms); 0 for no warm-up at all\n"
	"\n"
	"Output (with no FILE, to standard output in place of the table):\n"
	"  -u, --unit UNIT       ns, us, ms, s or auto (the default)\n"
	"      --json [FILE]     with raw samples and the machine's context\n"
	"      --csv [FILE]      one row for each benchmark\n"
	"      --html [FILE]     one page, with distributions and scaling plots\n"
	"  -h, --help            print this\n";

enum {
	OPT_OUTPUT = 256, /* plus an enum upmu_output */
	OPT_SOURCE = OPT_OUTPUT + OUTPUTS,
	OPT_RESET,
	OPT_SAMPLES,
	OPT_PRECISION,
	OPT_MIN_TIME,
	OPT_MAX_TIME,
	OPT_MIN_TURNS,
	OPT_SAMPLE_TIME,
	OPT_WARMUP,
};

static const struct option known[] = {
	{ "filter", required_argument, NULL, 'f' },
	{ "list", no_argument, NULL, 'l' },
	{ "events", required_argument, NULL, 'e' },
	{ "source", required_argument, NULL, OPT_SOURCE },
	{ "reset", required_argument, NULL, OPT_RESET },
	{ "cpu", required_argument, NULL, 'C' },
	{ "iterations", required_argument, NULL, 'n' },
	{ "samples", required_argument, NULL, OPT_SAMPLES },
	{ "precision", required_argument, NULL, OPT_PRECISION },
	{ "min-time", required_argument, NULL, OPT_MIN_TIME },
	{ "max-time", required_argument, NULL, OPT_MAX_TIME },
	{ "min-turns", required_argument, NULL, OPT_MIN_TURNS },
	{ "sample-time", required_argument, NULL, OPT_SAMPLE_TIME },
	{ "warmup", required_argument, NULL, OPT_WARMUP },
	{ "unit", required_argument, NULL, 'u' },
	{ "json", optional_argument, NULL, OPT_OUTPUT + OUTPUT_JSON },
	{ "csv", optional_argument, NULL, OPT_OUTPUT + OUTPUT_CSV },
	{ "html", optional_argument, NULL, OPT_OUTPUT + OUTPUT_HTML },
	{ "help", no_argument, NULL, 'h' },
	/* Google Benchmark's names, so that a tool can run programs of either kind alike. */
	{ "benchmark_out", required_argument, NULL, OPT_OUTPUT + OUTPUT_JSON },
	{ "benchmark_filter", required_argument, NULL, 'f' },
	{ 0 }
};

static int parse_time(const char *option, const char *text, double *ns)
{
	char *end;
	double value = strtod(text, &end);
	int unit = *end ? upmu_unit_parse(end) : UPMU_S;

	if (end == text || unit < 0 || !isfinite(value) || value < 0)
		return upmu_fail(EINVAL, "%s takes a time such as 0.5 (seconds) or 20ms, not '%s'",
				 option, text);
	*ns = value / upmu_ns_to(1, unit);
	return 0;
}

static int parse_reset(const char *text, int *reset)
{
	for (*reset = 0; upmu_reset_names[*reset]; ++*reset) {
		if (!strcmp(text, upmu_reset_names[*reset]))
			return 0;
	}
	return upmu_fail(EINVAL, "--reset takes none, light or heavy, not '%s'", text);
}

static int parse_source(const char *text, int *source)
{
	for (*source = UPMU_SOURCE_ANY; *source <= UPMU_SOURCE_CLOCK; ++*source) {
		if (!strcmp(text, upmu_source_name(*source)))
			return 0;
	}
	return upmu_fail(EINVAL, "--source takes module, perf-mmap, perf-read or clock, not '%s'",
			 text);
}

static int parse_unit(const char *text, int *unit)
{
	*unit = UNIT_AUTO;
	if (!strcmp(text, "auto"))
		return 0;
	*unit = upmu_unit_parse(text);
	if (*unit < 0)
		return upmu_fail(EINVAL, "--unit takes ns, us, ms, s or auto, not '%s'", text);
	return 0;
}

static int parse_cpu(const char *text, int *cpu)
{
	uint64_t number;

	*cpu = PIN_NONE;
	if (!strcmp(text, "none"))
		return 0;
	if (upmu_parse_whole("--cpu", text, 0, CPU_SETSIZE - 1, &number))
		return upmu_fail(EINVAL, "--cpu takes the number of one CPU, or none, not '%s'",
				 text);
	*cpu = (int)number;
	return 0;
}

static int apply(struct upmu_bench_options *o, int option, const char *value)
{
	switch (option) {
	case 'e':
		o->events = value;
		return 0;
	case 'f':
		o->filter = value;
		return 0;
	case 'n':
		return upmu_parse_whole("--iterations", value, 1, 1000000000000, &o->iterations);
	case 'u':
		return parse_unit(value, &o->unit);
	case 'C':
		return parse_cpu(value, &o->cpu);
	case OPT_SOURCE:
		return parse_source(value, &o->source);
	case OPT_RESET:
		return parse_reset(value, &o->reset);
	case OPT_SAMPLES:
		return upmu_parse_whole("--samples", value, 1, 1000000, &o->samples);
	case OPT_MIN_TURNS:
		return upmu_parse_whole("--min-turns", value, 1, 1000000, &o->min_turns);
	case OPT_PRECISION:
		return upmu_parse_percent("--precision", value, &o->precision);
	case OPT_MIN_TIME:
		return parse_time("--min-time", value, &o->min_ns);
	case OPT_MAX_TIME:
		return parse_time("--max-time", value, &o->max_ns);
	case OPT_SAMPLE_TIME:
		return parse_time("--sample-time", value, &o->sample_ns);
	case OPT_WARMUP:
		return parse_time("--warmup", value, &o->warmup_ns);
	default:
		o->output[option - OPT_OUTPUT] = value;
		return 0;
	}
}

/* An optional file may be a word of its own, since nothing else stands outside an option. */
static const char *option_value(int argc, char **argv)
{
	if (optarg)
		return optarg;
	if (optind < argc && (argv[optind][0] != '-' || !argv[optind][1]))
		return argv[optind++];
	return "-";
}

static int parse_words(struct upmu_bench_options *o, int argc, char **argv)
{
	int option, error = 0, lists = 0;

	optind = 0;
	while (!error && (option = getopt_long(argc, argv, "+:e:f:ln:u:C:h", known, NULL)) >= 0) {
		if (option == ':')
			return upmu_fail(EINVAL, "%s needs a value", argv[optind - 1]);
		if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
			return upmu_fail(EINVAL, "there is no option -%c", optopt);
		if (option == '?')
			return upmu_fail(EINVAL, "there is no option %s", argv[optind - 1]);
		if (option == 'e' && lists++)
			return upmu_fail(EINVAL, "-e is given twice; put it all in one");
		if (option == 'h')
			o->help = true;
		else if (option == 'l')
			o->list = true;
		else
			error = apply(o, option, option_value(argc, argv));
	}
	if (!error && optind < argc)
		return upmu_fail(EINVAL, "'%s' is not an option; --filter chooses benchmarks",
				 argv[optind]);
	return error;
}

static int parse_variable(struct upmu_bench_options *o)
{
	const char *text = getenv(OPTIONS_VARIABLE);
	char **words = NULL, *rest;
	size_t count = 0;
	int error;

	o->words = upmu_xasprintf(OPTIONS_VARIABLE " %s", text ? text : "");
	for (char *w = strtok_r(o->words, " \t\n", &rest); w; w = strtok_r(NULL, " \t\n", &rest))
		*APPEND(words, count) = w;
	*APPEND(words, count) = NULL;
	error = parse_words(o, (int)count - 1, words);
	free(words);
	return error ? upmu_fail(EINVAL, "in " OPTIONS_VARIABLE ", %s", upmu_error()) : 0;
}

int upmu_bench_options_parse(struct upmu_bench_options *o, int argc, char **argv)
{
	int error;

	*o = (struct upmu_bench_options){ .unit = UNIT_AUTO,
					  .reset = RESET_LIGHT,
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
