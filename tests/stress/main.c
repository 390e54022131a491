// SPDX-License-Identifier: MIT
/* Usage: stress SEED OPERATIONS SUSPEND-COMMAND, in a guest, with the module loaded and idle. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/sysfs.h"
#include "stress.h"

#define OPERATORS 2
#define SHORT_RUN 1000
#define SETTINGS_SIZE 64

struct board *board;

void fault(const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (board->faults++ < 20)
		dprintf(STDOUT_FILENO, "FAULT near operation %lu: %s\n",
			(unsigned long)board->operations, text);
}

/* Each event is there by name, and again by number for a general counter. */
static void find_known_events(void)
{
	const char *list = "cycles,instructions,rc0";
	struct upmu_info info;
	char line[64];

	if (upmu_control_info(&info) < 0)
		errx(2, "%s", upmu_error());
	board->exact =
		info.family != UPMU_FAMILY_PMUV3 ||
		upmu_sysfs_line(line, sizeof(line), UPMU_SYSFS_PMUS "/%s/events/inst_retired",
				upmu_topology()->type[0].name);
	if (info.family == UPMU_FAMILY_PMUV3)
		list = board->exact ? "cycles,instructions,r11" : "cycles,r11";
	if (upmu_events_parse(&board->known, list) < 0)
		errx(2, "%s", upmu_error());
	/* Once, for every reader. */
	upmu_tick_rate();
}

static void read_settings(char settings[SETTINGS_SIZE])
{
	char watchdog[16] = "", rdpmc[16] = "";

	upmu_sysfs_line(watchdog, sizeof(watchdog), "/proc/sys/kernel/nmi_watchdog");
	upmu_sysfs_line(rdpmc, sizeof(rdpmc), UPMU_SYSFS_PMUS "/cpu/rdpmc");
	snprintf(settings, SETTINGS_SIZE, "nmi_watchdog=%s rdpmc=%s", watchdog, rdpmc);
}

static void check_perf_counts(int cpu)
{
	int fd = open_cycles(cpu, true);
	uint64_t count = 0;

	usleep(10000);
	if (read(fd, &count, sizeof(count)) != sizeof(count) || !count)
		fault("perf does not count on CPU %d at the end", cpu);
	close(fd);
}

static void read_until_trusted(enum reader_kind kind, enum upmu_scope scope)
{
	for (int seed = 1; seed <= 10 && !board->samples[UPMU_SOURCE_MODULE][scope].trusted;
	     seed++) {
		if (!fork()) {
			random_seed(seed);
			run_reader(kind);
		}
		wait(NULL);
	}
}

/* In a short run, chance may have kept every reader from one of the modes. */
static void read_both_modes(void)
{
	struct upmu_request request = { .events = &board->known, .stop_watchdog = true };

	upmu_control_disable(false, NULL);
	if (upmu_control_enable(&request, -1) < 0)
		fault("at the end: %s", upmu_error());
	read_until_trusted(READ_MACHINE, UPMU_SCOPE_CORE);
	upmu_control_disable(false, NULL);
	read_until_trusted(READ_LEASE, UPMU_SCOPE_THREAD);
}

/* With every reader gone, all must be as it was found. */
static void check_the_end(const char *settings_before)
{
	char settings[SETTINGS_SIZE];
	struct upmu_info info;

	if (upmu_control_disable(false, NULL) < 0 || upmu_control_audit(NULL, &info) < 0)
		fault("at the end: %s", upmu_error());
	else if (info.mode != UPMU_MODE_IDLE || info.changes || info.readers)
		fault("at the end: mode %d, changes %#x, %u readers", info.mode, info.changes,
		      info.readers);
	read_settings(settings);
	if (strcmp(settings, settings_before) != 0)
		fault("%s has become %s", settings_before, settings);
	for (int cpu = 0; cpu < board->cpus; cpu++)
		check_perf_counts(cpu);
	if (syscall(SYS_delete_module, "upmu", O_NONBLOCK))
		fault("rmmod at the end: %s", strerror(errno));
}

static void print_samples(void)
{
	printf("%-20s %9s %9s\n", "samples", "trusted", "flagged");
	for (int source = 0; source < SOURCES; source++) {
		for (int scope = 0; scope < SCOPES; scope++) {
			struct tally *tally = &board->samples[source][scope];

			if (tally->trusted || tally->flagged)
				printf("%-9s per %-6s %9lu %9lu\n", upmu_source_name(source),
				       upmu_scope_name(scope), (unsigned long)tally->trusted,
				       (unsigned long)tally->flagged);
		}
	}
	printf("checked %s\n", board->exact ? "exactly" : "against the clocks");
	printf("handles: %lu opened, %lu refused, %lu signalled after disable --force\n",
	       (unsigned long)board->opened_readers, (unsigned long)board->refused_readers,
	       (unsigned long)board->signals_after_force);
}

static void run_operators(uint64_t seed, uint64_t total)
{
	int status;

	/* So that orphaned readers are waited for too. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (int i = 0; i < OPERATORS; i++) {
		if (fork())
			continue;
		random_seed(seed * OPERATORS + i);
		operate(total);
		_exit(0);
	}
	while (wait(&status) > 0) {
		if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
			fault("an operator or an orphan died: %s", strsignal(WTERMSIG(status)));
	}
}

int main(int argc, char **argv)
{
	char settings[SETTINGS_SIZE];

	if (argc != 4)
		errx(2, "usage: stress SEED OPERATIONS SUSPEND-COMMAND");
	board = share(sizeof(*board));
	board->suspend_command = argv[3];
	board->cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	if (board->cpus < 2 || board->cpus > 8)
		errx(2, "this needs 2 to 8 CPUs");
	find_known_events();
	read_settings(settings);

	run_operators(number_argument(argv[1]), number_argument(argv[2]));
	for (int cpu = 1; cpu < board->cpus; cpu++)
		set_online(cpu, true);
	if (number_argument(argv[2]) < SHORT_RUN)
		read_both_modes();
	check_the_end(settings);
	if (!board->samples[UPMU_SOURCE_MODULE][UPMU_SCOPE_CORE].trusted ||
	    !board->samples[UPMU_SOURCE_MODULE][UPMU_SCOPE_THREAD].trusted)
		fault("a mode gave no trusted sample, so nothing of it was checked");
	print_operations();
	print_samples();
	printf("seed %s: %lu faults\n", argv[1], (unsigned long)board->faults);
	return board->faults != 0;
}
