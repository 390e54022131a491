/* SPDX-License-Identifier: MIT */
/* sysfs trees of machines that the lab cannot emulate, written to a temporary folder. */
#ifndef UPMU_TESTS_MACHINES_H
#define UPMU_TESTS_MACHINES_H

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/event.h"
#include "lib/sysfs.h"

/* A word that ends in a slash names a folder, and "FILE<CONTENT" writes a file there. */
#define PMU(name) " " UPMU_SYSFS_PMUS "/" name "/ "
#define POSSIBLE(list) " " UPMU_SYSFS_CPUS "/ possible<" list
#define MIDR(cpu, value) " " UPMU_SYSFS_CPUS "/cpu" cpu "/regs/identification/ midr_el1<" value
#define X86_FORMAT "umask<config:8-15 edge<config:18 inv<config:23 cmask<config:24-31 "
#define INTEL_FORMAT X86_FORMAT "event<config:0-7 pc<config:19 offcore_rsp<config1:0-63 "
#define X86_EVENTS "cpu-cycles<event=0x3c instructions<event=0xc0 branch-misses<event=0xc5 "
#define ARM_FORMAT "event<config:0-15 long<config1:0 rdpmc<config1:1 "
#define ARM_EVENTS "cpu_cycles<event=0x0011 inst_retired<event=0x0008 l1d_cache<event=0x0004 "

enum machine {
	NO_PMU,
	AMD,
	INTEL,
	HYBRID,
	BIG_LITTLE,
	ONE_PMU_TWO_CORES,
	APPLE,
	MACHINES
};

/* clang-format off */
static const char *const machine_files[MACHINES] = {
	[NO_PMU] = POSSIBLE("0-1") PMU("software") "type<1" PMU("power") "type<9 cpumask<0",
	[AMD] = POSSIBLE("0-15") PMU("cpu") "type<4"
		PMU("cpu/format") X86_FORMAT "event<config:0-7,32-35"
		PMU("cpu/events") "cpu-cycles<event=0x76 instructions<event=0xc0 wide<event=0x1c2 "
			"stalled-cycles-frontend<event=0xa9 stalled-cycles-backend<event=0x87,umask=0x01",
	[INTEL] = POSSIBLE("0-7") PMU("cpu") "type<4"
		PMU("cpu/format") INTEL_FORMAT "any<config:21 in_tx<config:32 in_tx_cp<config:33 "
			"ldlat<config1:0-15"
		PMU("cpu/events") X86_EVENTS "ref-cycles<event=0x00,umask=0x03 "
			"mem-loads<event=0xcd,umask=0x1,ldlat=3 asks<event=0xb7,umask=? "
			"topdown-total-slots<event=0x3c,umask=0x0,any=1 topdown-total-slots.scale<2",
	[HYBRID] = POSSIBLE("0-11") PMU("uncore_imc_0") "type<20 cpumask<0"
		PMU("cpu_atom") "type<10 cpus<8-11" PMU("cpu_core") "type<4 cpus<0-7"
		PMU("cpu_atom/format") INTEL_FORMAT
		PMU("cpu_core/format") INTEL_FORMAT "frontend<config1:0-23"
		PMU("cpu_atom/events") X86_EVENTS "topdown-retiring<event=0xc2,umask=0x0"
		PMU("cpu_core/events") X86_EVENTS "topdown-retiring<event=0x00,umask=0x80 "
			"slots<event=0x00,umask=0x4 bus-cycles<event=0x3c,umask=0x01",
	[BIG_LITTLE] = POSSIBLE("0-3") PMU("arm_spe_0") "type<12 cpumask<0-3"
		MIDR("0", "0x410fd034") MIDR("1", "0x410fd034") MIDR("3", "0x411fd073")
		PMU("armv8_cortex_a57") "type<9 cpus<2-3" PMU("armv8_cortex_a53") "type<8 cpus<0-1"
		PMU("armv8_cortex_a53/format") ARM_FORMAT PMU("armv8_cortex_a57/format") ARM_FORMAT
		PMU("armv8_cortex_a53/events") ARM_EVENTS "pc_write_retired<event=0x000c"
		PMU("armv8_cortex_a57/events") ARM_EVENTS "inst_spec<event=0x001b",
	[ONE_PMU_TWO_CORES] = POSSIBLE("0-1") MIDR("0", "0x410fd034") MIDR("1", "0x411fd073")
		PMU("armv8_pmuv3") "type<8 cpus<0-1"
		PMU("armv8_pmuv3/format") ARM_FORMAT PMU("armv8_pmuv3/events") ARM_EVENTS,
	[APPLE] = POSSIBLE("0-7") MIDR("0", "0x611f0221") MIDR("4", "0x611f0231")
		PMU("apple_icestorm_pmu") "type<7 cpus<0-3" PMU("apple_firestorm_pmu") "type<8 cpus<4-7"
		PMU("apple_icestorm_pmu/format") "event<config:0-7"
		PMU("apple_firestorm_pmu/format") "event<config:0-7"
		PMU("apple_icestorm_pmu/events") "cycles<event=0x0002 instructions<event=0x008c"
		PMU("apple_firestorm_pmu/events") "cycles<event=0x0002 instructions<event=0x008c",
};
/* clang-format on */

static char machines_folder[] = "/tmp/upmu-machines-XXXXXX";
static struct upmu_topology machines[MACHINES];

static inline void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

static inline void write_machine(const char *root, const char *files)
{
	char *words = strdup(files), *rest = words, *word;
	char folder[PATH_MAX / 2] = "", path[PATH_MAX];

	while ((word = strsep(&rest, " "))) {
		const char *name = strsep(&word, "<");
		FILE *file;

		if (name[0] == '/') {
			snprintf(folder, sizeof(folder), "%s%s", root, name);
			make_folders(folder);
		} else if (word) {
			snprintf(path, sizeof(path), "%s%s", folder, name);
			file = fopen(path, "w");
			if (!file || fprintf(file, "%s\n", word) < 0 || fclose(file))
				abort();
		}
	}
	free(words);
}

static inline int remove_entry(const char *path, const struct stat *stat, int type, struct FTW *ftw)
{
	(void)stat, (void)type, (void)ftw;
	return remove(path);
}

static inline void remove_machines(void)
{
	nftw(machines_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Fills in machines[]. The files go at exit. */
static inline void make_machines(void)
{
	static char roots[MACHINES][sizeof(machines_folder) + 16];

	if (!mkdtemp(machines_folder) || atexit(remove_machines))
		abort();
	for (int i = 0; i < MACHINES; i++) {
		snprintf(roots[i], sizeof(roots[i]), "%s/%d", machines_folder, i);
		write_machine(roots[i], machine_files[i]);
		upmu_topology_read(&machines[i], roots[i]);
	}
}

#endif
