// SPDX-License-Identifier: MIT
/* libpfm4 starts once in a process, so each check runs in a child, and reports by its status. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <sys/wait.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <perfmon/pfmlib.h>

#include "../fuzz/properties.h"
#include "lib/event/names.h"
#include "lib/macros.h"
#include "machines.h"

#ifdef __x86_64__
/* What libpfm4's register values hold besides the event: privilege levels, interrupt and enable. */
#define CONTROL_BITS 0x530000ULL
static const char *const models[] = { "core",
				      "nhm",
				      "snb",
				      "hsw",
				      "skl",
				      "icx",
				      "spr",
				      "glm",
				      "ix86arch",
				      "amd64_fam15h_interlagos",
				      "amd64_fam17h_zen2",
				      "amd64_fam19h_zen3",
				      "amd64_fam19h_zen4" };
#else
#define CONTROL_BITS 0xf8000000ULL
static const char *const models[] = { "arm_ac53", "arm_ac57", "arm_n1", "arm_n2", "arm_v1" };
#endif

struct tally {
	const struct upmu_topology *topology;
	const char *model;
	int equal, wrong, wide;
};

static void in_child(bool (*check)(const char *), const char *argument)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!check(argument));
	assert_int_equal(waitpid(child, &status, 0), child);
	if (status)
		fail_msg("failed for %s", argument);
}

/* The same event by its number in the manual, through the kernel's format/ folder. */
static bool terms_agree(struct tally *tally, int index, uint64_t config)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	struct upmu_events events;
	char text[128];

	if (strncmp(tally->model, "amd", 3) != 0)
		return true;
	if (pfm_get_event_info(index, PFM_OS_NONE, &info))
		return false;
	tally->wide += info.code > 0xff;
	sprintf(text, "cpu/event=%#x,umask=%#x/", (unsigned int)info.code,
		(unsigned int)(config >> 8 & 0xff));
	return !upmu_events_parse_on(&machines[AMD], &events, text) &&
	       events.event[0].on[0].config == config;
}

/* Against libpfm4's register values, which upmu itself never asks for. */
static const char *compare(struct tally *tally, const char *name)
{
	uint64_t codes[8] = { 0 };
	pfm_pmu_encode_arg_t arg = { .codes = codes, .count = 8, .size = sizeof(arg) };
	struct upmu_events events;
	const struct upmu_encoding *on = events.event[0].on;
	int err = upmu_events_parse_on(tally->topology, &events, name);

	if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &arg))
		return err ? NULL : "libpfm4 refuses it";
	if (err)
		return strstr(upmu_error(), "as another event") ? NULL : upmu_error();
	/* perf's own names win where the two have the same. */
	if (on->type == PERF_TYPE_HARDWARE)
		return NULL;
	if (on->type != PERF_TYPE_RAW || on->config != (codes[0] & ~CONTROL_BITS) ||
	    on->config1 != codes[1])
		return "the encodings differ";
	if (!terms_agree(tally, arg.idx, on->config))
		return "the terms give another encoding";
	tally->equal++;
	return check_event(tally->topology, events.event);
}

static void visit(const struct upmu_name *name, void *context)
{
	struct tally *tally = context;
	const char *fault = compare(tally, name->name);

	if (fault && tally->wrong++ < 5)
		fprintf(stderr, "%s::%s: %s\n", tally->model, name->name, fault);
}

static bool whole_table_agrees(const char *model)
{
	struct tally tally = { &machines[NO_PMU], model, 0, 0, 0 };

	setenv("LIBPFM_FORCE_PMU", model, 1);
	upmu_pfm_each(tally.topology, visit, &tally);
	return !tally.wrong && tally.equal >= 5 && (tally.wide || strncmp(model, "amd", 3) != 0);
}

static void every_encoding_equals_libpfm4s(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		in_child(whole_table_agrees, models[i]);
}

/* "SPELLING>NAME:FILTER CONFIG CONFIG", or "SPELLING>" and words of the refusal. */
static bool comes_to(const char *line)
{
	char spelling[128], text[256];
	struct upmu_topology two = machines[HYBRID];
	struct upmu_events events;
	const struct upmu_event *event = events.event;
	const char *expected = strchr(line, '>') + 1;

	snprintf(spelling, expected - line, "%s", line);
#ifdef __x86_64__
	strcpy(two.type[0].model, "skl");
	strcpy(two.type[1].model, "glm");
#else
	two = machines[BIG_LITTLE];
#endif
	if (upmu_events_parse_on(&two, &events, spelling))
		return strstr(upmu_error(), expected) || !fprintf(stderr, "%s\n", upmu_error());
	sprintf(text, "%s:%s %llx %llx", event->name, upmu_filter_name(event->filter),
		(unsigned long long)event->on[0].config, (unsigned long long)event->on[1].config);
	if (strcmp(text, expected) != 0)
		return !fprintf(stderr, "got %s\n", text);
	return !check_event(&two, event) && !getenv("LIBPFM_ENCODE_INACTIVE");
}

static void each_core_type_has_its_own_table(void **state)
{
	static const char *const lines[] = {
#ifdef __x86_64__
		"br_inst_retired.all_branches>BR_INST_RETIRED:ALL_BRANCHES:u c4 c4",
		"Uops Issued : Any : k>UOPS_ISSUED:ANY:k 10e e",
		"uops_issued:any:u=1:k=1:c=2:i>UOPS_ISSUED:ANY:c=2:i:uk 280010e 280000e",
		"skl::uops_issued:any>skl::UOPS_ISSUED:ANY:u 10e 0",
		"cpu_atom/uops_issued.any/>cpu_atom/UOPS_ISSUED:ANY/:u 0 e",
		"idq.ms_uops>IDQ:MS_UOPS:u 3079 0",
		"hsw::uops_issued:any>no event",
		"uops_isued.any>did you mean 'UOPS_ISSUED:ANY'",
		"uops_issued:some>unknown unit mask",
		"uops_issued:any:c=256>bad value",
		"idq>needs one",
		"uops_issued:any:mg>not a filter",
		"skl::uops_issued:stall_cycles>skl::UOPS_ISSUED:STALL_CYCLES:u 180010e 0",
#else
		"rc_ld_spec>RC_LD_SPEC:u 0 90",
		"arm_ac57::rc_ld_spec:k>arm_ac57::RC_LD_SPEC:k 0 90",
		"rc_ld_spek>did you mean 'RC_LD_SPEC'",
#endif
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		in_child(comes_to, lines[i]);
}

#ifdef __x86_64__
/* "TABLE NAME CONFIG": Intel's number for the event, or a refusal that offers that. */
static bool is_right_or_refused(const char *line)
{
	char table[16], name[64], raw[8];
	struct upmu_events events;

	if (sscanf(line, "%15s %63s %7s", table, name, raw) != 3)
		return false;
	setenv("LIBPFM_FORCE_PMU", table, 1);
	if (upmu_events_parse_on(&machines[NO_PMU], &events, name))
		return strstr(upmu_error(), raw);
	return events.event[0].on[0].config == strtoull(raw + 1, NULL, 16);
}

static void libpfm4s_mistakes_are_not_passed_on(void **state)
{
	static const char *const lines[] = {
		"icl topdown.backend_bound_slots r02a4",
		"icx TOPDOWN:BR_MISPREDICT_SLOTS:k r08a4",
		"icx mem_load_misc_retired.uc r04d4",
		"spr topdown.bad_spec_slots r04a4",
		"spr topdown.memory_bound_slots r10a4",
		"spr topdown.slots r0400",
		"spr mem_trans_retired.store_sample r02cd",
		"spr uops_retired.ms r04c2",
		"spr int_misc.unknown_branch_cycles r40ad",
		"glm cpu_clk_unhalted.ref r013c",
		"glm cpu_clk_unhalted.core_p r003c",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		in_child(is_right_or_refused, lines[i]);
}
#endif

static bool outlives_pfm_terminate(const char *line)
{
	if (!comes_to(line))
		return false;
	pfm_terminate();
	return comes_to(line);
}

static void the_program_may_end_libpfm4(void **state)
{
	(void)state;
#ifdef __x86_64__
	in_child(outlives_pfm_terminate, "uops_issued.any>UOPS_ISSUED:ANY:u 10e e");
#else
	in_child(outlives_pfm_terminate, "rc_ld_spec>RC_LD_SPEC:u 0 90");
#endif
}

static bool needs_no_table(const char *list)
{
	struct upmu_events events;

	setenv("LIBPFM_FORCE_PMU", "a model from next year", 1);
	return !upmu_events_parse_on(&machines[INTEL], &events, list) &&
	       events.event[0].on[0].known &&
	       upmu_events_parse_on(&machines[INTEL], &events, "UOPS_ISSUED:ANY") == -EINVAL;
}

static void an_unknown_model_keeps_generic_sysfs_and_raw_events(void **state)
{
	(void)state;
	in_child(needs_no_table, "r01c2,cycles,LLC-loads,mem-loads,cpu/event=0xc4/");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_encoding_equals_libpfm4s),
		cmocka_unit_test(each_core_type_has_its_own_table),
#ifdef __x86_64__
		cmocka_unit_test(libpfm4s_mistakes_are_not_passed_on),
#endif
		cmocka_unit_test(the_program_may_end_libpfm4),
		cmocka_unit_test(an_unknown_model_keeps_generic_sysfs_and_raw_events),
	};

	make_machines();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
