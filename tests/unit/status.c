// SPDX-License-Identifier: MIT
/* How the tool shows a hybrid machine, which the lab cannot emulate. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "cli/state.h"

static const struct upmu_topology hybrid = {
	.count = 2,
	.type = { { .name = "cpu_core", .cpus = { { 0x07 } } },
		  { .name = "cpu_atom", .cpus = { { 0x38 } } } },
};

static struct upmu_core_info cores[] = {
	{ .cpu = 0, .state = UPMU_STATE_HELD },
	{ .cpu = 1, .state = UPMU_STATE_DEAD, .cause = UPMU_CAUSE_WATCHDOG },
	{ .cpu = 2, .state = UPMU_STATE_FREE },
	{ .cpu = 3, .state = UPMU_STATE_HELD },
	{ .cpu = 4, .state = UPMU_STATE_FREE },
	{ .cpu = 5, .state = UPMU_STATE_FREE },
	{ .cpu = 6, .state = UPMU_STATE_OFFLINE },
};

#define COUNTER(n, f, i, w)                                            \
	{                                                              \
		.name = (n), .filter = (f), .index = (i), .width = (w) \
	}
#define LAYOUT(mask, second_index, bits)                                                    \
	{                                                                                   \
		.lease = 9, .holder = 42, .threads = 2, .cpus = { { (mask) } }, .count = 2, \
		.counter = {                                                                \
			COUNTER("cycles", UPMU_FILTER_USER, 0x40000001, bits),              \
			COUNTER("r2c2", UPMU_FILTER_KERNEL, second_index, 48)               \
		}                                                                           \
	}

static struct upmu_layout layouts[] = { LAYOUT(0x03, 1, 48), LAYOUT(0x08, 0, 40) };

static const struct state machine = {
	.info = { .version = "1.0",
		  .family = UPMU_FAMILY_INTEL,
		  .mode = UPMU_MODE_LEASES,
		  .changes = UPMU_CHANGED_WATCHDOG,
		  .lease = 9 },
	.core = cores,
	.nr_cores = 7,
	.layout = layouts,
	.nr_layouts = 2,
	.topology = &hybrid,
};

static void table_shows_types_and_dead_cores(void **state __attribute__((unused)))
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	state_print(out, &machine);
	fclose(out);
	assert_string_equal(
		text,
		"Mode: leases (Intel counters, module 1.0)\n"
		"CPUS  TYPE      EVENT     INDEX       BITS  REGISTER    HOLDER\n"
		"0     cpu_core  cycles:u  0x40000001  48    FIXED_CTR1  lease 9: pid 42, 2 threads\n"
		"0     cpu_core  r2c2:k    1           48    PMC1        lease 9: pid 42, 2 threads\n"
		"3     cpu_atom  cycles:u  0x40000001  40    FIXED_CTR1  lease 9: pid 42, 2 threads\n"
		"3     cpu_atom  r2c2:k    0           48    PMC0        lease 9: pid 42, 2 threads\n"
		"1     cpu_core  -         -           -     -           dead: the NMI watchdog took the counters\n"
		"2     cpu_core  -         -           -     -           free\n"
		"4-5   cpu_atom  -         -           -     -           free\n"
		"6     -         -         -           -     -           offline\n"
		"Filters: :u counts user mode only, :k the kernel only, :uk both\n"
		"Changed: the NMI watchdog is stopped (kernel.nmi_watchdog=0)\n");
	free(text);
}

static void json_has_the_same(void **state __attribute__((unused)))
{
	const char *change, *cause, *pmu, *filter;
	json_t *root = state_json(&machine);
	int pid, index;

	assert_int_equal(json_unpack(root, "{s[s] s[{}{ss ss}] s[{s{si} s[{si ss}]}]}", "changes",
				     &change, "cores", "cause", &cause, "pmu", &pmu, "layouts",
				     "lease", "pid", &pid, "counters", "index", &index, "filter",
				     &filter),
			 0);
	assert_string_equal(change, "watchdog");
	assert_string_equal(cause, "watchdog");
	assert_string_equal(pmu, "cpu_core");
	assert_string_equal(filter, "u");
	assert_int_equal(pid, 42);
	assert_int_equal(index, 0x40000001);
	json_decref(root);
}

static void an_index_that_varies_is_not_exported(void **state __attribute__((unused)))
{
	char text[STATE_COUNTERS_SIZE];

	assert_false(state_format_counters(&machine, text));
	assert_string_equal(text, "cycles:u=1073741825/40 r2c2:k=?/48");
	layouts[1].lease = 10;
	assert_true(state_format_counters(&machine, text));
	assert_string_equal(text, "cycles:u=1073741825/48 r2c2:k=1/48");
	layouts[1].lease = 9;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_shows_types_and_dead_cores),
		cmocka_unit_test(json_has_the_same),
		cmocka_unit_test(an_index_that_varies_is_not_exported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
