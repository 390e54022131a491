// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "util/parse.h"
#include "cli.h"
#include "asm/program.h"
#include "asm/report.h"
#include "asm/table.h"

#define SNIPPET_SECONDS 1.0
#define TABLE_SECONDS 0.3

static const char help[] =
	"Usage: upmu asm [OPTION]... 'SNIPPET'\n"
	"       upmu asm [OPTION]... --code FILE\n"
	"       upmu asm [OPTION]... --table\n"
	"\n"
	"Give the cycles and events of one copy of a few instructions, separated by ';'.\n"
	"With no cycle counter, cycles are estimated, and the output says so.\n"
	"At first " ASM_SCRATCH_REGISTERS " point to the middle of a scratch buffer of 2 MiB,\n"
	"and other registers are 0. The snippet may change all but the stack pointer.\n"
	"\n"
	"  -e, --events LIST        count these too (default: cycles,instructions)\n"
	"      --init CODE          run this before the copies; it is not part of the result\n"
	"      --code FILE          take the snippet as raw machine code ('-': standard input)\n"
	"      --init-code FILE     the same for --init\n"
	"      --table              give latency and throughput of common instructions\n"
	"      --syntax NAME        intel or att, on x86-64 (default: told from the text)\n"
	"      --assembler PROGRAM  GNU as (default: as)\n"
	"  -C, --cpu N              run on this CPU (default: the current one)\n"
	"      --unroll N           compare loops of N and of 2N copies (default: automatic)\n"
	"      --loops N            go round the loop N times in each run (default: automatic)\n"
	"      --max-time SECONDS   sample no longer for a steady figure (default: 1; table: 0.3)\n"
	"      --timeout SECONDS    call a longer run a hang (default: 3)\n"
	"      --json               print JSON\n"
	"  -h, --help               print this\n"
	"\n"
#ifdef __x86_64__
	"Example: upmu asm --init 'mov [rdi], rdi' 'mov rdi, [rdi]'\n";
#else
	"Example: upmu asm --init 'str x0, [x0]' 'ldr x0, [x0]'\n";
#endif

enum {
	OPT_INIT = 256,
	OPT_CODE,
	OPT_INIT_CODE,
	OPT_TABLE,
	OPT_SYNTAX,
	OPT_ASSEMBLER,
	OPT_UNROLL,
	OPT_LOOPS,
	OPT_MAX_TIME,
	OPT_TIMEOUT,
	OPT_JSON
};

static const struct option long_options[] = {
	{ "events", required_argument, NULL, 'e' },
	{ "init", required_argument, NULL, OPT_INIT },
	{ "code", required_argument, NULL, OPT_CODE },
	{ "init-code", required_argument, NULL, OPT_INIT_CODE },
	{ "table", no_argument, NULL, OPT_TABLE },
	{ "syntax", required_argument, NULL, OPT_SYNTAX },
	{ "assembler", required_argument, NULL, OPT_ASSEMBLER },
	{ "cpu", required_argument, NULL, 'C' },
	{ "unroll", required_argument, NULL, OPT_UNROLL },
	{ "loops", required_argument, NULL, OPT_LOOPS },
	{ "max-time", required_argument, NULL, OPT_MAX_TIME },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "help", no_argument, NULL, 'h' },
	{ 0 }
};

/* Text to assemble, or a file of machine code. */
struct input {
	const char *text, *path;
};

struct settings {
	struct input snippet, init;
	const char *events;
	struct asm_assembler assembler;
	uint64_t cpu, unroll, loops;
	double max_time;
	bool table, json;
};

static int parse_whole(uint64_t *value, const char *option, uint64_t least, uint64_t most)
{
	if (upmu_parse_whole(option, optarg, least, most, value))
		return cli_usage("%s", upmu_error());
	return CLI_OK;
}

static int parse_seconds(double *seconds, const char *option)
{
	char *end;

	*seconds = strtod(optarg, &end);
	if (*end || !(*seconds > 0 && *seconds <= 1e6))
		return cli_usage("%s takes a number of seconds above 0, not '%s'", option, optarg);
	return CLI_OK;
}

static int parse_syntax(enum asm_syntax *syntax)
{
	if (strcmp(ASM_ARCHITECTURE, "x86-64") != 0)
		return cli_usage("--syntax is for x86-64; " ASM_ARCHITECTURE " has only one");
	if (!strcasecmp(optarg, "intel"))
		*syntax = ASM_SYNTAX_INTEL;
	else if (!strcasecmp(optarg, "att") || !strcasecmp(optarg, "at&t"))
		*syntax = ASM_SYNTAX_ATT;
	else
		return cli_usage("--syntax takes intel or att, not '%s'", optarg);
	return CLI_OK;
}

/* A second one would silently take the place of the first. */
static int set_once(const char **value, const char *option)
{
	if (*value)
		return cli_usage("%s is given twice; put it all in one", option);
	*value = optarg;
	return CLI_OK;
}

static int parse_option(struct settings *settings, int option)
{
	switch (option) {
	case 'e':
		return set_once(&settings->events, "-e");
	case 'C':
		return parse_whole(&settings->cpu, "--cpu", 0, UPMU_MAX_CPUS - 1);
	case OPT_INIT:
		return set_once(&settings->init.text, "--init");
	case OPT_INIT_CODE:
		return set_once(&settings->init.path, "--init-code");
	case OPT_CODE:
		return set_once(&settings->snippet.path, "--code");
	case OPT_SYNTAX:
		return parse_syntax(&settings->assembler.syntax);
	case OPT_ASSEMBLER:
		settings->assembler.program = optarg;
		return CLI_OK;
	case OPT_UNROLL:
		return parse_whole(&settings->unroll, "--unroll", 1, 1000000);
	case OPT_LOOPS:
		return parse_whole(&settings->loops, "--loops", 1, 1000000000);
	case OPT_MAX_TIME:
		return parse_seconds(&settings->max_time, "--max-time");
	case OPT_TIMEOUT:
		return parse_seconds(&settings->assembler.timeout, "--timeout");
	case OPT_TABLE:
		settings->table = true;
		return CLI_OK;
	default:
		settings->json = true;
		return CLI_OK;
	}
}

static int check_settings(const struct settings *settings)
{
	const struct input *snippet = &settings->snippet, *init = &settings->init;
	int jobs = !!snippet->text + !!snippet->path + settings->table;

	if (jobs != 1)
		return cli_usage("give %s of a snippet, --code and --table",
				 jobs ? "only one" : "one");
	if (init->text && init->path)
		return cli_usage("give only one of --init and --init-code");
	if (settings->table &&
	    (init->text || init->path || settings->events || settings->assembler.syntax))
		return cli_usage("--table takes no -e, --init, --init-code or --syntax");
	if (init->path && snippet->path && !strcmp(init->path, "-") && !strcmp(snippet->path, "-"))
		return cli_usage("only one of --code and --init-code can read standard input");
	return CLI_OK;
}

/* Puts cycles first: the user's, with its filter, or else the default. */
static int choose_events(struct upmu_events *events, const char *list)
{
	struct upmu_events cycles;
	int at = 0;

	if (upmu_events_parse(events, list) || upmu_events_parse(&cycles, "cycles"))
		return cli_usage("%s", upmu_error());
	while (at < events->count && strcmp(events->event[at].name, cycles.event[0].name) != 0)
		at++;
	if (at < events->count)
		cycles.event[0] = events->event[at];
	else if (events->count++ == UPMU_MAX_EVENTS)
		return cli_usage("-e takes at most %d events besides cycles", UPMU_MAX_EVENTS - 1);
	memmove(&events->event[1], &events->event[0], at * sizeof(events->event[0]));
	events->event[0] = cycles.event[0];
	return CLI_OK;
}

static int load(struct asm_code *code, const struct input *input, const char *what,
		const struct asm_assembler *assembler)
{
	if (input->text)
		return asm_code_assemble(code, input->text, what, assembler);
	return input->path ? asm_code_read(code, input->path, what) : 0;
}

static int run_settings(const struct settings *settings)
{
	static struct asm_request request;
	static struct asm_result result;
	const char *usual = settings->table ? "cycles" : "cycles,instructions";
	int status = choose_events(&request.events, settings->events ? settings->events : usual);

	if (status)
		return status;
	request.events_named = settings->events;
	request.cpu = settings->cpu;
	request.unroll = settings->unroll;
	request.loops = settings->loops;
	request.timeout = settings->assembler.timeout;
	request.max_time = settings->max_time;
	if (!request.max_time)
		request.max_time = settings->table ? TABLE_SECONDS : SNIPPET_SECONDS;
	if (settings->table)
		return asm_table(&request, &settings->assembler, settings->json);
	if (load(&request.init, &settings->init, "the init code", &settings->assembler) ||
	    load(&request.snippet, &settings->snippet, "the snippet", &settings->assembler) ||
	    asm_measure(&request, &result))
		return cli_library_failed();
	return asm_report(&request, &result, settings->json);
}

static int run(int argc, char **argv)
{
	struct settings settings = { .assembler = { .program = "as", .timeout = 3 } };
	int option, status, cpu = sched_getcpu();

	settings.cpu = cpu < 0 ? 0 : cpu;
	while ((option = getopt_long(argc, argv, ":e:C:h", long_options, NULL)) != -1) {
		if (option == 'h' || option == ':' || option == '?')
			return cli_other_option(option, argv);
		status = parse_option(&settings, option);
		if (status)
			return status;
	}
	if (argc - optind > 1)
		return cli_usage("the snippet must be one argument; put it in quotes");
	settings.snippet.text = argv[optind];
	status = check_settings(&settings);
	return status ? status : run_settings(&settings);
}

const struct cli_command cli_asm = {
	.name = "asm",
	.summary = "cycles and events of a few instructions",
	.help = help,
	.run = run,
};
