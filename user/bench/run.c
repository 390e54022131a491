// SPDX-License-Identifier: MIT
/* A benchmark program, from its command line to its exit status. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "family.h"
#include "lib/error.h"
#include "lib/macros.h"
#include "measure.h"
#include "report/output.h"
#include "schedule.h"
#include "supervisor.h"
#include "util/options.h"
#include "util/parse.h"
#include "util/text.h"
#include "warnings.h"

enum {
	EXIT_USAGE = 2,
	GO_ON = -1
};

/* Standard output while it is set aside, or -1. */
static int saved_stdout = -1;

static int print_failure(const struct upmu_run *run, int status)
{
	upmu_output_error(run, status == EXIT_USAGE ? "; see --help" : "");
	return status;
}

static int pin_thread(struct upmu_run *run, const cpu_set_t *allowed)
{
	int wanted = run->options.cpu;
	cpu_set_t one;

	run->cpu = -1;
	if (wanted == PIN_NONE)
		return 0;
	if (wanted == PIN_AUTO)
		wanted = upmu_cpuinfo_best_cpu("", allowed, sched_getcpu());
	CPU_ZERO(&one);
	CPU_SET(wanted, &one);
	if (!sched_setaffinity(0, sizeof(one), &one))
		run->cpu = wanted;
	else if (run->options.cpu != PIN_AUTO)
		return upmu_fail(EINVAL, "CPU %d is offline or not allowed; give --cpu another",
				 wanted);
	else
		upmu_warn(run, NULL, "not-pinned",
			  "cannot stay on one CPU (%s); samples that move are dropped",
			  strerror(errno));
	return 0;
}

/* What benchmarks print must not get into a format on standard output. */
static void set_stdout_aside(void)
{
	fflush(stdout);
	saved_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	if (saved_stdout >= 0)
		dup2(STDERR_FILENO, STDOUT_FILENO);
}

static void restore_stdout(void)
{
	if (saved_stdout < 0)
		return;
	fflush(stdout);
	dup2(saved_stdout, STDOUT_FILENO);
	close(saved_stdout);
	saved_stdout = -1;
}

/* Returns an exit status, or GO_ON: from then on, the run is reported however it ends. */
static int start_run(struct upmu_run *run)
{
	getloadavg(run->load, ARRAY_SIZE(run->load));
	upmu_cpuinfo_describe(&run->machine, "", sched_getcpu());
	run->measure = upmu_measure_new(run);
	if (upmu_counters_plan(run))
		return print_failure(run, EXIT_USAGE);
	if (upmu_counters_open(run, 0))
		return print_failure(run, EXIT_FAILURE);
	if (upmu_supervisor_missing())
		upmu_warn(run, NULL, "unsupervised",
			  "a crash would lose the results, as there is no supervisor: %s",
			  upmu_supervisor_missing());
	run->early_warnings = run->warnings;
	upmu_arena_set_root(run);
	return GO_ON;
}

/* Numbers are read and written with a point, while benchmarks keep the program's locale. */
static locale_t use_plain_locale(void)
{
	return uselocale(upmu_xalloc_check(newlocale(LC_ALL_MASK, "C", (locale_t)0)));
}

static void use_own_locale(locale_t own)
{
	freelocale(uselocale(own));
}

static int measure_all(struct upmu_run *run, locale_t own)
{
	cpu_set_t allowed = { 0 };
	int status;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	if (pin_thread(run, &allowed))
		return print_failure(run, EXIT_FAILURE);
	status = start_run(run);
	if (status == GO_ON) {
		upmu_output_retire_old(run);
		if (run->uses_stdout)
			set_stdout_aside();
		use_own_locale(own);
		upmu_schedule_run(run);
		use_plain_locale();
		restore_stdout();
	}
	if (run->cpu >= 0)
		sched_setaffinity(0, sizeof(allowed), &allowed);
	return status == GO_ON ? upmu_output_finish(run) : status;
}

static int write_help(FILE *out, const void *data)
{
	const struct upmu_run *run = data;

	fprintf(out, "Usage: %s [OPTION]...\n\n%s", run->program, upmu_bench_help);
	return 0;
}

static int write_names(FILE *out, const void *data)
{
	const struct upmu_run *run = data;

	for_each_bench(b, run) {
		upmu_put_terminal(out, b->name);
		fputc('\n', out);
	}
	return 0;
}

static int print_only(const struct upmu_run *run, upmu_writer *writer)
{
	return upmu_outfile_write("-", writer, run) ? print_failure(run, EXIT_FAILURE) :
						      EXIT_SUCCESS;
}

/* Returns an exit status, or GO_ON if there is measuring to do. */
static int prepare_run(struct upmu_run *run, int argc, char **argv)
{
	int error = upmu_bench_options_parse(&run->options, argc, argv);
	regex_t filter;

	if (error == OPTIONS_HELP)
		return print_only(run, write_help);
	if (error || upmu_output_locate(run) || upmu_parse_filter(run->options.filter, &filter))
		return print_failure(run, EXIT_USAGE);
	error = upmu_families_expand(run, &filter);
	regfree(&filter);
	if (!error && run->options.list)
		return print_only(run, write_names);
	for (int i = 0; i < OUTPUTS && !error; i++)
		error = run->options.output[i] ? upmu_outfile_check(run->options.output[i]) : 0;
	return error ? print_failure(run, EXIT_FAILURE) : GO_ON;
}

static void free_run(struct upmu_run *run)
{
	for_each_bench(b, run) {
		for (int m = 0; b->summary && m < run->metrics; m++)
			free(b->summary[m].sorted);
	}
	free(run->overhead);
	free(run->measure);
	free(run->evictor.memory);
	free(run->options.words);
	upmu_arena_close();
}

int upmu_bench_main(int argc, char **argv)
{
	locale_t own = use_plain_locale();
	struct upmu_run *run;
	int status;

	/* An earlier run may have been left by an exception. */
	restore_stdout();
	upmu_arena_open();
	run = upmu_arena_calloc(1, sizeof(*run));
	run->program = upmu_arena_strdup(argc > 0 ? argv[0] : "benchmark");
	run->pid = getpid();
	status = prepare_run(run, argc, argv);
	if (status == GO_ON)
		status = measure_all(run, own);
	free_run(run);
	use_own_locale(own);
	return status;
}

static void blame_current(struct upmu_run *run, const struct upmu_ending *ending)
{
	struct upmu_bench *b = run->current;

	run->incomplete = upmu_arena_adopt(
		upmu_xasprintf(b ? "the program %s while %s ran" : "the program %s", ending->how,
			       b ? b->name : ""));
	if (!b || ending->from_outside)
		return;
	run->culprit = b;
	b->failed = true;
	b->reason = upmu_arena_adopt(upmu_xasprintf(
		"the program %s while it ran; mend it, or leave it out with --filter",
		ending->how));
}

/* The program died at any instruction, and its heap with it. */
static void rescue_run(void *root, const struct upmu_ending *ending)
{
	struct upmu_run *run = root;

	use_plain_locale();
	restore_stdout();
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	run->warnings = run->early_warnings;
	for_each_bench(b, run) {
		memset(b->summary, 0, run->metrics * sizeof(*b->summary));
		/* A pass's counts are made exact at its end. */
		for (int m = 0; m < run->metrics; m++)
			b->series[m].inexact |=
				run->additive[m] && run->metric[m].pass == run->pass;
	}
	blame_current(run, ending);
	upmu_output_finish(run);
}

/* In a static link too, this comes before the program's own constructors. */
static __attribute__((constructor(101))) void start_supervisor(void)
{
	upmu_supervisor_start(rescue_run);
}
