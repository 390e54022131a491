// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/format.h"
#include "util/text.h"
#include "cli.h"
#include "asm/program.h"
#include "asm/report.h"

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

/* Text to assemble, or a file of machine code. */
struct asm_input {
	const char *text, *path;
};

struct asm_settings {
	struct asm_request request;
	struct asm_input snippet, init;
	const char *events;
	struct asm_assembler assembler;
	bool table, json;
};

static int take_seconds(const struct upmu_option *option, const char *text)
{
	double *seconds = option->value;
	char *end;

	*seconds = strtod(text, &end);
	if (*end || !(*seconds > 0 && *seconds <= 1e6))
		return upmu_fail(EINVAL, "%s takes a number of seconds above 0, not '%s'",
				 option->name, text);
	return 0;
}

static int take_syntax(const struct upmu_option *option, const char *text)
{
	enum asm_syntax *syntax = option->value;

	*syntax = ASM_SYNTAX_AUTO;
	if (strcmp(ASM_ARCHITECTURE, "x86-64") != 0)
		return upmu_fail(EINVAL,
				 "--syntax is for x86-64; " ASM_ARCHITECTURE " has only one");
	if (!strcasecmp(text, "intel"))
		*syntax = ASM_SYNTAX_INTEL;
	else if (!strcasecmp(text, "att") || !strcasecmp(text, "at&t"))
		*syntax = ASM_SYNTAX_ATT;
	else
		return upmu_fail(EINVAL, "--syntax takes intel or att, not '%s'", text);
	return 0;
}

static int check_settings(const struct asm_settings *settings)
{
	const struct asm_input *snippet = &settings->snippet, *init = &settings->init;

	if (!snippet->text && !snippet->path && !settings->table)
		return cli_usage("give one of a snippet, --code and --table");
	if ((snippet->text && snippet->path) ||
	    (settings->table && (snippet->text || snippet->path)))
		return cli_usage("give only one of a snippet, --code and --table");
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

static int load_code(struct asm_code *code, const struct asm_input *input, const char *what,
		     const struct asm_assembler *assembler)
{
	if (input->text)
		return asm_code_assemble(code, input->text, what, assembler);
	return input->path ? asm_code_read(code, input->path, what) : 0;
}

static int run_table(struct asm_settings *settings)
{
	struct asm_table table = { .request = &settings->request,
				   .assembler = &settings->assembler };
	struct upmu_table text = { 0 };
	json_t *rows = json_array();
	bool marked = false;
	int status = CLI_OK;

	for (size_t i = 0; !status && i < asm_instruction_count; i++) {
		struct asm_row row;
		int err;

		if (settings->json)
			cli_progress(upmu_word("%zu of %zu", i + 1, asm_instruction_count).text);
		err = asm_row_measure(&row, &table, &asm_instructions[i]);
		cli_progress("");
		if (err)
			status = cli_fail("at '%s', %s", row.name, upmu_error());
		else if (settings->json)
			upmu_json_append(rows, asm_row_json(&row));
		else
			marked |= asm_row_print(&text, &row);
		asm_row_free(&row);
	}
	if (!status && settings->json)
		status = cli_print_json(asm_table_json(&table, rows));
	else if (!status)
		asm_table_print_legend(&table, marked);
	upmu_table_free(&text);
	json_decref(rows);
	return status;
}

static int run_settings(struct asm_settings *settings)
{
	const char *usual = settings->table ? "cycles" : "cycles,instructions";
	struct asm_request *request = &settings->request;
	struct asm_result result;
	int status = choose_events(&request->events, settings->events ? settings->events : usual);

	if (status)
		return status;
	request->events_named = settings->events;
	settings->assembler.timeout = request->timeout;
	if (!request->max_time)
		request->max_time = settings->table ? TABLE_SECONDS : SNIPPET_SECONDS;
	if (settings->table)
		return run_table(settings);
	if (load_code(&request->init, &settings->init, "the init code", &settings->assembler) ||
	    load_code(&request->snippet, &settings->snippet, "the snippet", &settings->assembler) ||
	    asm_measure(request, &result))
		return cli_library_failed();
	if (settings->json)
		return cli_print_json(asm_result_json(request, &result));
	asm_result_print(request, &result);
	return CLI_OK;
}

static int run(int argc, char **argv)
{
	struct asm_settings settings = { .request = { .cpu = MAX(sched_getcpu(), 0), .timeout = 3 },
					 .assembler.program = "as" };
	const struct upmu_option options[] = {
		OPT_TEXT('e', "--events", &settings.events, .once = true),
		OPT_TEXT(0, "--init", &settings.init.text, .once = true),
		OPT_TEXT(0, "--code", &settings.snippet.path, .once = true),
		OPT_TEXT(0, "--init-code", &settings.init.path, .once = true),
		OPT_FLAG(0, "--table", &settings.table),
		OPT_CALL(0, "--syntax", &settings.assembler.syntax, take_syntax),
		OPT_TEXT(0, "--assembler", &settings.assembler.program),
		OPT_WHOLE('C', "--cpu", &settings.request.cpu, 0, UPMU_MAX_CPUS - 1),
		OPT_WHOLE(0, "--unroll", &settings.request.unroll, 1, 1000000),
		OPT_WHOLE(0, "--loops", &settings.request.loops, 1, 1000000000),
		OPT_CALL(0, "--max-time", &settings.request.max_time, take_seconds),
		OPT_CALL(0, "--timeout", &settings.request.timeout, take_seconds),
		OPT_FLAG(0, "--json", &settings.json),
		OPT_END,
	};
	int status = cli_parse(options, argc, argv, OPTIONS_ANYWHERE);

	if (status != CLI_GO_ON)
		return status;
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
