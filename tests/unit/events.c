// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <pthread.h>

#include <linux/perf_event.h>
#include <perfmon/pfmlib.h>

#include "../fuzz/properties.h"
#include "lib/event/names.h"
#include "lib/macros.h"
#include "machines.h"

/* "NAME:FILTER", then for each core type "-", or a letter for the type and "CONFIG[+CONFIG1]". */
static const char *describe(enum machine machine, const char *spelling, char *text)
{
	struct upmu_events events;
	const struct upmu_event *event = events.event;
	int used;

	if (upmu_events_parse_on(&machines[machine], &events, spelling))
		return upmu_error();
	used = sprintf(text, "%s:%s", event->name, upmu_filter_name(event->filter));
	for (const struct upmu_encoding *on = event->on; on < event->on + machines[machine].count;
	     on++) {
		used += sprintf(text + used, on->known ? " %c%llx" : " -", "hs?cr"[on->type],
				(unsigned long long)on -> config);
		if (on->config1)
			used += sprintf(text + used, "+%llx", (unsigned long long)on->config1);
	}
	return text;
}

/* spellings has "|" between them. */
static void expect(enum machine machine, const char *spellings, const char *expected)
{
	char *copy = strdup(spellings), *rest = copy, text[512];

	for (const char *spelling; (spelling = strsep(&rest, "|"));) {
		if (strcmp(describe(machine, spelling, text), expected) != 0)
			fail_msg("%s: got '%s', expected '%s'", spelling,
				 describe(machine, spelling, text), expected);
		assert_null(check_event_list(&machines[machine], spelling));
	}
	free(copy);
}

static void refused(enum machine machine, const char *list, const char *words)
{
	struct upmu_events events;

	assert_true(upmu_events_parse_on(&machines[machine], &events, list) < 0);
	if (!strstr(upmu_error(), words))
		fail_msg("%s: no '%s' in: %s", list, words, upmu_error());
	assert_null(check_event_list(&machines[machine], list));
}

static void common_names_do_not_start_libpfm4(void **state)
{
	pfm_pmu_info_t info = { .size = sizeof(info) };
	struct upmu_events events;

	(void)state;
	assert_int_equal(
		upmu_events_parse_on(
			&machines[INTEL], &events,
			"cycles, HW_INSTRUCTIONS ,cpu/event=0xc2,umask=1/k,L1-dcache-loads,r01c2,mem-loads,cs,ticks"),
		0);
	assert_int_equal(events.count, 8);
	assert_int_equal(events.event[6].kind, UPMU_EVENT_SOFTWARE);
	assert_int_equal(events.event[7].kind, UPMU_EVENT_TICKS);
	assert_int_equal(pfm_get_pmu_info(PFM_PMU_PERF_EVENT, &info), PFM_ERR_NOINIT);
}

static void *parse_unknown_names(void *failures)
{
	struct upmu_events events;

	for (int i = 0; i < 20; i++)
		*(int *)failures += upmu_events_parse(&events, "cycles,instructons") != -EINVAL ||
				    !strstr(upmu_error(), "did you mean 'instructions'");
	return NULL;
}

static void threads_may_race_to_start_libpfm4(void **state)
{
	pthread_t threads[4];
	int failures[4] = { 0 };

	(void)state;
	for (int i = 0; i < 4; i++)
		assert_int_equal(
			pthread_create(&threads[i], NULL, parse_unknown_names, &failures[i]), 0);
	for (int i = 0; i < 4; i++) {
		pthread_join(threads[i], NULL);
		assert_int_equal(failures[i], 0);
	}
}

static void generic(const char *constant, const char *spellings, const char *name, int config)
{
	bool hardware = constant[0] == 'H';
	char all[256], expected[64];

	sprintf(all, "%s|PERF_COUNT_%s|perf::PERF_COUNT_%s|%s|%s|%s", constant, constant, constant,
		constant + 3, name, spellings);
	sprintf(expected, hardware ? "%s:u h%x" : "%s: s%x", name, config);
	expect(NO_PMU, all, expected);
}

#define GENERIC(id, name, spellings) generic(#id, spellings, name, PERF_COUNT_##id)

static void the_generic_counters_have_every_spelling(void **state)
{
	(void)state;
	GENERIC(HW_CPU_CYCLES, "cycles", "cpu-cycles|CPU Cycles|\tCycles |hw_cpu_cycles");
	GENERIC(HW_INSTRUCTIONS, "instructions", "cpu/instructions/");
	GENERIC(HW_CACHE_REFERENCES, "cache-references", "cache references");
	GENERIC(HW_CACHE_MISSES, "cache-misses", "CacheMisses");
	GENERIC(HW_BRANCH_INSTRUCTIONS, "branches", "branch-instructions");
	GENERIC(HW_BRANCH_MISSES, "branch-misses", "Branch  Misses");
	GENERIC(HW_BUS_CYCLES, "bus-cycles", "bus cycles");
	GENERIC(HW_STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "front-end stalls");
	GENERIC(HW_STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend");
	GENERIC(HW_REF_CPU_CYCLES, "ref-cycles", "reference cycles");
	GENERIC(SW_CPU_CLOCK, "cpu-clock", "CPU clock");
	GENERIC(SW_TASK_CLOCK, "task-clock", "task clock");
	GENERIC(SW_PAGE_FAULTS, "page-faults", "faults");
	GENERIC(SW_PAGE_FAULTS_MIN, "minor-faults", "minor faults");
	GENERIC(SW_PAGE_FAULTS_MAJ, "major-faults", "major faults");
	GENERIC(SW_CONTEXT_SWITCHES, "context-switches", "cs");
	GENERIC(SW_CPU_MIGRATIONS, "cpu-migrations", "migrations");
	GENERIC(SW_EMULATION_FAULTS, "emulation-faults", "emulation faults");
	GENERIC(SW_ALIGNMENT_FAULTS, "alignment-faults", "alignment faults");
	refused(NO_PMU, "SW_CPU_CYCLES", "no event");
}

static void cache_events_are_spelled_as_in_perf(void **state)
{
	(void)state;
	expect(NO_PMU,
	       "L1-dcache-load-misses|l1d-misses|l1-d-read-miss|L1 dcache load misses|"
	       "L1_DCACHE_LOAD_MISSES|PERF_COUNT_HW_CACHE_L1D:READ:MISS|HW_CACHE_L1D:MISS:READ",
	       "L1-dcache-load-misses:u c10000");
	expect(NO_PMU, "LLC-stores|llc-write-refs|HW_CACHE_LL:OP_WRITE", "LLC-stores:u c102");
	expect(NO_PMU, "dTLB-prefetches", "dTLB-prefetches:u c203");
	expect(NO_PMU, "iTLB-load-misses:k", "iTLB-load-misses:k c10004");
	expect(NO_PMU, "branch-load-misses|bpu-misses", "branch-load-misses:u c10005");
	expect(NO_PMU, "node-loads", "node-loads:u c6");
	refused(NO_PMU, "iTLB-stores", "no event");
	refused(NO_PMU, "branch", "did you mean 'branches'");
}

static void filters_default_to_user_mode(void **state)
{
	(void)state;
	expect(AMD, "cycles|cycles:u|cycles:k=0|cycles : U|cpu/cycles/u", "cycles:u h0");
	expect(AMD, "cycles:k|cpu/cycles/k|cpu/cycles/:k", "cycles:k h0");
	expect(AMD, "cycles:uk|cycles:ku|cycles:u:k|cycles:k=1:u=1|cpu/cycles/uk", "cycles:uk h0");
	refused(AMD, "cycles:pp", "':pp' after cycles is not a filter");
	refused(AMD, "cycles:", "not a filter");
	refused(AMD, "cycles:u=0", "no mode");
	refused(AMD, "faults:u", "takes no filter");
	refused(AMD, "ticks:k", "takes no filter");
	refused(AMD, "cpu/cs/", "not a hardware event");
}

static void raw_events_follow_the_format_folder(void **state)
{
	(void)state;
	expect(INTEL,
	       "r01c2|R1C2|r0x1c2|r5301c2|cpu/event=0xc2,umask=1/|CPU/ Event = 194 , UMASK=0X01 /|"
	       "cpu/config=0x1c2/|cpu/r1c2/|cpu/event=0xc2,umask=1,name=uops/",
	       "r01c2:u r1c2");
	expect(INTEL, "cpu/event=0xe,umask=1,inv,edge=1,cmask=2/", "r284010e:u r284010e");
	expect(INTEL, "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/",
	       "cpu/config=0x1b7,config1=0x10001/:u r1b7+10001");
	expect(INTEL, "rcb", "r00cb:u rcb");
	expect(INTEL, "racac|r0acac|cpu/event=0xac,umask=0xac/", "racac:u racac");
	expect(INTEL, "rfca", "r0fca:u rfca");
	expect(NO_PMU, "cpu/event=0xc0/", "r00c0:u rc0");
	refused(INTEL, "read", "no event");
	refused(INTEL, "cpu/event=0x1c2/", "does not fit in that field's 8 bits");
	refused(INTEL, "cpu/event=-1/", "for a value");
	refused(INTEL, "cpu/config=0x10000000000000000/", "for a value");
	refused(INTEL, "cpu/event=1,period=5/", "'period' is not a term");
	refused(INTEL, "r100000000c0", "does not have");
	refused(INTEL, "cpu/event=1", "PMU/TERMS/");
	refused(INTEL, "cpu//", "PMU/TERMS/");
	refused(HYBRID, "uncore_imc_0/event=1/", "use cpu or cpu_core or cpu_atom");
}

static void amd_event_numbers_have_twelve_bits(void **state)
{
	(void)state;
	expect(AMD, "cpu/event=0x1c2/|r1000000c2", "r1000000c2:u r1000000c2");
	expect(AMD, "cpu/event=0x28f,umask=3/", "r20000038f:u r20000038f");
	expect(AMD, "wide", "wide:u r1000000c2");
	refused(AMD, "cpu/event=0x1000/", "12 bits");
}

static void later_zens_lack_the_stalls_that_old_kernels_name(void **state)
{
	(void)state;
	machines[AMD].amd_model = 0x1921;
	expect(AMD, "stalled-cycles-backend", "stalled-cycles-backend:u h8");
	machines[AMD].amd_model = 0x1a44;
	expect(AMD, "stalled-cycles-backend", "stalled-cycles-backend:u -");
	expect(AMD, "r287", "r0287:u -");
	expect(AMD, "stalled-cycles-frontend", "stalled-cycles-frontend:u h7");
	machines[AMD].amd_model = 0x1802;
	expect(AMD, "rd1", "r00d1:u -");
	machines[AMD].amd_model = 0;
}

static void sysfs_events_are_found(void **state)
{
	(void)state;
	expect(INTEL, "mem-loads|MEM_LOADS|mem loads|cpu/mem-loads/", "mem-loads:u r1cd+3");
	expect(INTEL, "cpu/mem-loads,ldlat=30/", "cpu/config=0x1cd,config1=0x1e/:u r1cd+1e");
	expect(INTEL, "topdown-total-slots", "topdown-total-slots:u r20003c");
	expect(INTEL, "cpu/asks,umask=2/", "r02b7:u r2b7");
	refused(INTEL, "asks", "no event");
	refused(INTEL, "topdown-total-slots.scale", "no event");
}

static void expect_types(enum machine machine, const char *expected)
{
	const struct upmu_core_type *type = machines[machine].type;
	char text[512], cpus[32];
	int used = 0;

	for (; type < machines[machine].type + machines[machine].count; type++)
		used += sprintf(text + used, "[%s %u %s %s]", type->name, type->perf_type,
				upmu_cpus_format(&type->cpus, cpus, sizeof(cpus)), type->model);
	assert_string_equal(text, expected);
}

static void core_types_come_from_sysfs(void **state)
{
	(void)state;
	expect_types(NO_PMU, "[ 4 0-1 ]");
	expect_types(AMD, "[cpu 4 0-15 ]");
	expect_types(HYBRID, "[cpu_core 4 0-7 ][cpu_atom 10 8-11 ]");
	expect_types(BIG_LITTLE,
		     "[armv8_cortex_a53 8 0-1 arm_ac53][armv8_cortex_a57 9 2-3 arm_ac57]");
	expect_types(ONE_PMU_TWO_CORES, "[armv8_pmuv3 8 0-1 none]");
	expect_types(APPLE, "[apple_icestorm_pmu 7 0-3 none][apple_firestorm_pmu 8 4-7 none]");
}

static void each_core_type_has_its_own_encoding(void **state)
{
	(void)state;
	expect(HYBRID, "cycles|cpu/cycles/", "cycles:u h0 h0");
	expect(HYBRID, "topdown-retiring", "topdown-retiring:u r8000 rc2");
	expect(HYBRID, "slots", "slots:u r400 -");
	expect(HYBRID, "cpu/event=0xc4/|rc4", "r00c4:u rc4 rc4");
	expect(HYBRID, "cpu_atom/event=0xc4/", "cpu_atom/r00c4/:u - rc4");
	expect(HYBRID, "CPU_CORE/cpu-cycles/k", "cpu_core/cycles/:k h0 -");
	expect(HYBRID, "cpu/event=0xc6,Frontend=0x11/", "cpu/event=0xc6,frontend=0x11/:u rc6+11 -");
	refused(HYBRID, "cpu_atom/slots/", "no event 'slots'");
	expect(APPLE, "r8d|cpu/event=0x8d/", "r008d:u r8d r8d");
	refused(APPLE, "r18d", "does not have");
}

static void parses_to_itself(const struct upmu_name *name, void *count)
{
	char text[512];

	assert_non_null(strstr(describe(APPLE, name->name, text), ":u r"));
	assert_memory_equal(text, name->name, strlen(name->name));
	++*(int *)count;
}

static void apple_cores_have_names_of_their_own(void **state)
{
	int count = 0;

	(void)state;
	expect(APPLE, "inst_branch|Inst Branch|cpu/INST_BRANCH/", "INST_BRANCH:u r8d r8d");
	expect(APPLE, "l1d-cache-miss-ld:uk", "L1D_CACHE_MISS_LD:uk ra3 ra3");
	expect(APPLE, "apple_firestorm_pmu/retire_uop/", "apple_firestorm_pmu/RETIRE_UOP/:u - r1");
	expect(APPLE, "cycles", "cycles:u h0 h0");
	expect(APPLE, "branches", "branches:u r8d r8d");
	expect(APPLE, "apple_icestorm_pmu/branch-misses/",
	       "apple_icestorm_pmu/branch-misses/:u rcb -");
	expect(APPLE, "minor-faults", "minor-faults: s5 s5");
	refused(APPLE, "inst_brench", "did you mean 'INST_BRANCH'");
	refused(BIG_LITTLE, "INST_BRANCH", "no event");
	upmu_apple_each(&machines[APPLE], parses_to_itself, &count);
	assert_int_equal(count, 59);
}

static void arm_cores_lack_what_sysfs_does_not_show(void **state)
{
	(void)state;
	expect(BIG_LITTLE, "INST_RETIRED", "inst_retired:u r8 r8");
	expect(BIG_LITTLE, "L1D_CACHE", "l1d_cache:u r4 r4");
	expect(BIG_LITTLE, "inst_spec", "inst_spec:u - r1b");
	expect(BIG_LITTLE, "r1b|cpu/event=0x1b/", "r001b:u - r1b");
	expect(BIG_LITTLE, "r4005", "r4005:u - -");
	expect(BIG_LITTLE, "rc0", "r00c0:u rc0 rc0");
	expect(BIG_LITTLE, "armv8_cortex_a57/r8/", "armv8_cortex_a57/r0008/:u - r8");
}

/* The raw code, or -1. */
static long made_raw(enum machine machine, int type, const char *name)
{
	struct upmu_events events;
	struct upmu_encoding *on = &events.event[0].on[type];

	assert_int_equal(upmu_events_parse_on(&machines[machine], &events, name), 0);
	if (!upmu_sysfs_make_raw(&machines[machine], type, on))
		return -1;
	assert_int_equal(on->type, PERF_TYPE_RAW);
	return (long)on->config;
}

static void generic_events_have_each_types_raw_code(void **state)
{
	(void)state;
	assert_int_equal(made_raw(BIG_LITTLE, 1, "cycles"), 0x11);
	assert_int_equal(made_raw(APPLE, 0, "instructions"), 0x8c);
	assert_int_equal(made_raw(BIG_LITTLE, 0, "branches"), 0x0c);
	assert_int_equal(made_raw(BIG_LITTLE, 1, "branches"), -1);
	assert_int_equal(made_raw(BIG_LITTLE, 0, "L1-dcache-loads"), 0x04);
	/* On a Cortex-A57 perf means another event by it. */
	assert_int_equal(made_raw(BIG_LITTLE, 1, "L1-dcache-loads"), -1);
}

static void bad_lists_get_one_sentence(void **state)
{
	char list[1024] = "cs";

	(void)state;
	refused(AMD, "", "empty");
	refused(AMD, "cycles,", "empty");
	refused(AMD, "cycles, ,cs", "empty");
	refused(AMD, "cycles\033[2J", "0x1b");
	refused(AMD, "branch\xe2\x80\x91misses", "0xe2");
	refused(AMD, "cylces", "did you mean 'cycles'");
	refused(AMD, "PERF_COUNT_HW_INSTRUCTION", "did you mean 'instructions'");
	refused(AMD, "migration", "did you mean 'cpu-migrations'");
	refused(AMD, "L1-dcache-lod-misses", "did you mean 'L1-dcache-load-misses'");
	refused(HYBRID, "topdown", "did you mean 'topdown-retiring'");
	refused(AMD, "zzzzzz", "machine; 'upmu list'");
	for (int i = 1; i < UPMU_MAX_EVENTS; i++)
		strcat(list, ",cs");
	expect(AMD, list, "context-switches: s3");
	refused(AMD, strcat(list, ",cs"), "more than 32");
	memset(list, 'x', sizeof(list) - 1);
	refused(AMD, list, "too long");
}

static void random_lists_keep_the_properties(void **state)
{
	static const char *const pieces[] = {
		"cycles",      "cs",	 "ticks", "r1b", "slots", "LLC",       "-misses",
		":u",	       ":k",	 ",",	  " ",	 "/",	  "cpu/",      "cpu_atom/",
		"event=8",     ",edge",	 "/k",	  "0x",	 "=",	  ",umask=2/", "inst_spec",
		"cpu/event=1", ",long/", "::",	  "HW_", "_",	  "mem-loads",
	};
	unsigned int seed = 1;

	(void)state;
	for (int round = 0; round < 4000; round++) {
		const struct upmu_topology *machine = &machines[rand_r(&seed) % MACHINES];
		char text[128] = "";

		for (int i = rand_r(&seed) % 4; i >= 0; i--)
			strcat(text, pieces[rand_r(&seed) % ARRAY_SIZE(pieces)]);
		if (check_event_list(machine, text))
			fail_msg("'%s': %s", text, check_event_list(machine, text));
	}
}

int main(void)
{
	/* The first two need libpfm4 not to have started. */
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(common_names_do_not_start_libpfm4),
		cmocka_unit_test(threads_may_race_to_start_libpfm4),
		cmocka_unit_test(the_generic_counters_have_every_spelling),
		cmocka_unit_test(cache_events_are_spelled_as_in_perf),
		cmocka_unit_test(filters_default_to_user_mode),
		cmocka_unit_test(raw_events_follow_the_format_folder),
		cmocka_unit_test(amd_event_numbers_have_twelve_bits),
		cmocka_unit_test(later_zens_lack_the_stalls_that_old_kernels_name),
		cmocka_unit_test(sysfs_events_are_found),
		cmocka_unit_test(core_types_come_from_sysfs),
		cmocka_unit_test(each_core_type_has_its_own_encoding),
		cmocka_unit_test(apple_cores_have_names_of_their_own),
		cmocka_unit_test(arm_cores_lack_what_sysfs_does_not_show),
		cmocka_unit_test(generic_events_have_each_types_raw_code),
		cmocka_unit_test(bad_lists_get_one_sentence),
		cmocka_unit_test(random_lists_keep_the_properties),
	};

	/* The same small table of model-specific names on every host. */
	setenv("LIBPFM_FORCE_PMU", "amd64_k7", 1);
	make_machines();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
