// SPDX-License-Identifier: MIT
/* The netlink client's messages, with no kernel. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#include <linux/perf_event.h>
#include <netlink/genl/genl.h>

#include <upmu.h>

#include "lib/netlink/message.h"

#define PERFORMANCE_CORES 0x0f
#define EFFICIENCY_CORES 0xf0

static const struct upmu_topology hybrid = {
	.count = 2,
	.type = { { .name = "cpu_core", .cpus = { { PERFORMANCE_CORES } } },
		  { .name = "cpu_atom", .cpus = { { EFFICIENCY_CORES } } } },
};
/* CPU 7 is offline. */
static const struct upmu_cpus online = { { 0x7f } };

struct group {
	int cpus; /* the mask's first byte, or -1 if there is no mask */
	int events;
	uint64_t config; /* the last event's */
};

static struct group groups[UPMU_MAX_CORE_TYPES];
static struct upmu_events events;

static void name_one_event(uint64_t on_core, uint64_t on_atom)
{
	events = (struct upmu_events){
		.count = 2,
		.event = { { .name = "page-faults", .kind = UPMU_EVENT_SOFTWARE },
			   { .name = "uops",
			     .filter = UPMU_FILTER_USER,
			     .on = { { true, PERF_TYPE_RAW, on_core, 0, 0 },
				     { true, PERF_TYPE_RAW, on_atom, 0, 0 } } } },
	};
}

static struct group read_group(struct nlattr *nest)
{
	struct group group = { .cpus = -1 };
	struct nlattr *attr;
	int left;

	assert_true(nest->nla_type & NLA_F_NESTED);
	nla_for_each_nested(attr, nest, left) {
		if (nla_type(attr) == UPMU_A_CPUS) {
			group.cpus = nla_get_u8(attr);
			continue;
		}
		group.events++;
		group.config = nla_get_u64(nla_find(nla_data(attr), nla_len(attr), UPMU_E_CONFIG));
	}
	return group;
}

/* Returns the number of groups, or the error. */
static int encode(const struct upmu_events *named, uint8_t cpu_mask)
{
	const struct upmu_cpus cpus = { { cpu_mask } };
	const struct upmu_request request = { .events = named, .cpus = cpu_mask ? &cpus : NULL };
	struct nl_msg *msg = upmu_netlink_request(99, UPMU_CMD_ENABLE, 0);
	int left, result = upmu_message_put_request(msg, &request, &hybrid, &online);
	struct nlattr *attr;

	nlmsg_for_each_attr(attr, nlmsg_hdr(msg), GENL_HDRLEN, left) {
		if (result >= 0)
			groups[result++] = read_group(attr);
	}
	nlmsg_free(msg);
	return result;
}

static void defaults_need_no_group(void **state __attribute__((unused)))
{
	assert_int_equal(encode(NULL, 0), 0);
	assert_int_equal(encode(NULL, 0x11), 1);
	assert_int_equal(groups[0].cpus, 0x11);
	assert_int_equal(groups[0].events, 0);
}

static void like_encodings_share_a_group(void **state __attribute__((unused)))
{
	name_one_event(0xc2, 0xc2);
	assert_int_equal(encode(&events, 0), 1);
	assert_int_equal(groups[0].cpus, -1);
	assert_int_equal(groups[0].events, 1);
}

static void each_core_type_gets_its_encoding(void **state __attribute__((unused)))
{
	name_one_event(0x2c2, 0xc2);
	assert_int_equal(encode(&events, 0), 2);
	assert_int_equal(groups[0].cpus, PERFORMANCE_CORES);
	assert_int_equal(groups[0].config, 0x2c2);
	assert_int_equal(groups[1].cpus, 0x70);
	assert_int_equal(groups[1].config, 0xc2);

	assert_int_equal(encode(&events, 0x30), 1);
	assert_int_equal(groups[0].cpus, 0x30);
	assert_int_equal(groups[0].config, 0xc2);
}

static void only_the_cores_named_need_the_event(void **state __attribute__((unused)))
{
	name_one_event(0x2c2, 0);
	events.event[1].on[1].known = false;
	assert_int_equal(encode(&events, 0x03), 1);
	assert_int_equal(encode(&events, 0), -EOPNOTSUPP);
	assert_non_null(strstr(upmu_error(), "cpu_atom cores have no event 'uops'"));
}

static void extra_registers_are_refused_by_name(void **state __attribute__((unused)))
{
	name_one_event(0x1b7, 0x1b7);
	events.event[1].on[1].config1 = 0x10001;
	assert_int_equal(encode(&events, 0), -EOPNOTSUPP);
	assert_non_null(strstr(upmu_error(), "'uops' needs an extra register"));
}

static void software_events_do_not_become_the_defaults(void **state __attribute__((unused)))
{
	name_one_event(1, 1);
	events.count = 1;
	assert_int_equal(encode(&events, 0), -EINVAL);
}

static void the_largest_request_fits_and_none_is_cut(void **state __attribute__((unused)))
{
	struct upmu_topology topology = { .count = UPMU_MAX_CORE_TYPES };
	const struct upmu_request request = { .events = &events, .stop_watchdog = true };
	struct nl_msg *msg = upmu_netlink_request(99, UPMU_CMD_ENABLE, 0);
	struct upmu_cpus all = { 0 };
	uint32_t needed;

	events = (struct upmu_events){ .count = UPMU_MAX_EVENTS };
	for (int type = 0; type < topology.count; type++) {
		upmu_cpus_add(&topology.type[type].cpus, UPMU_MAX_CPUS - 1 - type);
		upmu_cpus_add(&all, UPMU_MAX_CPUS - 1 - type);
		for (int i = 0; i < events.count; i++) {
			memset(events.event[i].name, 'x', UPMU_MAX_NAME - 1);
			events.event[i].on[type] =
				(struct upmu_encoding){ true, PERF_TYPE_RAW, type, 0, 0 };
		}
	}
	assert_int_equal(upmu_message_put_request(msg, &request, &topology, &all), 0);
	needed = nlmsg_hdr(msg)->nlmsg_len;
	assert_true(needed > UPMU_MAX_CORE_TYPES * UPMU_MAX_EVENTS * UPMU_MAX_NAME);
	nlmsg_free(msg);

	for (uint32_t room = NLMSG_HDRLEN + GENL_HDRLEN; room < needed; room += 52) {
		msg = nlmsg_alloc_size(room);
		genlmsg_put(msg, 0, 0, 99, 0, 0, UPMU_CMD_ENABLE, UPMU_GENL_VERSION);
		assert_int_equal(upmu_message_put_request(msg, &request, &topology, &all),
				 -EMSGSIZE);
		assert_non_null(strstr(upmu_error(), "one message; name fewer events"));
		nlmsg_free(msg);
	}
}

/* offset is that of an attribute which the netlink core refused, or 0. */
static int ack_error(int code, const char *text, uint32_t offset)
{
	struct nl_msg *msg = nlmsg_alloc_simple(NLMSG_ERROR, NLM_F_CAPPED | NLM_F_ACK_TLVS);
	struct nlmsgerr error = { .error = -code };
	int result;

	nlmsg_append(msg, &error, sizeof(error), NLMSG_ALIGNTO);
	if (text)
		nla_put_string(msg, NLMSGERR_ATTR_MSG, text);
	if (offset)
		nla_put_u32(msg, NLMSGERR_ATTR_OFFS, offset);
	result = upmu_netlink_ack_error(nlmsg_hdr(msg));
	nlmsg_free(msg);
	return result;
}

static void every_refusal_has_a_cure(void **state __attribute__((unused)))
{
	assert_int_equal(ack_error(0, NULL, 0), 0);
	assert_int_equal(ack_error(EBUSY, "100% busy; wait", 0), -EBUSY);
	assert_string_equal(upmu_error(), "100% busy; wait");
	assert_int_equal(ack_error(ENOENT, "a sentence of any form", 0), -EOPNOTSUPP);
	assert_string_equal(upmu_error(), "a sentence of any form");
	assert_int_equal(ack_error(EINVAL, "Unknown attribute type", 20), -EINVAL);
	assert_non_null(strstr(upmu_error(), "(Unknown attribute type); use a module"));
	assert_int_equal(ack_error(EPERM, NULL, 0), -EPERM);
	assert_non_null(strstr(upmu_error(), "; run it as root"));
}

static void enoent_means_no_module_only(void **state __attribute__((unused)))
{
	assert_int_equal(ack_error(ENOENT, "no such event; name another", 0), -EOPNOTSUPP);
	assert_int_equal(ack_error(ENOENT, NULL, 0), -ENOENT);
	assert_non_null(strstr(upmu_error(), "modprobe upmu"));
	assert_int_equal(ack_error(EPROTONOSUPPORT, NULL, 0), -ENOENT);
}

static void replies_may_be_longer_and_newer(void **state __attribute__((unused)))
{
	struct nl_msg *msg = upmu_netlink_request(99, UPMU_CMD_GET_LAYOUTS, 0);
	char name[2 * UPMU_MAX_NAME] = "";
	struct upmu_layout layout;

	memset(name, 'x', sizeof(name) - 1);
	nla_put_u32(msg, UPMU_A_COUNT + 7, 1);
	nla_put_u32(msg, UPMU_A_LAYOUT, 5);
	for (int i = 0; i <= UPMU_MAX_EVENTS; i++) {
		struct nlattr *nest = nla_nest_start(msg, UPMU_A_EVENT);

		nla_put_string(msg, UPMU_E_NAME, name);
		nla_put_u32(msg, UPMU_E_INDEX, i);
		nla_nest_end(msg, nest);
	}
	upmu_message_get_layout(nlmsg_hdr(msg), &layout);
	nlmsg_free(msg);
	assert_int_equal(layout.id, 5);
	assert_int_equal(layout.count, UPMU_MAX_EVENTS);
	assert_int_equal(layout.counter[31].index, 31);
	assert_int_equal(strlen(layout.counter[0].name), UPMU_MAX_NAME - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(defaults_need_no_group),
		cmocka_unit_test(like_encodings_share_a_group),
		cmocka_unit_test(each_core_type_gets_its_encoding),
		cmocka_unit_test(only_the_cores_named_need_the_event),
		cmocka_unit_test(extra_registers_are_refused_by_name),
		cmocka_unit_test(software_events_do_not_become_the_defaults),
		cmocka_unit_test(the_largest_request_fits_and_none_is_cut),
		cmocka_unit_test(every_refusal_has_a_cure),
		cmocka_unit_test(enoent_means_no_module_only),
		cmocka_unit_test(replies_may_be_longer_and_newer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
