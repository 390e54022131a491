// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/error.h"
#include "trial.h"

const char *const trial_way_names[TRIAL_WAYS] = { "lease", "machine-wide", "perf-mmap",
						  "perf-read" };

void trial_end(struct trial *trial, enum trial_outcome outcome, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(trial->detail, sizeof(trial->detail), format, args);
	va_end(args);
	trial->outcome = outcome;
}

void trial_refused(struct trial *trial, int err)
{
	bool forbidden = err == -EPERM || err == -EACCES || err == -EBUSY || err == -ENOENT ||
			 err == -ENOSYS || err == -EOPNOTSUPP;

	trial->error = err;
	trial_end(trial, forbidden ? TRIAL_SKIPPED : TRIAL_WRONG, "%s", upmu_error());
}

/* The descriptor stays open, and the mode ends with it. */
static int enable_while_alive(const struct upmu_request *request)
{
	int err, device = open(UPMU_DEVICE, O_RDONLY | O_CLOEXEC);

	if (device < 0)
		return upmu_fail(ENOENT, "cannot open " UPMU_DEVICE "; 'upmu doctor' says why");
	err = upmu_control_enable(request, device);
	if (err == -EINVAL)
		return upmu_fail(EOPNOTSUPP,
				 "the loaded module is older than this tool; reload it");
	return err;
}

/* Only the trial's CPUs are taken, so that the rest of the machine is not disturbed. */
static int request_counters(const struct trial *trial, const char *list)
{
	struct upmu_events events;
	struct upmu_cpus cpus = { 0 };
	const struct upmu_request request = { .events = &events,
					      .cpus = &cpus,
					      .stop_watchdog = true };
	int err = upmu_events_parse(&events, list);

	if (err)
		return err;
	upmu_cpus_add(&cpus, trial->cpu);
	upmu_cpus_add(&cpus, trial->other_cpu);
	if (trial->way == WAY_LEASE)
		return upmu_control_lease(&request, -1);
	return enable_while_alive(&request);
}

static int use_module(const struct trial *trial, const char *events, struct upmu_layout *layout)
{
	struct upmu_info info;
	int err = upmu_control_info(&info);

	if (err)
		return err;
	if (info.family == UPMU_FAMILY_NONE)
		return upmu_fail(EOPNOTSUPP, "%s", info.reason);
	if (trial->way == WAY_LEASE ? !info.lease : info.mode != UPMU_MODE_MACHINE)
		err = request_counters(trial, events);
	if (err)
		return err;
	if (!known_layout(trial->cpu, layout) || !layout->count)
		return upmu_fail(EBUSY, "the module is in use, and does not count on this CPU");
	return 0;
}

bool trial_take_counters(struct trial *trial, const char *events, struct upmu_layout *layout)
{
	int err = 0;

	if (upmu_cpu_pin(0, trial->cpu))
		err = upmu_fail(EPERM, "this process may not run on CPU %u", trial->cpu);
	else if (trial_uses_module(trial))
		err = use_module(trial, events, layout);
	else if (known_layout(trial->cpu, layout))
		err = upmu_fail(EBUSY, "perf counts nothing on a CPU that the module holds");
	if (err)
		trial_refused(trial, err);
	return !err;
}

bool trial_open(struct trial *trial, const char *events, struct upmu **u)
{
	static const enum upmu_source sources[TRIAL_WAYS] = {
		[WAY_LEASE] = UPMU_SOURCE_MODULE,
		[WAY_MACHINE] = UPMU_SOURCE_MODULE,
		[WAY_PERF_MMAP] = UPMU_SOURCE_PERF_MMAP,
		[WAY_PERF_READ] = UPMU_SOURCE_PERF_READ,
	};
	const struct upmu_options options = { .size = sizeof(options),
					      .source = sources[trial->way] };
	struct upmu_layout layout;
	char counted[128];
	int err;

	if (!trial_take_counters(trial, events, &layout))
		return false;
	if (trial_uses_module(trial)) {
		known_events_in(&layout, counted, sizeof(counted));
		events = counted;
	}
	if (*events)
		err = upmu_open(u, events, &options);
	else
		err = upmu_fail(EBUSY, "the module is in use, for events of unknown count");
	if (err)
		trial_refused(trial, err);
	return !err;
}
