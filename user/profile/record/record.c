// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/error.h"
#include "util/launch.h"
#include "profile/format/program.h"
#include "profile/format/store.h"
#include "record.h"
#include "session.h"

#define RUNTIME "libupmu-profile.so.1"

/* Beside the tool, whether that is installed or in a build folder. For the caller to free. */
static char *find_runtime(void)
{
	static const char *const folders[] = { UPMU_LIBDIR_FROM_BINDIR, "../lib" };
	char *tool = realpath("/proc/self/exe", NULL), *found = NULL;

	for (int i = 0; tool && !found && i < 2; i++) {
		char *path = upmu_xasprintf("%.*s%s/" RUNTIME, (int)(basename(tool) - tool), tool,
					    folders[i]);

		found = realpath(path, NULL);
		free(path);
	}
	free(tool);
	return found;
}

static void extend_variable(const char *name, const char *value)
{
	const char *old = getenv(name);
	char *text = old && *old ? upmu_xasprintf("%s:%s", old, value) : upmu_xstrdup(value);

	if (setenv(name, text, 1))
		upmu_xalloc_check(NULL);
	free(text);
}

static void set_environment(const struct session *session, const char *runtime)
{
	char *setting =
		upmu_xasprintf("%" PRIx64 ":%s", session->server.file->session, session->path);

	if (setenv(PROF_ENVIRONMENT, setting, 1))
		upmu_xalloc_check(NULL);
	free(setting);
	/* A space ends a name in LD_PRELOAD, but not in the search path. */
	if (strchr(runtime, ' ')) {
		char *folder = upmu_xasprintf("%.*s", (int)(basename(runtime) - runtime), runtime);

		extend_variable("LD_LIBRARY_PATH", folder);
		free(folder);
		runtime = RUNTIME;
	}
	extend_variable("LD_PRELOAD", runtime);
	/* AddressSanitizer refuses to start after a preloaded library; this one replaces no malloc. */
	extend_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static bool counts_all(const struct upmu *u)
{
	for (int i = 0; i < upmu_event_count(u); i++) {
		if (upmu_event_missing(u, i))
			return false;
	}
	return true;
}

/* The command inherits any lease that this takes. *u stays NULL for the clock alone. */
static int open_counters(const struct record_request *request, struct upmu **u, uint32_t flags)
{
	struct upmu_options options = { .size = sizeof(options), .scope = UPMU_SCOPE_THREAD };
	int err;

	options.flags = flags | UPMU_LEASE | (request->stop_watchdog ? UPMU_STOP_WATCHDOG : 0);
	err = upmu_open(u, request->events, &options);
	if (request->events)
		return err;
	if (!err && !counts_all(*u)) {
		upmu_close(*u);
		*u = NULL;
	}
	return 0;
}

/* If the exec fails, the child sends its sentence through a pipe, which an exec closes. */
static int start_command(struct launch *launch, struct session *session, char **command,
			 const char *runtime)
{
	char sentence[UPMU_ERROR_SIZE] = "";
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return upmu_fail(errno, "cannot make a pipe (%s); check 'ulimit -n'",
				 strerror(errno));
	session->server.file->begin = prof_now();
	err = upmu_launch_fork(launch);
	if (!launch->pid) {
		int status;

		session->server.file->pid = getpid();
		upmu_prof_check_program(session->server.file, *command);
		set_environment(session, runtime);
		status = upmu_launch_exec(command);
		dprintf(ends[1], "%s", upmu_error());
		_exit(status);
	}
	close(ends[1]);
	if (TEMP_FAILURE_RETRY(read(ends[0], sentence, sizeof(sentence) - 1)) > 0)
		err = upmu_fail(ENOEXEC, "%s", sentence);
	close(ends[0]);
	return err;
}

static int supervise_command(struct session *session, char **command, const char *runtime,
			     int *ending)
{
	struct launch launch = { .pid = -1 };
	int err = start_command(&launch, session, command, runtime);

	if (!err) {
		/* The command waits for answers even if its profile cannot be kept. */
		err = session_publish(session);
		err = symbol_server_start(&session->server) ?: err;
	}
	if (launch.pid > 0)
		*ending = upmu_launch_wait(&launch);
	return err ?: session_finish(session, *ending);
}

int record_command(const struct record_request *request, int *ending)
{
	struct session session = { .max_size = request->max_size,
				   .server = { .filter = request->filter, .warn = request->warn } };
	uint32_t flags = UPMU_ALLOW_MISSING | (request->events ? 0 : UPMU_NO_SYSCALLS);
	char *runtime = find_runtime();
	struct upmu *counters = NULL;
	int err = 0;

	if (!runtime)
		return upmu_fail(ENOENT,
				 "cannot find " RUNTIME " in " UPMU_LIBDIR_FROM_BINDIR
				 " from the tool's folder; install upmu's libraries with it");
	if (!request->clock_only)
		err = open_counters(request, &counters, flags);
	if (!err)
		err = session_create(&session, request->output, request->command, counters, flags);
	if (!err)
		err = supervise_command(&session, request->command, runtime, ending);
	session_close(&session);
	upmu_close(counters);
	free(runtime);
	return err;
}
