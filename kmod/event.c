// SPDX-License-Identifier: GPL-2.0
#include "arch.h"
#include "event.h"

struct perf_event *upmu_event_create(struct perf_event_attr *attr, unsigned int cpu,
				     perf_overflow_handler_t mark)
{
	attr->size = sizeof(*attr);
	attr->disabled = 1;
	upmu_arch_event_attr(attr);
	return perf_event_create_kernel_counter(attr, cpu, NULL, mark, NULL);
}

struct pmu *upmu_event_driver(unsigned int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE };
	struct perf_event *event = upmu_event_create(&attr, cpu, NULL);
	struct pmu *driver;

	if (IS_ERR(event))
		return ERR_CAST(event);
	/* Core PMU drivers are never unregistered. */
	driver = event->pmu;
	perf_event_release_kernel(event);
	return driver;
}

int upmu_refuse_no_driver(struct upmu_extack *extack, unsigned int cpu, int err)
{
	if (err == -ENOMEM)
		return upmu_refuse_memory(extack);
	if (err == -EBUSY || err == -EOPNOTSUPP)
		return upmu_refuse(
			extack, EBUSY,
			"another driver or a virtual machine has reserved the PMU of CPU %u; stop that first",
			cpu);
	return upmu_refuse(
		extack, ENODEV,
		"the kernel has no PMU driver for CPU %u (error %d); add the PMU to the device tree or ACPI tables, or have the hypervisor expose it",
		cpu, -err);
}

int upmu_event_resolve(const struct pmu *driver, unsigned int cpu,
		       const struct upmu_event_spec *event, u64 *code, const char **problem)
{
	struct perf_event_attr attr = {
		.type = event->type == PERF_TYPE_RAW ? driver->type : event->type,
		.config = event->config,
	};
	struct perf_event *probe = upmu_event_create(&attr, cpu, NULL);

	*problem = NULL;
	if (IS_ERR(probe))
		return PTR_ERR(probe);
	*problem = upmu_arch_event_code(probe, code);
	perf_event_release_kernel(probe);
	return *problem ? -EOPNOTSUPP : 0;
}
