// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/macros.h"
#include "stress.h"

#define READERS 3 /* of one operator at a time */
/* Machine-wide mode and leases refuse each other, so they take turns at being likely. */
#define SEASON 50

static struct {
	pid_t pid;
	unsigned int forces;
	enum reader_kind kind;
} readers[READERS];

static int perf_fd = -1;

static void reap(int slot, int options)
{
	int status, number;

	if (!readers[slot].pid || waitpid(readers[slot].pid, &status, options) <= 0)
		return;
	readers[slot].pid = 0;
	number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	if (!number || number == SIGKILL)
		return;
	/* One that asks for a lease gets machine-wide counters where there are some. */
	if ((readers[slot].kind == READ_MACHINE || readers[slot].kind == READ_LEASE) &&
	    board->forces.begun != readers[slot].forces && (number == SIGILL || number == SIGSEGV))
		board->signals_after_force++;
	else
		fault("a reader of kind %d died: %s", readers[slot].kind, strsignal(number));
}

static bool kill_slot(int slot)
{
	reap(slot, WNOHANG);
	if (!readers[slot].pid)
		return false;
	kill(-readers[slot].pid, SIGKILL);
	reap(slot, 0);
	return true;
}

static bool kill_reader(void)
{
	return kill_slot((int)random_below(READERS));
}

static bool kill_readers(void)
{
	bool any = false;

	for (int slot = 0; slot < READERS; slot++)
		any |= kill_slot(slot);
	return any;
}

static bool start_reader(enum reader_kind kind)
{
	int slot = (int)random_below(READERS);
	uint64_t seed = random_next();
	pid_t pid;

	/* On a busy host, readers would otherwise be killed before their first sample. */
	if (one_in(2))
		reap(slot, 0);
	kill_slot(slot);
	readers[slot].forces = board->forces.ended;
	readers[slot].kind = kind;
	pid = fork();
	if (!pid) {
		setpgid(0, 0);
		close(perf_fd);
		random_seed(seed);
		run_reader(kind);
	}
	if (pid < 0)
		return false;
	setpgid(pid, pid);
	readers[slot].pid = pid;
	return true;
}

static bool read_machine(void)
{
	return start_reader(READ_MACHINE);
}

static bool read_lease(void)
{
	return start_reader(READ_LEASE);
}

static bool read_inherited(void)
{
	return start_reader(READ_INHERITED);
}

static bool read_perf(void)
{
	return start_reader(READ_PERF);
}

/* A race may rightly refuse a request, but only in these ways, and with a cure. */
static bool accepted(const char *what, int result)
{
	if (result >= 0)
		return true;
	if ((result != -EBUSY && result != -ENOENT && result != -EINVAL && result != -EAGAIN) ||
	    !strstr(upmu_error(), "; ") || strstr(upmu_error(), "did not understand"))
		fault("%s: error %d: %s", what, result, upmu_error());
	return false;
}

static void choose_cpus(struct upmu_cpus *cpus)
{
	*cpus = (struct upmu_cpus){ { 1 + random_below((1U << board->cpus) - 1) } };
}

static bool enable(void)
{
	struct upmu_request request = { .events = &board->known, .stop_watchdog = !one_in(10) };
	struct upmu_events events;
	struct upmu_cpus cpus;

	choose_events(&events);
	choose_cpus(&cpus);
	if (one_in(4))
		request.events = &events;
	if (one_in(3))
		request.cpus = &cpus;
	return accepted("enable", upmu_control_enable(&request, -1));
}

static bool disable(void)
{
	if (one_in(2))
		kill_readers();
	return accepted("disable", upmu_control_disable(false, NULL));
}

static bool force(void)
{
	int result;

	board->forces.begun++;
	result = upmu_control_disable(true, NULL);
	board->forces.ended++;
	return accepted("disable --force", result);
}

/* Nothing here takes the PMU behind the module's back, so no audit may say so. */
static bool audit(void)
{
	struct upmu_core_info *cores;
	struct upmu_layout *layouts;
	struct upmu_cpus cpus;
	int count;

	choose_cpus(&cpus);
	if (!accepted("audit", upmu_control_audit(&cpus, NULL)))
		return false;
	count = upmu_control_cores(&cores);
	accepted("cores", count);
	for (int i = 0; i < count; i++) {
		if (cores[i].state == UPMU_STATE_DEAD &&
		    (cores[i].cause == UPMU_CAUSE_REGISTERS || cores[i].cause == UPMU_CAUSE_ACCESS))
			fault("CPU %u is dead with cause %d", cores[i].cpu, cores[i].cause);
	}
	free(cores);
	count = upmu_control_layouts(&layouts);
	free(layouts);
	return accepted("layouts", count);
}

int open_cycles(int cpu, bool pinned)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = pinned,
	};

	return (int)syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, 0);
}

/* An event of this task or of a core, mapped or not, which lasts until the next one. */
static bool use_perf(void)
{
	void *page = MAP_FAILED;

	close(perf_fd);
	perf_fd = open_cycles((int)random_below(board->cpus + 1) - 1, one_in(10));
	if (perf_fd < 0)
		return false;
	if (one_in(2))
		page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, perf_fd, 0);
	sched_yield();
	if (page != MAP_FAILED)
		munmap(page, getpagesize());
	if (one_in(2)) {
		close(perf_fd);
		perf_fd = -1;
	}
	return true;
}

static bool idle(void)
{
	return !usleep(random_below(one_in(20) ? 100000 : 10000));
}

int set_online(int cpu, bool online)
{
	char path[64];
	int fd, result;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	fd = open(path, O_WRONLY);
	result = write(fd, online ? "1" : "0", 1) == 1 ? 0 : -1;
	close(fd);
	return result;
}

/* The last CPU may stay away for a while. */
static bool hotplug(void)
{
	int cpu = 1 + (int)random_below(board->cpus - 1);

	if (set_online(cpu, false))
		return false;
	return (cpu == board->cpus - 1 && one_in(2)) || !set_online(cpu, true);
}

static bool suspend(void)
{
	int status;

	board->suspends.begun++;
	status = system(board->suspend_command); // NOLINT(cert-env33-c): the test's own command
	board->suspends.ended++;
	return !status;
}

static bool reload(void)
{
	const char *parameters = one_in(4) ? "enable=1 stop_watchdog=1" : "";
	int fd;

	kill_readers();
	if (syscall(SYS_delete_module, "upmu", O_NONBLOCK))
		return false;
	fd = open("/upmu.ko", O_RDONLY);
	/* A pinned perf event can refuse enable=1. */
	if (syscall(SYS_finit_module, fd, parameters, 0) && syscall(SYS_finit_module, fd, "", 0))
		fault("insmod: %s", strerror(errno));
	close(fd);
	return true;
}

static const struct operation {
	const char *name;
	bool (*run)(void);
	unsigned int weight[2]; /* in a season for machine-wide mode, and in one for leases */
} operations[] = {
	{ "enable", enable, { 180, 10 } },
	{ "disable", disable, { 40, 140 } },
	{ "disable --force", force, { 10, 10 } },
	{ "machine reader", read_machine, { 150, 10 } },
	{ "lease reader", read_lease, { 10, 110 } },
	{ "inherited lease", read_inherited, { 10, 60 } },
	{ "perf reader", read_perf, { 20, 20 } },
	{ "SIGKILL", kill_reader, { 80, 80 } },
	{ "audit", audit, { 100, 100 } },
	{ "perf event", use_perf, { 120, 120 } },
	{ "idle", idle, { 230, 290 } },
	{ "hotplug", hotplug, { 20, 20 } },
	{ "suspend", suspend, { 5, 5 } },
	{ "rmmod", reload, { 25, 25 } },
};

_Static_assert(ARRAY_SIZE(operations) <= MAX_OPERATIONS, "the board has no room");

static size_t choose_operation(int season)
{
	unsigned int total = 0, ticket;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(operations); i++)
		total += operations[i].weight[season];
	ticket = random_below(total);
	for (i = 0; ticket >= operations[i].weight[season]; i++)
		ticket -= operations[i].weight[season];
	return i;
}

void operate(uint64_t total)
{
	uint64_t number;

	while ((number = board->operations++) < total && !board->faults) {
		uint64_t start = upmu_monotonic_ns();
		/* However short the run, it has one of each. */
		size_t i = number < ARRAY_SIZE(operations) ?
				   ARRAY_SIZE(operations) - 1 - number :
				   choose_operation((int)(number / SEASON % 2));

		if (number && number % 1000 == 0)
			fprintf(stderr, "%lu operations\n", (unsigned long)number);
		if (getenv("STRESS_LOG"))
			fprintf(stderr, "%lu: %s\n", (unsigned long)number, operations[i].name);
		board->tried[i]++;
		board->succeeded[i] += operations[i].run();
		board->ns[i] += upmu_monotonic_ns() - start;
	}
	kill_readers();
}

void print_operations(void)
{
	unsigned long total = 0;

	printf("%-20s %9s %9s %9s\n", "operation", "tried", "succeeded", "seconds");
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		printf("%-20s %9lu %9lu %9.1f\n", operations[i].name,
		       (unsigned long)board->tried[i], (unsigned long)board->succeeded[i],
		       (double)board->ns[i] / 1e9);
		total += board->tried[i];
	}
	printf("%-20s %9lu\n", "all", total);
}
