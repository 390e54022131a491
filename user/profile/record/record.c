// SPDX-License-Identifier: MIT
/* Runs a command with the runtime preloaded, and shows the top of its profile. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/text.h"
#include "cli/cli.h"
#include "util/launch.h"
#include "profile/read/decode.h"
#include "lib/event.h"
#include "profile/format/store.h"
#include "record.h"
#include "profile/report/report.h"
#include "session.h"

#define RUNTIME "libupmu-profile.so.1"
#define TOP_ROWS 15

/* Beside the tool, whether that is installed or in a build folder. For the caller to free. */
static char *find_runtime(void)
{
	static const char *const folders[] = { UPMU_LIBDIR_FROM_BINDIR, "../lib" };
	char *tool = realpath("/proc/self/exe", NULL), *found = NULL;

	for (int i = 0; tool && !found && i < 2; i++) {
		char *path = upmu_xasprintf("%.*s%s/" RUNTIME, (int)(base_name(tool) - tool), tool,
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
	char *setting = upmu_xasprintf("%" PRIx64 ":%s", session->file->session, session->path);

	if (setenv(PROF_ENVIRONMENT, setting, 1))
		upmu_xalloc_check(NULL);
	free(setting);
	/* A space ends a name in LD_PRELOAD, but not in the search path. */
	if (strchr(runtime, ' ')) {
		char *folder = upmu_xasprintf("%.*s", (int)(base_name(runtime) - runtime), runtime);

		extend_variable("LD_LIBRARY_PATH", folder);
		free(folder);
		runtime = RUNTIME;
	}
	extend_variable("LD_PRELOAD", runtime);
	/* AddressSanitizer refuses to start after a preloaded library; this one replaces no malloc. */
	extend_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static int counted_events(const struct upmu *u)
{
	int count = 0;

	for (int i = 0; i < upmu_event_count(u); i++)
		count += !upmu_event_missing(u, i);
	return count;
}

/* The command inherits any lease that this takes. *u stays NULL for the clock alone. */
static int open_counters(const struct record_request *request, struct upmu **u, uint32_t *flags)
{
	struct upmu_options options = { .size = sizeof(options), .scope = UPMU_SCOPE_THREAD };
	struct upmu_events events;

	*u = NULL;
	*flags = UPMU_ALLOW_MISSING | (request->events ? 0 : UPMU_NO_SYSCALLS);
	if (request->clock_only)
		return CLI_OK;
	if (request->events && upmu_events_parse(&events, request->events) < 0)
		return cli_usage("%s", upmu_error());
	options.flags = *flags | UPMU_LEASE | (request->stop_watchdog ? UPMU_STOP_WATCHDOG : 0);
	if (upmu_open(u, request->events, &options) < 0)
		return request->events ? cli_library_failed() : CLI_OK;
	if (!request->events && counted_events(*u) < upmu_event_count(*u)) {
		upmu_close(*u);
		*u = NULL;
	}
	return CLI_OK;
}

static uint32_t capacity(uint32_t mebibytes)
{
	uint64_t size = (uint64_t)mebibytes << 20;
	struct rlimit limit;

	/* Half of the limit leaves room for the names. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur / 2 < size)
		size = prof_round(limit.rlim_cur / 2 + sizeof(struct prof_header));
	/* The whole of it is mapped, and the address space is the command's first. */
	if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur / 8 < size)
		size = prof_round(limit.rlim_cur / 8);
	return size;
}

/* Returns whether the command was executed. If not, its process has said why. */
static bool start(struct launch *launch, struct session *session, char **command,
		  const char *runtime)
{
	char failed = 0;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		ends[0] = ends[1] = -1;
	session->file->begin = prof_now();
	if (upmu_launch_fork(launch))
		cli_library_failed();
	if (!launch->pid) {
		int status;

		session->file->pid = getpid();
		set_environment(session, runtime);
		status = upmu_launch_exec(command);
		cli_library_failed();
		_exit(write(ends[1], "!", 1) == 1 ? status : CLI_FAILED);
	}
	close(ends[1]);
	while (read(ends[0], &failed, 1) < 0 && errno == EINTR)
		;
	close(ends[0]);
	return launch->pid > 0 && !failed;
}

static void show_top(const struct record_request *request)
{
	struct report_request top = { .style = { .unit = AUTO_UNIT, .top = TOP_ROWS },
				      .stream = stderr };
	char *path = (char *)request->output;
	struct profile profile;

	if (request->quiet) {
		profile_load(&profile, path);
		profile_free(&profile);
	} else if (report_files(&top, &path, 1) == CLI_OK) {
		fputs("\nSaved as ", stderr);
		upmu_put_terminal(stderr, path);
		fputs("; 'upmu report' has the rest and other views.\n", stderr);
	}
}

static int supervise(const struct record_request *request, struct session *session,
		     const char *runtime)
{
	struct launch launch;
	int status, ending;

	if (!start(&launch, session, request->command, runtime))
		return launch.pid > 0 ? upmu_launch_status(upmu_launch_wait(&launch)) : CLI_FAILED;
	status = session_publish(session);
	status = attendant_start(session) ?: status;
	ending = upmu_launch_wait(&launch);
	status = status ?: session_finish(session, ending);
	if (status == CLI_OK)
		show_top(request);
	return upmu_launch_status(ending) ?: status;
}

int record_command(const struct record_request *request)
{
	struct session session = { .choice = request->choice,
				   .capacity = capacity(request->max_size) };
	char *runtime = find_runtime();
	struct upmu *counters;
	uint32_t flags;
	int status;

	if (!runtime)
		return cli_fail("cannot find " RUNTIME " in " UPMU_LIBDIR_FROM_BINDIR
				" from the tool's folder; install upmu's libraries with it");
	status = open_counters(request, &counters, &flags);
	if (status == CLI_OK)
		status = session_create(&session, request->output, request->command, counters,
					flags);
	if (status == CLI_OK)
		status = supervise(request, &session, runtime);
	session_close(&session);
	upmu_close(counters);
	free(runtime);
	return status;
}
