// SPDX-License-Identifier: GPL-2.0
/*
 * An event's whole way on machines that the lab cannot emulate: from its name, through sysfs and
 * libpfm4, into the netlink request, and on x86 through the module's rules for each core's CPUID.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/perf_event.h>
#include <netlink/genl/genl.h>
#include <perfmon/pfmlib.h>

#include <upmu.h>

#include "cli/state.h"
#include "lib/event/names.h"
#include "lib/macros.h"
#include "lib/netlink/message.h"
#include "machines.h"

#include "chips.h"

#define TEST(name) static void name(void **state)

/* The first CPU of the second type in machines[HYBRID]. */
#define FIRST_ATOM 8

static char text[1024];

#define SAY(...) snprintf(text + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static struct nlattr *member(struct nlattr *nest, int type)
{
	return nla_find(nla_data(nest), nla_len(nest), type);
}

/* With a chip, also the counters that the module would let a raw event have. */
static void say_event(struct nlattr *event, const struct chip *chip)
{
	u64 config = nla_get_u64(member(event, UPMU_E_CONFIG));
	uint32_t type = nla_get_u32(member(event, UPMU_E_TYPE));
	struct upmu_hw_event encoding;
	const char *problem;

	SAY(" %c%llx:%s", "hs?cr"[type], config,
	    upmu_filter_name(nla_get_u32(member(event, UPMU_E_FILTER))));
	if (!chip || type != PERF_TYPE_RAW)
		return;
	problem = encode_on(chip, config, &encoding);
	if (problem)
		SAY(" %s", problem);
	else
		SAY("@%llx", encoding.allowed);
}

static void say_group(struct nlattr *group, bool alder_lake)
{
	struct nlattr *mask = member(group, UPMU_A_CPUS), *attr;
	const struct chip *performance = ALDER_LAKE_P, *efficiency = ALDER_LAKE_E, *chip = NULL;
	struct upmu_cpus cpus = { 0 };
	char list[64];
	int left;

	nla_memcpy(cpus.bits, mask, sizeof(cpus.bits));
	if (alder_lake && mask)
		chip = upmu_cpus_first(&cpus) >= FIRST_ATOM ? efficiency : performance;
	SAY("[%s", mask ? upmu_cpus_format(&cpus, list, sizeof(list)) : "all");
	nla_for_each_nested(attr, group, left) {
		if (nla_type(attr) == UPMU_A_EVENT)
			say_event(attr, chip);
	}
	SAY("]");
}

/* The request's groups, as "[CPUS EVENT...]"; or the refusal. */
static const char *request_on(enum machine machine, const char *list, const char *cpu_list)
{
	const struct upmu_topology *topology = &machines[machine];
	struct nl_msg *msg = upmu_netlink_request(99, UPMU_CMD_ENABLE, 0);
	struct upmu_cpus cpus, online = topology->type[0].cpus;
	struct upmu_events events;
	struct upmu_request request = { .events = &events, .cpus = cpu_list ? &cpus : NULL };
	struct nlattr *attr;
	int left;

	for (size_t i = 0; i < sizeof(online.bits); i++)
		online.bits[i] |= topology->type[1].cpus.bits[i];
	text[0] = '\0';
	if ((cpu_list && upmu_cpus_parse(&cpus, cpu_list)) ||
	    upmu_events_parse_on(topology, &events, list) ||
	    upmu_message_put_request(msg, &request, topology, &online)) {
		SAY("%s", upmu_error());
	} else {
		nlmsg_for_each_attr(attr, nlmsg_hdr(msg), GENL_HDRLEN, left)
			say_group(attr, machine == HYBRID);
	}
	nlmsg_free(msg);
	return text;
}

#define assert_holds(whole, part) assert_non_null(strstr(whole, part))

TEST(hybrid_intel_cores_get_their_own_encodings_and_counters)
{
	assert_string_equal(request_on(HYBRID, "cycles,rc4:k,page-faults", NULL),
			    "[all h0:u rc4:k]");
	assert_string_equal(request_on(HYBRID, "cycles,r1d1,topdown-retiring", "9-10"),
			    "[9-10 h0:u r1d1:u@3f rc2:u@3f]");
	assert_string_equal(request_on(HYBRID, "slots,r1d1,rc4", "0-7"),
			    "[0-7 r400:u@800000000 r1d1:u@f rc4:u@ff]");
	assert_string_equal(
		request_on(HYBRID, "topdown-retiring", NULL),
		"[0-7 r8000:u needs the topdown metrics register, which the module does not program][8-11 rc2:u@3f]");
	assert_holds(request_on(HYBRID, "slots", NULL), "cpu_atom cores have no event 'slots'");
	assert_holds(request_on(HYBRID, "cpu_atom/rc4/", "7-8"), "cpu_core cores have no event");
	assert_holds(request_on(HYBRID, "cpu/event=0xc6,umask=1,frontend=0x11/", "0"),
		     "needs an extra register");
}

TEST(arm_cores_are_sent_only_what_they_have)
{
	assert_string_equal(request_on(BIG_LITTLE, "cycles,l1d_cache", NULL), "[all h0:u r4:u]");
	assert_string_equal(request_on(BIG_LITTLE, "inst_spec:uk", "2-3"), "[2-3 r1b:uk]");
	assert_holds(request_on(BIG_LITTLE, "inst_spec", NULL), "armv8_cortex_a53 cores have no");
	assert_holds(request_on(BIG_LITTLE, "rc", "1-2"), "armv8_cortex_a57 cores have no");
	assert_string_equal(request_on(APPLE, "cycles,branch-misses,inst_ldst", NULL),
			    "[all h0:u rcb:u r9b:u]");
}

TEST(status_names_the_types_that_sysfs_has)
{
	struct upmu_core_info cores[] = { { .cpu = 0 }, { .cpu = 1 }, { .cpu = 2 }, { .cpu = 3 } };
	const struct state machine = { .info = { .family = UPMU_FAMILY_PMUV3 },
				       .core = cores,
				       .nr_cores = 4,
				       .topology = &machines[BIG_LITTLE] };
	FILE *out = fmemopen(text, sizeof(text), "w");

	state_print(out, &machine);
	fclose(out);
	assert_holds(text, "\n0-1   armv8_cortex_a53  -");
	assert_holds(text, "\n2-3   armv8_cortex_a57  -");
}

#ifdef __x86_64__

/* libpfm4 4.13 has no tables for hybrid parts, so these stand in for them. */
TEST(each_type_is_sent_the_encoding_of_its_table)
{
	strcpy(machines[HYBRID].type[0].model, "spr");
	strcpy(machines[HYBRID].type[1].model, "glm");
	assert_string_equal(request_on(HYBRID, "uops_issued.any,instructions", NULL),
			    "[0-7 r1ae:u@ff h1:u][8-11 re:u@3f h1:u]");
	assert_string_equal(request_on(HYBRID, "uops_issued.any", "3,11"),
			    "[3 r1ae:u@ff][11 re:u@3f]");
}

struct tally {
	const struct chip *chip;
	const char *table;
	int counted;
};

/* What the module would write, against libpfm4's register value less INT and EN. */
static void compare(const struct upmu_name *name, void *context)
{
	struct tally *tally = context;
	uint64_t codes[8] = { 0 };
	pfm_pmu_encode_arg_t arg = { .codes = codes, .count = 8, .size = sizeof(arg) };
	struct upmu_topology topology = { .count = 1, .root = "" };
	struct upmu_hw_event encoding;
	struct upmu_events events;
	const char *problem;

	snprintf(topology.type[0].model, sizeof(topology.type[0].model), "%s", tally->table);
	snprintf(text, sizeof(text), "%s::%s", tally->table, name->name);
	if (pfm_get_os_event_encoding(text, PFM_PLM3, PFM_OS_NONE, &arg))
		return;
	if (upmu_events_parse_on(&topology, &events, text)) {
		assert_holds(upmu_error(), "as another event");
		return;
	}
	problem = encode_on(tally->chip, events.event[0].on[0].config, &encoding);
	tally->counted += !problem;
	/* libpfm4 4.13 takes AMX_BUSY for an offcore event, whose number it has inherited. */
	if (!problem && arg.count > 1 && !strstr(text, "AMX_BUSY"))
		fail_msg("%s has a second register, and is not refused", text);
	if (!problem && encoding.select != (codes[0] & ~0x500000ULL))
		fail_msg("%s is %llx, not %llx", text, encoding.select, (u64)codes[0]);
	if (problem && arg.count == 1 && !strstr(problem, "sibling") && !strstr(problem, "PEBS") &&
	    !strstr(problem, "merged") && !strstr(problem, "northbridge") &&
	    !strstr(problem, "topdown metrics"))
		fail_msg("%s %s", text, problem);
}

TEST(the_module_programs_libpfm4s_values_or_refuses)
{
	struct tally tallies[] = {
		{ CORE_2, "core", 0 },
		{ NEHALEM, "nhm", 0 },
		{ WESTMERE, "wsm", 0 },
		{ SANDY_BRIDGE, "snb", 0 },
		{ IVY_BRIDGE, "ivb", 0 },
		{ HASWELL, "hsw", 0 },
		{ BROADWELL, "bdw_ep", 0 },
		{ SKYLAKE, "skl", 0 },
		{ ICE_LAKE, "icx", 0 },
		{ SAPPHIRE_RAPIDS, "spr", 0 },
		{ GOLDMONT, "glm", 0 },
		{ K10, "amd64_fam10h_istanbul", 0 },
		{ BULLDOZER, "amd64_fam15h_interlagos", 0 },
		{ ZEN_2, "amd64_fam17h_zen2", 0 },
		{ ZEN_4, "amd64_fam19h_zen4", 0 },
	};

	for (struct tally *tally = tallies; tally < tallies + ARRAY_SIZE(tallies); tally++) {
		struct upmu_topology topology = { .count = 1, .root = "" };

		snprintf(topology.type[0].model, sizeof(topology.type[0].model), "%s",
			 tally->table);
		upmu_pfm_each(&topology, compare, tally);
		assert_true(tally->counted > 70);
	}
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hybrid_intel_cores_get_their_own_encodings_and_counters),
		cmocka_unit_test(arm_cores_are_sent_only_what_they_have),
		cmocka_unit_test(status_names_the_types_that_sysfs_has),
#ifdef __x86_64__
		cmocka_unit_test(each_type_is_sent_the_encoding_of_its_table),
		cmocka_unit_test(the_module_programs_libpfm4s_values_or_refuses),
#endif
	};

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	make_machines();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
