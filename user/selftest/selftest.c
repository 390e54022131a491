// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "child.h"
#include "costs.h"
#include "counters.h"
#include "disturb.h"
#include "lib/macros.h"
#include "selftest.h"
#include "util/alloc.h"

#define TRIAL_SECONDS 20

static const struct {
	const char *name;
	void (*run)(struct trial *trial);
} checks[] = {
	{ "counters", check_counters }, { "idle", check_idle },
	{ "switches", check_switches }, { "migration", check_migration },
	{ "perf", check_perf_run },	{ "wrap", check_wrap },
	{ "costs", check_costs },
};

/* The trial is in shared memory. */
static void run_in_child(struct trial *trial, void (*check)(struct trial *trial))
{
	pid_t child = child_fork();
	int signal;

	if (!child) {
		check(trial);
		_exit(0);
	}
	if (child < 0) {
		trial_end(trial, TRIAL_WRONG, "no process could be started; check 'ulimit -u'");
		return;
	}
	signal = child_wait(child, upmu_monotonic_ns() + TRIAL_SECONDS * 1000000000ULL);
	if (signal == -ETIMEDOUT)
		trial_end(trial, TRIAL_WRONG, "it did not end in %d seconds", TRIAL_SECONDS);
	else if (signal)
		trial_end(trial, TRIAL_WRONG, "it was killed (%s)", strsignal(signal));
	/* So that the next trial, and whatever follows the last, finds the counters free. */
	if (trial_uses_module(trial))
		upmu_control_audit(NULL, NULL);
}

/* If a way cannot count at all, its other checks could only say so again. */
static void try_way(struct selftest *test, const struct trial *plan, struct trial *shared)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		*shared = *plan;
		shared->check = checks[i].name;
		run_in_child(shared, checks[i].run);
		*APPEND(test->trial, test->trials) = *shared;
		if (i == 0 && shared->outcome != TRIAL_RIGHT)
			return;
	}
}

/* The last of the CPUs that both sets have, other than one; UPMU_MAX_CPUS if there is none. */
static unsigned int last_cpu(const struct upmu_cpus *a, const struct upmu_cpus *b,
			     unsigned int except)
{
	for (unsigned int cpu = UPMU_MAX_CPUS; cpu--;) {
		if (cpu != except && upmu_cpus_has(a, cpu) && upmu_cpus_has(b, cpu))
			return cpu;
	}
	return UPMU_MAX_CPUS;
}

void selftest_run(struct selftest *test, const struct upmu_cpus *cpus)
{
	const struct upmu_topology *topology = upmu_topology();
	struct trial *shared = child_shared_memory(sizeof(*shared));

	*test = (struct selftest){ 0 };
	for (int type = 0; type < topology->count; type++) {
		struct trial plan = { .type = &topology->type[type],
				      .costs = { NAN, NAN, NAN, "" } };

		plan.cpu = last_cpu(&plan.type->cpus, cpus, UPMU_MAX_CPUS);
		if (plan.cpu == UPMU_MAX_CPUS || !*plan.type->name)
			continue;
		/* A move to another type of core is the harder case. */
		plan.other_cpu = last_cpu(&topology->type[(type + 1) % topology->count].cpus, cpus,
					  plan.cpu);
		if (plan.other_cpu == UPMU_MAX_CPUS)
			plan.other_cpu = last_cpu(cpus, cpus, plan.cpu);
		if (plan.other_cpu == UPMU_MAX_CPUS)
			plan.other_cpu = plan.cpu;
		for (plan.way = 0; plan.way < TRIAL_WAYS; plan.way++)
			try_way(test, &plan, shared);
	}
	munmap(shared, sizeof(*shared));
}
