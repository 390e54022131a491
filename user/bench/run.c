// SPDX-License-Identifier: MIT
/* A benchmark program, from its command line to its exit status. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/options.h"
#include "util/parse.h"
#include "lib/error.h"
#include "lib/macros.h"
#include "family.h"
#include "measure.h"
#include "report/csv.h"
#include "report/html.h"
#include "report/json.h"
#include "report/table.h"
#include "schedule.h"
#include "warnings.h"
#include "util/text.h"

enum {
	EXIT_USAGE = 2
};

static upmu_writer *const writers[OUTPUTS] = { [OUTPUT_JSON] = upmu_report_json,
					       [OUTPUT_CSV] = upmu_report_csv,
					       [OUTPUT_HTML] = upmu_report_html };

static void print_message(const struct upmu_run *run, const char *kind, const struct upmu_bench *b,
			  const char *message)
{
	char *line = upmu_xasprintf("%s: %s%s%s%s", basename(run->program), kind, b ? b->name : "",
				    b ? ": " : "", message);

	upmu_put_terminal(stderr, line);
	fputc('\n', stderr);
	free(line);
}

static int print_failure(const struct upmu_run *run, int status)
{
	char *message =
		upmu_xasprintf("%s%s", upmu_error(), status == EXIT_USAGE ? "; see --help" : "");

	print_message(run, "", NULL, message);
	free(message);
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

/* A benchmark may change the working folder, so this comes first. */
static int locate_outputs(struct upmu_run *run)
{
	for (int i = 0; i < OUTPUTS; i++) {
		const char *given = run->options.output[i];

		if (!given)
			continue;
		run->path[i] = upmu_outfile_locate(given);
		run->uses_stdout |= !strcmp(run->path[i], "-");
		for (int j = 0; j < i; j++) {
			if (run->path[j] && !strcmp(run->path[i], run->path[j]))
				return upmu_fail(
					EINVAL,
					"two formats would go to %s; give each its own file",
					strcmp(run->path[i], "-") ? given : "standard output");
		}
	}
	return 0;
}

/* What benchmarks print must not get into a format on standard output. */
static int schedule_quietly(struct upmu_run *run)
{
	int saved = run->uses_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1, error;

	fflush(stdout);
	if (saved >= 0)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	error = upmu_schedule_run(run);
	fflush(stdout);
	if (saved >= 0) {
		dup2(saved, STDOUT_FILENO);
		close(saved);
	}
	return error;
}

static int measure_all(struct upmu_run *run)
{
	cpu_set_t allowed = { 0 };
	int status = 0;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	if (pin_thread(run, &allowed))
		return print_failure(run, EXIT_FAILURE);
	getloadavg(run->load, ARRAY_SIZE(run->load));
	upmu_cpuinfo_describe(&run->machine, "", sched_getcpu());
	run->measure = upmu_measure_new(run);
	if (upmu_counters_plan(run))
		status = print_failure(run, EXIT_USAGE);
	else if (schedule_quietly(run))
		status = print_failure(run, EXIT_FAILURE);
	if (run->cpu >= 0)
		sched_setaffinity(0, sizeof(allowed), &allowed);
	return status;
}

static bool stopped_alike(const struct upmu_bench *a, const struct upmu_bench *b)
{
	return b->reason && a->family == b->family && a->failed == b->failed &&
	       !strcmp(a->reason, b->reason);
}

/* Says why, once for the arguments of a family that share a reason. Returns whether any failed. */
static bool report_stopped(const struct upmu_run *run)
{
	bool failed = false;

	for (size_t first = 0, end = 1; first < run->benches; first = end++) {
		const struct upmu_bench *b = &run->bench[first];
		char *message;

		if (!b->reason)
			continue;
		while (end < run->benches && stopped_alike(b, &run->bench[end]))
			end++;
		message = upmu_xasprintf(
			"%s%s: %s", b->name,
			end - first > 1 ? upmu_word(" and %zu more", end - first - 1).text : "",
			b->reason);
		print_message(run, b->failed ? "failed: " : "skipped: ", NULL, message);
		free(message);
		failed |= b->failed;
	}
	return failed;
}

static int report_all(struct upmu_run *run)
{
	int status = 0;

	upmu_warnings_collect(run);
	if (!run->uses_stdout && upmu_outfile_write("-", upmu_report_table, run))
		status = print_failure(run, EXIT_FAILURE);
	for (int i = 0; i < OUTPUTS; i++) {
		if (run->path[i] && upmu_outfile_write(run->path[i], writers[i], run))
			status = print_failure(run, EXIT_FAILURE);
	}
	for (size_t i = 0; i < run->warnings; i++)
		print_message(run, "warning: ", run->warning[i].bench, run->warning[i].message);
	return report_stopped(run) ? EXIT_FAILURE : status;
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

/* Returns an exit status, or -1 if there is measuring to do. */
static int prepare_run(struct upmu_run *run, int argc, char **argv)
{
	regex_t filter;
	int error = upmu_bench_options_parse(&run->options, argc, argv);

	if (error == OPTIONS_HELP) {
		printf("Usage: %s [OPTION]...\n\n%s", run->program, upmu_bench_help);
		return 0;
	}
	if (error || locate_outputs(run) || upmu_parse_filter(run->options.filter, &filter))
		return print_failure(run, EXIT_USAGE);
	error = upmu_families_expand(run, &filter);
	regfree(&filter);
	if (!error && run->options.list)
		return upmu_outfile_write("-", write_names, run) ?
			       print_failure(run, EXIT_FAILURE) :
			       0;
	for (int i = 0; i < OUTPUTS && !error; i++)
		error = run->options.output[i] ? upmu_outfile_check(run->options.output[i]) : 0;
	return error ? print_failure(run, EXIT_FAILURE) : -1;
}

static void free_run(struct upmu_run *run)
{
	for_each_bench(b, run) {
		for (int m = 0; m < METRICS; m++) {
			free(b->series[m].point);
			free(b->summary[m].sorted);
		}
		free(b->name);
		free(b->reason);
	}
	for (struct upmu_metric *m = run->metric; m < run->metric + run->metrics; m++) {
		free(m->key);
		free(m->event);
		free(m->filter);
		free(m->unit);
		free(m->missing);
	}
	for (size_t i = 0; i < run->warnings; i++)
		free(run->warning[i].message);
	for (int i = 0; i < OUTPUTS; i++)
		free(run->path[i]);
	free(run->warning);
	free(run->bench);
	free(run->overhead);
	free(run->measure);
	free(run->speed.point);
	free(run->gpu_name);
	free(run->evictor.memory);
	free(run->options.words);
}

int upmu_bench_main(int argc, char **argv)
{
	struct upmu_run run = { .program = argc > 0 ? argv[0] : "benchmark" };
	/* Numbers are read and written with a point, while benchmarks keep the program's locale. */
	locale_t plain = upmu_xalloc_check(newlocale(LC_ALL_MASK, "C", (locale_t)0)),
		 own = uselocale(plain);
	int status = prepare_run(&run, argc, argv);

	if (status < 0) {
		uselocale(own);
		status = measure_all(&run);
		uselocale(plain);
		if (!status)
			status = report_all(&run);
	}
	free_run(&run);
	uselocale(own);
	freelocale(plain);
	return status;
}
