// SPDX-License-Identifier: MIT
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli.h"
#include "fault.h"
#include "selftest/child.h"
#include "util/launch.h"
#include "request.h"

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);
	char *end;
	unsigned long uid = strtoul(name, &end, 10);

	if (user || end == name || *end || uid != (uid_t)uid)
		return user;
	return getpwuid(uid);
}

static int become(const struct passwd *user)
{
	if (initgroups(user->pw_name, user->pw_gid) ||
	    setresgid(user->pw_gid, user->pw_gid, user->pw_gid) ||
	    setresuid(user->pw_uid, user->pw_uid, user->pw_uid) ||
	    setenv("HOME", user->pw_dir, 1) || setenv("USER", user->pw_name, 1) ||
	    setenv("LOGNAME", user->pw_name, 1))
		return cli_fail("cannot become user '%s' (%s); run as root, or leave out --user",
				user->pw_name, strerror(errno));
	return CLI_OK;
}

static int export_counters(const struct state *state)
{
	char text[STATE_COUNTERS_SIZE];

	if (!state_format_counters(state, text))
		cli_fail("indexes differ between types of core, so UPMU_COUNTERS has '?' for "
			 "them; for bare reads, choose one type with -C");
	if (setenv("UPMU_COUNTERS", text, 1))
		return cli_fail("out of memory; free some and try again");
	return CLI_OK;
}

static int print_lease(const struct state *state)
{
	json_t *root = state_json(state);

	json_dumpf(root, stdout, JSON_COMPACT);
	json_decref(root);
	if (putchar('\n') == EOF || fflush(stdout))
		return cli_fail("cannot write the lease (%s); check where standard output goes",
				strerror(errno));
	return CLI_OK;
}

static int take_lease(const struct request *request, struct lease_summary *summary)
{
	struct state state;
	int status;

	if (upmu_control_lease(&request->control, -1) < 0)
		return cli_library_failed();
	status = request_read_state(&state, NULL);
	if (status != CLI_OK)
		return status;
	for (const struct state_change *change = state_changes; change->flag; change++) {
		if (state.info.changes & change->flag)
			fprintf(stderr, "upmu: while leases last, %s\n", change->made);
	}
	fault_summarise_lease(summary, &state);
	status = export_counters(&state);
	if (status == CLI_OK && request->json)
		status = print_lease(&state);
	state_free(&state);
	return status;
}

static int start_command(const struct request *request, const struct passwd *user, pid_t parent,
			 struct lease_summary *summary)
{
	const struct upmu_cpus *cpus = request->control.cpus;
	int status;

	if (cpus && upmu_cpus_pin(0, cpus))
		return cli_fail("cannot run on the CPUs of -C (%s); choose some that this "
				"process's cpuset has",
				strerror(errno));
	if (take_lease(request, summary) != CLI_OK || (user && become(user) != CLI_OK))
		return CLI_FAILED;
	/* SIGKILL cannot be forwarded. This comes last, since a change of user clears it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		return CLI_FAILED;
	status = upmu_launch_exec(request->command);
	cli_library_failed();
	return status;
}

static int run_leased(const struct request *request)
{
	const struct passwd *user = request->user ? find_user(request->user) : NULL;
	struct lease_summary *lease = child_shared_memory(sizeof(*lease));
	pid_t parent = getpid();
	struct upmu_info info;
	struct launch launch;
	int status;

	if (request->user && !user)
		return cli_fail("there is no user '%s'; choose one from 'getent passwd'",
				request->user);
	if (upmu_launch_fork(&launch))
		return cli_library_failed();
	if (!launch.pid)
		_exit(start_command(request, user, parent, lease));
	status = upmu_launch_status(upmu_launch_wait(&launch));
	/* So that whatever comes next finds the counters free. */
	if (!upmu_control_audit(NULL, &info) && lease->id && info.fault_lease == lease->id)
		fault_explain(lease, info.fault_index);
	return status;
}

static int run(int argc, char **argv)
{
	return request_run(argc, argv, TAKES_EVENTS | TAKES_CPUS | TAKES_COMMAND, run_leased);
}

/* clang-format off */
const struct cli_command cli_run = {
	.name = "run",
	.summary = "run a command with private, per-thread counters",
	.help = "Usage: upmu run [-e EVENTS] [-C CPUS] [--stop-watchdog] [--user NAME] [--json]\n"
		"                -- COMMAND [ARGUMENT]...\n\n"
		"Run COMMAND under a lease: its threads and children each read their own counts\n"
		"with a bare RDPMC or MRS, and no other process can. Needs root or CAP_PERFMON.\n"
		"UPMU_COUNTERS tells it the indexes, as 'EVENT:FILTER=INDEX/BITS' with spaces\n"
		"between. The exit status is COMMAND's.\n\n"
		HELP_EVENTS
		"  -C, --cpus LIST     count and run only on these CPUs, such as 0,2-5\n"
		HELP_WATCHDOG
		"      --user NAME     run COMMAND as this user\n"
		"      --json          first print the status as one line of JSON\n"
		HELP_HELP,
	.run = run,
};
/* clang-format on */
