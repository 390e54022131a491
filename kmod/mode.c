// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

#include "arch.h"
#include "compat.h"
#include "task.h"
#include "mode.h"
#include "tracepoint.h"
#include "watchdog.h"

enum upmu_mode upmu_mode;

static void switch_probe(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next UPMU_SWITCH_PROBE_TAIL)
{
	upmu_cpu_switch();
}

static struct upmu_probe machine_probes[] = { { "sched_switch", switch_probe }, {} };

static void set_mode(enum upmu_mode mode)
{
	cpus_read_lock();
	upmu_mode = mode;
	cpus_read_unlock();
}

static void close_hooks(enum upmu_mode mode)
{
	if (mode == UPMU_MODE_MACHINE)
		upmu_probes_detach(machine_probes);
	else
		upmu_tasks_close();
}

int upmu_mode_open(enum upmu_mode mode, struct upmu_extack *extack)
{
	int err = mode == UPMU_MODE_MACHINE ? upmu_probes_attach(machine_probes, extack) :
					      upmu_tasks_open(extack);

	if (err)
		return err;
	err = upmu_arch_open(extack);
	if (err)
		close_hooks(mode);
	else
		set_mode(mode);
	return err;
}

static int close_access(void *unused)
{
	local_irq_disable();
	upmu_cpu_set_access(false);
	local_irq_enable();
	return 0;
}

void upmu_mode_close(void)
{
	enum upmu_mode mode = upmu_mode;
	unsigned int cpu;

	cpus_read_lock();
	upmu_mode = UPMU_MODE_IDLE;
	/* An IPI could not close a CPU that ran a virtual CPU. A thread displaces that. */
	for_each_online_cpu(cpu) {
		if (READ_ONCE(upmu_cpu(cpu)->hw.access_open))
			smp_call_on_cpu(cpu, close_access, NULL, false);
	}
	cpus_read_unlock();
	close_hooks(mode);
	upmu_arch_close();
	upmu_watchdog_restore();
}
