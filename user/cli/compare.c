// SPDX-License-Identifier: MIT
/* upmu compare: did it change, and is that more than noise. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include <upmu.h>

#include "util/parse.h"
#include "util/text.h"
#include "cli.h"
#include "compare/gate.h"
#include "compare/judge.h"
#include "compare/load.h"
#include "compare/read.h"
#include "compare/run.h"
#include "compare/show.h"
#include "lib/error.h"

#define LEAST_PAIRS 30
#define DEFAULT_MAX_PAIRS 150
#define MOST_PAIRS 2000

static const char help[] =
	"Usage: upmu compare [OPTION]... OLD.json NEW.json\n"
	"       upmu compare --run [OPTION]... OLD NEW [-- ARGUMENT...]\n"
	"\n"
	"Give the change, its interval and a verdict for the time and every counter of each\n"
	"benchmark. Results and programs may be upmu's or Google Benchmark's.\n"
	"\n"
	"  -r, --run                  run two programs in pairs, until the intervals decide\n"
	"  -f, --filter REGEX         only the benchmarks whose name matches\n"
	"      --fail-above METRIC=P% exit with 3 if the metric (time, cpu, instructions, ...)\n"
	"                             rose by more, or is missing or partial; may be repeated\n"
	"      --threshold P%         the change that counts as none (2%)\n"
	"      --json                 print JSON\n"
	"  -h, --help                 print this\n"
	"With files:\n"
	"      --noise P%             how far two runs of one program differ, if you know\n"
	"With --run:\n"
	"  -e, --events LIST          the events that both programs count\n"
	"      --min-pairs N          the pairs before the first verdict (30, and no fewer)\n"
	"      --max-pairs N          the pairs after which to give up (150)\n";

static int take_gate(const struct upmu_option *option, const char *text)
{
	struct compare_options *o = option->value;

	return compare_gate_parse(APPEND(o->gate, o->gates), text);
}

static int check(struct compare_options *o, int operands)
{
	if (operands < SIDES || (operands > SIDES && !o->run))
		return cli_usage("name two %s, the old and the new", o->run ? "programs" : "files");
	if (!o->run && (o->events || o->min_pairs || o->max_pairs))
		return cli_usage("--events, --min-pairs and --max-pairs need --run");
	if (o->run && !isnan(o->noise))
		return cli_usage("--run measures the noise, so drop --noise");
	if (!o->min_pairs)
		o->min_pairs = LEAST_PAIRS;
	if (!o->max_pairs)
		o->max_pairs = o->min_pairs > DEFAULT_MAX_PAIRS ? o->min_pairs : DEFAULT_MAX_PAIRS;
	if (o->max_pairs < o->min_pairs)
		return cli_usage("--max-pairs is below --min-pairs");
	return upmu_parse_filter(o->pattern, &o->filter) ? cli_usage("%s", upmu_error()) :
							   CLI_GO_ON;
}

/* Returns an exit status, or CLI_GO_ON. */
static int parse(struct compare_options *o, int argc, char **argv)
{
	const struct upmu_option options[] = {
		OPT_FLAG('r', "--run", &o->run),
		OPT_TEXT('f', "--filter", &o->pattern),
		OPT_TEXT('e', "--events", &o->events, .once = true),
		OPT_CALL(0, "--fail-above", o, take_gate),
		OPT_PERCENT(0, "--threshold", &o->threshold),
		OPT_FLAG(0, "--json", &o->json),
		OPT_PERCENT(0, "--noise", &o->noise),
		OPT_WHOLE(0, "--min-pairs", &o->min_pairs, LEAST_PAIRS, MOST_PAIRS),
		OPT_WHOLE(0, "--max-pairs", &o->max_pairs, LEAST_PAIRS, MOST_PAIRS),
		OPT_END,
	};
	int status = cli_parse(options, argc, argv, OPTIONS_ANYWHERE);

	return status == CLI_GO_ON ? check(o, argc - optind) : status;
}

static void print_sentences(const char *kind, const json_t *sentences)
{
	const json_t *sentence;
	size_t i;

	json_array_foreach(sentences, i, sentence) {
		fprintf(stderr, "upmu: %s: ", kind);
		upmu_put_terminal(stderr, json_string_value(sentence));
		fputc('\n', stderr);
	}
}

static int show(const struct comparison *c)
{
	int status = CLI_OK;

	compare_gates_check(c);
	compare_warn(c);
	if (c->options->json)
		status = cli_print_json(compare_json(c));
	else
		compare_print(stdout, c);
	fflush(stdout);
	print_sentences("warning", c->warnings);
	print_sentences("failed", c->failures);
	return !status && json_array_size(c->failures) ? CLI_REGRESSION : status;
}

static void show_progress(size_t pair, size_t pairs)
{
	cli_progress(upmu_word("pair %zu of %zu", pair, pairs).text);
}

static int read_file(struct compare_side *side)
{
	json_t *documents = compare_load(side->name, side->name);
	int err =
		documents ? compare_read(side, documents, &(struct compare_process){ 0 }) : -EINVAL;

	json_decref(documents);
	return err;
}

static int collect(struct comparison *c)
{
	int error = 0;

	if (c->options->run) {
		error = compare_run(c, show_progress);
		cli_progress("");
		if (c->last_words)
			fputs(c->last_words, stderr);
	} else {
		for (int s = OLD; s < SIDES && !error; s++)
			error = read_file(&c->side[s]);
		if (!error)
			compare_judge(c);
	}
	if (!error && !c->rows)
		return upmu_fail(ENOENT, "no benchmark matches '%s'; give another --filter",
				 c->options->pattern);
	return error;
}

static int compare(struct compare_options *options, char **operands)
{
	struct comparison c = { .options = options,
				.side = { { .name = operands[OLD] }, { .name = operands[NEW] } },
				.looks = 1,
				.warnings = upmu_xalloc_check(json_array()),
				.failures = upmu_xalloc_check(json_array()) };
	int status;

	options->args = operands + SIDES;
	status = collect(&c) ? cli_library_failed() : show(&c);
	compare_side_free(&c.side[OLD]);
	compare_side_free(&c.side[NEW]);
	json_decref(c.warnings);
	json_decref(c.failures);
	free(c.last_words);
	free(c.row);
	return status;
}

static int run(int argc, char **argv)
{
	struct compare_options options = { .threshold = 0.02, .noise = NAN };
	int status = parse(&options, argc, argv);

	if (status == CLI_GO_ON) {
		status = compare(&options, argv + optind);
		regfree(&options.filter);
	}
	for (size_t i = 0; i < options.gates; i++)
		free(options.gate[i].given);
	free(options.gate);
	return status;
}

const struct cli_command cli_compare = {
	.name = "compare",
	.summary = "say whether benchmarks changed, and by how much",
	.help = help,
	.run = run,
};
