// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arena.h"
#include "supervisor.h"
#include "util/format.h"
#include "util/infile.h"
#include "util/launch.h"

#define MOST_STATUS_BYTES (16 << 20)

/* The linker defines it: the start of the executable or library that this code is part of. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static upmu_rescue_fn *rescue_run;
static const char *why_missing;

/* The loader lists itself after the libraries that the program names, and before any plug-in. */
static int precedes_loader(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	if ((const char *)object->dlpi_phdr == (const char *)&own_header + own_header.e_phoff)
		return 1;
	return object->dlpi_addr && object->dlpi_addr == getauxval(AT_BASE) ? -1 : 0;
}

/* Sets why_missing unless the user has chosen to do without. */
static bool may_fork(void)
{
	const char *wanted = getenv(SUPERVISOR_VARIABLE);
	struct upmu_infile status;
	bool traced;

	if (wanted && !strcmp(wanted, "0"))
		return false;
	if (upmu_infile_read(&status, "/proc/self/status", MOST_STATUS_BYTES, "mount /proc")) {
		why_missing = "/proc cannot be read; mount it";
		return false;
	}
	/* A debugger would stay with the parent. */
	traced = !strstr(status.data, "\nTracerPid:\t0\n");
	if (!traced && dl_iterate_phdr(precedes_loader, NULL) <= 0)
		why_missing = "the harness was loaded late; link the program itself with it";
	else if (!traced && !strstr(status.data, "\nThreads:\t1\n"))
		why_missing =
			"a library started a thread first; name -lupmu-bench after that library";
	free(status.data);
	return !traced && !why_missing;
}

static void rescue_at_exit(void)
{
	void *root = upmu_arena_root();

	if (!root)
		return;
	fflush(NULL);
	rescue_run(root, &(struct upmu_ending){ "called exit()", false });
	_exit(EXIT_FAILURE);
}

static void rescue_after(int status, void *root, bool lost)
{
	int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	struct upmu_word how = upmu_word("exited with status %d", WEXITSTATUS(status));
	bool outside = number == SIGINT || number == SIGTERM || number == SIGHUP ||
		       number == SIGQUIT || number == SIGPIPE;

	if (number)
		how = upmu_word("was %s by signal %d (%s)", outside ? "stopped" : "killed", number,
				strsignal(number));
	if (lost)
		fprintf(stderr, "%s: the program %s, and its results are lost; raise 'ulimit -f'\n",
			program_invocation_short_name, how.text);
	else
		rescue_run(root, &(struct upmu_ending){ how.text, outside });
}

/* So that a shell stops its loop on Ctrl-C, and says "Segmentation fault". */
static void die_by_signal(int number)
{
	sigset_t only;

	/* The child's core file is the one to keep. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
}

static __attribute__((noreturn)) void supervise_child(const struct launch *launch)
{
	int status = upmu_launch_wait(launch);
	void *root;
	bool lost = upmu_arena_recover(&root);

	if (root)
		rescue_after(status, root, lost);
	if (WIFSIGNALED(status))
		die_by_signal(WTERMSIG(status));
	else if (root)
		_exit(EXIT_FAILURE);
	_exit(upmu_launch_status(status));
}

void upmu_supervisor_start(upmu_rescue_fn *rescue)
{
	int saved_errno = errno;
	pid_t parent = getpid();
	struct launch launch;

	rescue_run = rescue;
	if (!may_fork()) {
		atexit(rescue_at_exit);
	} else if (upmu_arena_share() || upmu_launch_fork(&launch)) {
		why_missing = "it could not be started; check 'ulimit -u' and free memory";
		atexit(rescue_at_exit);
	} else if (launch.pid) {
		supervise_child(&launch);
	} else {
		upmu_arena_inherit();
		/* SIGKILL cannot be passed on. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != parent)
			raise(SIGKILL);
	}
	errno = saved_errno;
}

const char *upmu_supervisor_missing(void)
{
	return why_missing;
}
