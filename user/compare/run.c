// SPDX-License-Identifier: MIT
/*
 * Memory layout and the machine's mood are drawn anew for each process, so only many short
 * processes can tell them from a change. The two of a pair run back to back, in random order.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <upmu.h>

#include "bench/schema.h"
#include "util/cpuinfo.h"
#include "util/infile.h"
#include "util/text.h"
#include "gate.h"
#include "judge.h"
#include "load.h"
#include "read.h"
#include "run.h"
#include "lib/error.h"

/* Enough for a median that one disturbance does not move; more pairs buy more than longer runs. */
#define SAMPLING "--warmup 1ms --sample-time 125us --min-turns 1"
#define BRIEF "2ms"
/* The harness's own default, whose long loops meet a rare cost. */
#define THOROUGH "30ms"

/* Of a program's standard error. */
#define MOST_SAID 65536
#define MOST_LINES 20

struct pair_runner {
	struct comparison *c;
	char *users_options;
	unsigned short random[3];
	bool surveyed; /* the first pair, which is thorough, is over */
	struct upmu_map lines[SIDES]; /* the kinds that have been passed on */
};

/* Both options are Google Benchmark's, and the harness knows them too. */
static char **command_line(const struct compare_options *o, const char *program, int results)
{
	bool here = !strchr(program, '/') && !access(program, X_OK);
	char **argv = NULL;
	size_t count = 0;

	*APPEND(argv, count) = upmu_xasprintf("%s%s", here ? "./" : "", program);
	if (o->pattern)
		*APPEND(argv, count) = upmu_xasprintf("--benchmark_filter=%s", o->pattern);
	if (o->events)
		*APPEND(argv, count) = upmu_xasprintf("--events=%s", o->events);
	for (char **arg = o->args; *arg; arg++)
		*APPEND(argv, count) = upmu_xstrdup(*arg);
	*APPEND(argv, count) = upmu_xasprintf("--benchmark_out=/proc/self/fd/%d", results);
	*APPEND(argv, count) = NULL;
	return argv;
}

static double timeval_ns(struct timeval time)
{
	return 1e9 * (double)time.tv_sec + 1e3 * (double)time.tv_usec;
}

/* Waits for the end, and leaves a zombie: only that still has its first thread's times apart. */
static void observe_process(pid_t pid, struct compare_process *process)
{
	struct upmu_infile schedstat;
	struct rusage usage;
	siginfo_t info;
	char *rest;

	/* The C library's waitid() lacks the last argument. */
	if (syscall(SYS_waitid, P_PID, pid, &info, WEXITED | WNOWAIT, &usage) ||
	    upmu_infile_read(&schedstat, upmu_word("/proc/%d/schedstat", pid).text, 4096, ""))
		return;
	process->main = strtod(schedstat.data, &rest);
	process->queued = strtod(rest, NULL);
	process->others = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime) - process->main;
	free(schedstat.data);
}

/* Returns 0 and the wait status, or a negative errno value. */
static int execute_program(char **argv, int messages, int *status, struct compare_process *process)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;
	int code;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	code = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!code)
		observe_process(pid, process);
	if (!code && waitpid(pid, status, 0) < 0)
		code = errno;
	for (char **arg = argv; *arg; arg++)
		free(*arg);
	free(argv);
	return -code;
}

/* The last of it, which is where a program says why it failed. The caller frees it. */
static char *read_said(int messages)
{
	char *said = upmu_xcalloc(MOST_SAID + 1, 1);
	off_t size = lseek(messages, 0, SEEK_END);

	if (pread(messages, said, MOST_SAID, size > MOST_SAID ? size - MOST_SAID : 0) < 0)
		*said = '\0';
	return said;
}

/* Whether the line ends in a warning that the results hold too, after the names that go before. */
static bool is_in_results(const char *line, const struct upmu_map *warnings)
{
	while ((line = strstr(line, ": "))) {
		line += 2;
		if (upmu_map_get(warnings, line, strlen(line)) != UPMU_MAP_NONE)
			return true;
	}
	return false;
}

/* Every process says much the same, so lines that differ only in their digits are one note. */
static void note_line(struct compare_side *side, struct upmu_map *kinds, const char *line)
{
	char *kind = upmu_xasprintf("stderr %s", line), *end = kind;

	for (const char *c = kind; *c; c++) {
		if (!isdigit((unsigned char)*c))
			*end++ = *c;
	}
	*end = '\0';
	if (kinds->count < MOST_LINES)
		*upmu_map_at_text(kinds, kind) = 0;
	if (upmu_map_get(kinds, kind, strlen(kind)) == UPMU_MAP_NONE)
		compare_note_add(side, "stderr", NULL,
				 upmu_xstrdup("standard error has more; run it alone to see all"));
	else
		compare_note_add(side, kind, NULL, upmu_xasprintf("standard error has: %s", line));
	free(kind);
}

static void note_said(struct pair_runner *r, int s, char *said, const json_t *root)
{
	struct upmu_map warnings = { 0 };
	const json_t *warning;
	char *rest;
	size_t i;

	json_array_foreach(json_object_get(root, "warnings"), i, warning) {
		if (upmu_json_string(warning, "message"))
			*upmu_map_at_text(&warnings, upmu_json_string(warning, "message")) = 0;
	}
	for (char *line = strtok_r(said, "\r\n", &rest); line;
	     line = strtok_r(NULL, "\r\n", &rest)) {
		if (!is_in_results(line, &warnings))
			note_line(&r->c->side[s], &r->lines[s], line);
	}
	upmu_map_free(&warnings);
}

static int explain_failure(const char *program, int status)
{
	if (WIFSIGNALED(status))
		return upmu_fail(ECHILD, "%s was killed by signal %d (%s); run it alone to see why",
				 program, WTERMSIG(status), strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		return upmu_fail(ECHILD, "%s exited with status %d; run it alone to see why",
				 program, WEXITSTATUS(status));
	return upmu_fail(
		ENODATA,
		"%s wrote no results; give a program built with upmu's harness or Google Benchmark",
		program);
}

static int take_results(struct pair_runner *r, int s, int results, char *said,
			const struct compare_process *process)
{
	struct compare_side *side = &r->c->side[s];
	json_t *documents = compare_load(upmu_word("/proc/self/fd/%d", results).text, side->name);
	int err = -EINVAL;

	if (documents) {
		note_said(r, s, said, json_array_get(documents, 0));
		err = compare_read(side, documents, process);
	}
	json_decref(documents);
	return err;
}

static int run_once(struct pair_runner *r, int s)
{
	int results = memfd_create("results", 0), messages = memfd_create("messages", MFD_CLOEXEC);
	int status = 0, err = results < 0 || messages < 0 ? -errno : 0;
	const char *program = r->c->side[s].name;
	struct compare_process process = { 0 };
	char *said;

	if (!err)
		err = execute_program(command_line(r->c->options, program, results), messages,
				      &status, &process);
	said = read_said(messages);
	if (err) {
		upmu_fail(-err, "cannot run %s (%s); --run takes two benchmark programs", program,
			  strerror(-err));
	} else if (status || lseek(results, 0, SEEK_END) <= 0) {
		r->c->last_words = upmu_xstrdup(said);
		err = explain_failure(program, status);
	} else {
		err = take_results(r, s, results, said, &process);
	}
	free(said);
	close(results);
	close(messages);
	return err;
}

/* Returns whether the pair just run calls for other options. */
static bool adapt_options(struct pair_runner *r)
{
	struct comparison *c = r->c;
	const struct compare_side *old = &c->side[OLD], *new = &c->side[NEW];
	bool changed = false;

	/* On one CPU, threads would take turns, and the wall time would not be the program's. */
	if (!c->unpinned && (old->threads_pinned || new->threads_pinned))
		c->unpinned = changed = true;
	if (!r->surveyed) {
		r->surveyed = true;
		c->thorough = old->rare_cost || new->rare_cost;
		/* Only the harness takes these options, and only it names a reset mode. */
		if (!c->thorough && (old->reset || new->reset))
			changed = true;
	}
	return changed;
}

static int run_pair(struct pair_runner *r)
{
	struct compare_side *side = r->c->side;
	int first = (int)(nrand48(r->random) >> 16 & 1), error;
	struct upmu_word cpu = upmu_word("none");
	cpu_set_t allowed = { 0 };
	char *options;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	if (!r->c->unpinned)
		cpu = upmu_word("%d", upmu_cpuinfo_best_cpu("", &allowed, sched_getcpu()));
	options = upmu_xasprintf(SAMPLING " --max-time %s --cpu %s %s",
				 r->surveyed && !r->c->thorough ? BRIEF : THOROUGH, cpu.text,
				 r->users_options);
	setenv(OPTIONS_VARIABLE, options, 1);
	free(options);
	error = run_once(r, first);
	if (!error)
		error = run_once(r, !first);
	if (!error && side[OLD].runs != side[NEW].runs)
		return upmu_fail(
			EINVAL,
			"one of the programs wrote several runs at once; make it write one");
	if (!error && adapt_options(r)) {
		compare_side_free(&side[OLD]);
		compare_side_free(&side[NEW]);
	}
	return error;
}

static size_t next_look(size_t pairs, const struct compare_options *o)
{
	return pairs + pairs / 2 < o->max_pairs ? pairs + pairs / 2 : o->max_pairs;
}

int compare_run(struct comparison *c, void (*progress)(size_t pair, size_t pairs))
{
	const struct compare_options *o = c->options;
	const char *users = getenv(OPTIONS_VARIABLE);
	uint64_t seed = upmu_monotonic_ns();
	struct pair_runner r = { .c = c,
				 .users_options = upmu_xstrdup(users ? users : ""),
				 .random = { seed, seed >> 16, seed >> 32 } };
	int error = 0;

	/* With SIGCHLD ignored, as a parent may leave it, no exit status could be had. */
	signal(SIGCHLD, SIG_DFL);
	/* Google Benchmark's counterpart of BRIEF. Its own default would take minutes. */
	setenv("BENCHMARK_MIN_TIME", "0.005", 0);
	/* Its table for people starts with lines on standard error that the results hold too. */
	setenv("BENCHMARK_FORMAT", "json", 0);
	c->looks = 1;
	for (size_t pairs = o->min_pairs; pairs < o->max_pairs; pairs = next_look(pairs, o))
		c->looks++;
	for (size_t pairs = o->min_pairs;; pairs = next_look(pairs, o)) {
		while (!error && c->side[OLD].runs < pairs) {
			progress(c->side[OLD].runs + 1, pairs);
			error = run_pair(&r);
		}
		if (!error)
			compare_judge(c);
		if (error || pairs == o->max_pairs || !compare_undecided(c))
			break;
	}
	/* The user's own --cpu has the last word. */
	c->unpinned &= !c->side[OLD].threads_pinned && !c->side[NEW].threads_pinned;
	upmu_map_free(&r.lines[OLD]);
	upmu_map_free(&r.lines[NEW]);
	free(r.users_options);
	return error;
}
