// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <linux/perf_event.h>

#include "macros.h"
#include "sysfs.h"
#include "topology.h"

#define HYGON_EBX 0x6f677948 /* "Hygo" */
/* MIDR_EL1's implementer and part number. */
#define MIDR_PART(midr) ((unsigned int)((midr) >> 12 & 0xff000) | ((midr) >> 4 & 0xfff))

/* A core with no table of its own in libpfm4 has only the names that sysfs gives it. */
static const struct {
	unsigned int part;
	const char *model;
} arm_models[] = {
	{ 0x41d03, "arm_ac53" }, { 0x41d05, "arm_ac55" }, { 0x41d07, "arm_ac57" },
	{ 0x41d08, "arm_ac72" }, { 0x41d0b, "arm_ac76" }, { 0x41d0c, "arm_n1" },
	{ 0x41d40, "arm_v1" },	 { 0x41d49, "arm_n2" },	  { 0x41d4f, "arm_v2" },
};

static struct upmu_topology machine;

static int by_first_cpu(const void *a, const void *b)
{
	const struct upmu_core_type *left = a, *right = b;

	return (int)upmu_cpus_first(&left->cpus) - (int)upmu_cpus_first(&right->cpus);
}

static void read_all_cpus(struct upmu_cpus *cpus, const char *root)
{
	char list[4096];

	if (upmu_sysfs_line(list, sizeof(list), "%s" UPMU_SYSFS_CPUS "/possible", root) &&
	    !upmu_cpus_parse(cpus, list))
		return;
	for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu-- > 0;)
		upmu_cpus_add(cpus, cpu % UPMU_MAX_CPUS);
}

/* A core PMU is called "cpu" or lists its "cpus"; other PMUs have a "cpumask" or nothing. */
static bool read_type(struct upmu_core_type *type, const char *root, const char *name)
{
	char line[4096];

	memset(type, 0, sizeof(*type));
	if (strlen(name) >= sizeof(type->name))
		return false;
	if (!strcmp(name, "cpu"))
		read_all_cpus(&type->cpus, root);
	else if (!upmu_sysfs_line(line, sizeof(line), "%s" UPMU_SYSFS_PMUS "/%s/cpus", root,
				  name) ||
		 !line[0] || upmu_cpus_parse(&type->cpus, line))
		return false;
	if (!upmu_sysfs_line(line, sizeof(line), "%s" UPMU_SYSFS_PMUS "/%s/type", root, name))
		return false;
	type->perf_type = strtoul(line, NULL, 10);
	memcpy(type->name, name, strlen(name));
	return true;
}

/* 0 if no online CPU of the type has a MIDR, and UINT_MAX if they differ. */
static unsigned int arm_part(const struct upmu_core_type *type, const char *root)
{
	unsigned int part = 0;
	char line[32];

	for (unsigned int cpu = 0; cpu < UPMU_MAX_CPUS; cpu++) {
		uint64_t midr;

		if (!upmu_cpus_has(&type->cpus, cpu) ||
		    !upmu_sysfs_line(line, sizeof(line),
				     "%s" UPMU_SYSFS_CPUS "/cpu%u/regs/identification/midr_el1",
				     root, cpu))
			continue;
		midr = strtoull(line, NULL, 16);
		if (part && part != MIDR_PART(midr))
			return UINT_MAX;
		part = MIDR_PART(midr);
	}
	return part;
}

/*
 * libpfm4 takes the first Arm core for all, so name the model wherever cores differ. They may do so
 * under one PMU, if the firmware describes only one; then no model's table is right.
 */
static void name_model(struct upmu_core_type *type, const char *root, bool alone)
{
	const char *model = "none";
	unsigned int part;

	if (!strncmp(type->name, "cpu", 3))
		return;
	part = arm_part(type, root);
	if (alone && part != UINT_MAX)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(arm_models); i++)
		if (arm_models[i].part == part)
			model = arm_models[i].model;
	snprintf(type->model, sizeof(type->model), "%s", model);
}

void upmu_topology_read(struct upmu_topology *topology, const char *root)
{
	struct upmu_core_type *type = topology->type;
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *dir;

	*topology = (struct upmu_topology){ .root = root };
	snprintf(path, sizeof(path), "%s" UPMU_SYSFS_PMUS, root);
	dir = opendir(path);
	while (dir && topology->count < UPMU_MAX_CORE_TYPES && (entry = readdir(dir)))
		if (read_type(&type[topology->count], root, entry->d_name))
			topology->count++;
	if (dir)
		closedir(dir);
	qsort(type, topology->count, sizeof(*type), by_first_cpu);
	for (int i = 0; i < topology->count; i++)
		name_model(&type[i], root, topology->count == 1);
	if (topology->count)
		return;
	topology->count = 1;
	*type = (struct upmu_core_type){ .perf_type = PERF_TYPE_RAW };
	read_all_cpus(&type->cpus, root);
}

static uint32_t read_amd_model(void)
{
#ifdef __x86_64__
	unsigned int eax, ebx, ecx, edx;

	__cpuid(0, eax, ebx, ecx, edx);
	if (ebx == signature_AMD_ebx || ebx == HYGON_EBX) {
		__cpuid(1, eax, ebx, ecx, edx);
		return ((eax >> 8 & 0xf) + (eax >> 20 & 0xff)) << 8 | (eax >> 12 & 0xf0) |
		       (eax >> 4 & 0xf);
	}
#endif
	return 0;
}

static void read_machine(void)
{
	upmu_topology_read(&machine, "");
	machine.amd_model = read_amd_model();
}

const struct upmu_topology *upmu_topology(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_machine);
	return &machine;
}

int upmu_topology_type_of(const struct upmu_topology *topology, unsigned int cpu)
{
	for (int type = 1; type < topology->count; type++)
		if (upmu_cpus_has(&topology->type[type].cpus, cpu))
			return type;
	return 0;
}
