// SPDX-License-Identifier: MIT
/*
 * Memory layout and the machine's mood are drawn anew for each process, so only many short
 * processes can tell them from a change. The two of a pair run back to back, in random order.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <upmu.h>

#include "bench/schema.h"
#include "util/cpuinfo.h"
#include "util/infile.h"
#include "gate.h"
#include "judge.h"
#include "read.h"
#include "run.h"
#include "lib/error.h"

/* Enough for a median that one disturbance does not move; more pairs buy more than longer runs. */
#define BRIEF "--warmup 1ms --sample-time 125us --max-time 2ms --min-turns 1"

struct pair_runner {
	struct comparison *c;
	char *users_options;
	unsigned short random[3];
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

/* Returns 0 and the wait status, or an errno value. */
static int execute(char **argv, int messages, int *status)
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
	if (!code && waitpid(pid, status, 0) < 0)
		code = errno;
	for (char **arg = argv; *arg; arg++)
		free(*arg);
	free(argv);
	return code;
}

static int explain_failure(const struct pair_runner *r, const char *program, int status,
			   int messages)
{
	struct upmu_infile said;

	upmu_infile_read(&said, upmu_word("/proc/self/fd/%d", messages).text, INT_MAX, "");
	r->c->last_words = said.data;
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

static int run_once(const struct pair_runner *r, struct compare_side *side)
{
	int results = memfd_create("results", 0), messages = memfd_create("messages", MFD_CLOEXEC);
	int status = 0, error, code = results < 0 || messages < 0 ? errno : 0;

	if (!code)
		code = execute(command_line(r->c->options, side->name, results), messages, &status);
	if (code)
		error = upmu_fail(code, "cannot run %s (%s); --run takes two benchmark programs",
				  side->name, strerror(code));
	else if (status || lseek(results, 0, SEEK_END) <= 0)
		error = explain_failure(r, side->name, status, messages);
	else
		error = compare_read(side, upmu_word("/proc/self/fd/%d", results).text);
	close(results);
	close(messages);
	return error;
}

static int run_pair(struct pair_runner *r)
{
	struct compare_side *side = r->c->side;
	int first = (int)(nrand48(r->random) >> 16 & 1), error;
	cpu_set_t allowed = { 0 };
	char *options;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	options = upmu_xasprintf(BRIEF " --cpu %d %s",
				 upmu_cpuinfo_best_cpu("", &allowed, sched_getcpu()),
				 r->users_options);
	setenv(OPTIONS_VARIABLE, options, 1);
	free(options);
	error = run_once(r, &side[first]);
	if (!error)
		error = run_once(r, &side[!first]);
	if (!error && side[OLD].runs != side[NEW].runs)
		return upmu_fail(
			EINVAL,
			"one of the programs wrote several runs at once; make it write one");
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
	struct pair_runner r = { c,
				 upmu_xstrdup(users ? users : ""),
				 { seed, seed >> 16, seed >> 32 } };
	int error = 0;

	/* With SIGCHLD ignored, as a parent may leave it, no exit status could be had. */
	signal(SIGCHLD, SIG_DFL);
	/* Google Benchmark's counterpart of BRIEF. Its own default would take minutes. */
	setenv("BENCHMARK_MIN_TIME", "0.005", 0);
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
	free(r.users_options);
	return error;
}
