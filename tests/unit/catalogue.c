// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>

#include <linux/perf_event.h>

#include "cli/list/catalogue.h"
#include "machines.h"

/* The first core type has the first generic event of each kind, and the second has none. */
static int picky(const struct upmu_event *event, const struct upmu_topology *topology, int type)
{
	(void)topology;
	return type || event->on[type].config ? ENOENT : 0;
}

static int denied(const struct upmu_event *event, const struct upmu_topology *topology, int type)
{
	(void)event, (void)topology, (void)type;
	return EACCES;
}

static const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

/* verdicts is like "cycles=yes r00c0=absent". Returns how many events were listed. */
static size_t expect(struct catalogue_query query, const char *note, const char *verdicts)
{
	json_t *root = catalogue_build(&query), *events = json_object_get(root, "events"), *event;
	char *copy = strdup(verdicts), *rest = copy, *expected;
	size_t i, count = json_array_size(events);

	assert_true(*note ? !!strstr(text_of(root, "note"), note) : !*text_of(root, "note"));
	while ((expected = strsep(&rest, " "))) {
		const char *name = strsep(&expected, "="), *verdict = "absent";

		json_array_foreach(events, i, event)
			if (!strcmp(text_of(event, "name"), name))
				verdict = text_of(event, "countable");
		if (strcmp(verdict, expected) != 0)
			fail_msg("%s is %s, not %s", name, verdict, expected);
	}
	free(copy);
	json_decref(root);
	return count;
}

#define QUERY(machine, ...) \
	((struct catalogue_query){ .topology = &machines[machine], .probe = __VA_ARGS__ })

static void perf_decides_where_it_answers(void **state)
{
	(void)state;
	expect(QUERY(INTEL, picky), "",
	       "cycles=yes instructions=no L1-dcache-loads=yes LLC-loads=absent mem-loads=yes cpu-cycles=absent");
	expect(QUERY(INTEL, picky, .all = true), "", "LLC-loads=no");
	expect(QUERY(HYBRID, picky), "", "cycles=some slots=some topdown-retiring=yes");
}

static void sysfs_decides_where_perf_is_denied(void **state)
{
	(void)state;
	expect(QUERY(INTEL, denied), "Permission denied",
	       "cycles=yes ref-cycles=yes bus-cycles=no LLC-loads=unknown page-faults=yes cpu-migrations=no ticks=yes");
	expect(QUERY(HYBRID, denied), "denied", "cycles=yes bus-cycles=some");
	expect(QUERY(BIG_LITTLE, denied), "denied",
	       "instructions=yes cache-references=yes cache-misses=no branches=some ref-cycles=no");
	expect(QUERY(APPLE, denied), "denied",
	       "cycles=yes branches=yes cache-misses=no INST_LDST=yes");
	expect(QUERY(BIG_LITTLE, denied), "denied", "INST_LDST=absent");
}

static void no_pmu_counts_no_hardware_event(void **state)
{
	(void)state;
	expect(QUERY(NO_PMU, picky), "no PMU", "cycles=no L1-dcache-loads=absent task-clock=yes");
}

static void a_word_picks_by_name_spelling_or_description(void **state)
{
	(void)state;
	expect(QUERY(HYBRID, picky, .word = "TOP down"), "", "topdown-retiring=yes cycles=absent");
	assert_int_equal(expect(QUERY(INTEL, picky, .word = "hardware"), "", "branches=no"), 10);
	assert_int_equal(expect(QUERY(INTEL, picky, .word = "HW_CPU_CYCLES"), "", "cycles=yes"), 1);
	assert_int_equal(expect(QUERY(APPLE, picky, .word = "apple"), "", "INST_ALL=yes"), 59);
	expect(QUERY(INTEL, picky, .word = "r1c2"), "", "r01c2=unknown");
	expect(QUERY(BIG_LITTLE, picky, .word = "r3"), "", "r0003=no");
	expect(QUERY(INTEL, picky, .word = "waited for"), "",
	       "major-faults=yes minor-faults=absent");
	assert_int_equal(expect(QUERY(INTEL, picky, .word = "zzzzzz"), "", "cycles=absent"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(perf_decides_where_it_answers),
		cmocka_unit_test(sysfs_decides_where_perf_is_denied),
		cmocka_unit_test(no_pmu_counts_no_hardware_event),
		cmocka_unit_test(a_word_picks_by_name_spelling_or_description),
	};

	setenv("LIBPFM_FORCE_PMU", "none", 1);
	make_machines();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
