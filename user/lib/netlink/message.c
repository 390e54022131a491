// SPDX-License-Identifier: MIT
#include <errno.h>

#include <netlink/genl/genl.h>

#include "lib/error.h"
#include "message.h"

static int too_long(void)
{
	return upmu_fail(EMSGSIZE, "the request does not fit in one message; name fewer events");
}

int upmu_message_put_cpus(struct nl_msg *msg, const struct upmu_cpus *cpus)
{
	int size = sizeof(cpus->bits);

	while (size > 1 && !cpus->bits[size - 1])
		size--;
	return nla_put(msg, UPMU_A_CPUS, size, cpus->bits) ? too_long() : 0;
}

static int put_event(struct nl_msg *msg, const struct upmu_event *event, int type,
		     const char *type_name)
{
	const struct upmu_encoding *encoding = &event->on[type];
	struct nlattr *nest;

	if (!encoding->known)
		return upmu_fail(EOPNOTSUPP,
				 "%s cores have no event '%s'; choose one from 'upmu list', or "
				 "other cores",
				 *type_name ? type_name : "this machine's", event->name);
	if (upmu_encoding_needs_register(encoding))
		return upmu_fail(EOPNOTSUPP,
				 "'%s' needs an extra register that the module does not program; "
				 "count it through perf",
				 event->name);
	nest = nla_nest_start(msg, UPMU_A_EVENT | NLA_F_NESTED);
	if (!nest || nla_put_string(msg, UPMU_E_NAME, event->name) ||
	    nla_put_u32(msg, UPMU_E_TYPE, encoding->type) ||
	    nla_put_u64(msg, UPMU_E_CONFIG, encoding->config) ||
	    nla_put_u32(msg, UPMU_E_FILTER, event->filter) || nla_nest_end(msg, nest))
		return too_long();
	return 0;
}

static int put_group(struct nl_msg *msg, const struct upmu_events *events,
		     const struct upmu_cpus *cpus, const struct upmu_topology *topology, int type)
{
	struct nlattr *nest = nla_nest_start(msg, UPMU_A_GROUP | NLA_F_NESTED);
	int err = nest ? 0 : too_long();
	int sent = 0;

	if (!err && cpus)
		err = upmu_message_put_cpus(msg, cpus);
	for (int i = 0; !err && events && i < events->count; i++) {
		if (events->event[i].kind != UPMU_EVENT_HARDWARE)
			continue;
		err = put_event(msg, &events->event[i], type, topology->type[type].name);
		sent++;
	}
	if (err)
		return err;
	if (events && !sent)
		return upmu_fail(EINVAL, "none of these events needs a counter; name a hardware "
					 "event from 'upmu list'");
	return nla_nest_end(msg, nest) ? too_long() : 0;
}

static bool encoded_alike(const struct upmu_events *events, int one, int other)
{
	for (int i = 0; events && i < events->count; i++)
		if (!upmu_encoding_equal(&events->event[i].on[one], &events->event[i].on[other]))
			return false;
	return true;
}

static int put_groups(struct nl_msg *msg, const struct upmu_request *request,
		      const struct upmu_topology *topology, const struct upmu_cpus *wanted)
{
	struct upmu_cpus share[UPMU_MAX_CORE_TYPES] = { 0 };
	bool used[UPMU_MAX_CORE_TYPES] = { 0 }, alike = true;
	int last = 0, err = 0;

	for (unsigned int cpu = 0; cpu < UPMU_MAX_CPUS; cpu++) {
		if (!upmu_cpus_has(wanted, cpu))
			continue;
		last = upmu_topology_type_of(topology, cpu);
		upmu_cpus_add(&share[last], cpu);
		used[last] = true;
	}
	for (int type = 0; type < topology->count; type++)
		alike &= !used[type] || encoded_alike(request->events, type, last);
	if (alike)
		return put_group(msg, request->events, request->cpus, topology, last);

	for (int type = 0; !err && type < topology->count; type++) {
		if (used[type])
			err = put_group(msg, request->events, &share[type], topology, type);
	}
	return err;
}

int upmu_message_put_request(struct nl_msg *msg, const struct upmu_request *request,
			     const struct upmu_topology *topology, const struct upmu_cpus *online)
{
	if (request->stop_watchdog && nla_put_flag(msg, UPMU_A_STOP_WATCHDOG))
		return too_long();
	if (request->dry_run && nla_put_flag(msg, UPMU_A_DRY_RUN))
		return too_long();
	if (!request->events && !request->cpus)
		return 0;
	return put_groups(msg, request, topology, request->cpus ? request->cpus : online);
}

/* An attribute that is absent or of another size reads as 0. */
static uint32_t get_u32(struct nlattr *attr)
{
	return attr && nla_len(attr) == sizeof(uint32_t) ? nla_get_u32(attr) : 0;
}

static uint64_t get_u64(struct nlattr *attr)
{
	return attr && nla_len(attr) == sizeof(uint64_t) ? nla_get_u64(attr) : 0;
}

static void index_reply(struct nlmsghdr *reply, struct nlattr *attrs[UPMU_A_COUNT])
{
	nla_parse(attrs, UPMU_A_COUNT - 1, nlmsg_attrdata(reply, GENL_HDRLEN),
		  nlmsg_attrlen(reply, GENL_HDRLEN), NULL);
}

void upmu_message_get_info(struct nlmsghdr *reply, struct upmu_info *info)
{
	struct nlattr *attrs[UPMU_A_COUNT], *attr;
	int left;

	index_reply(reply, attrs);
	*info = (struct upmu_info){
		.family = get_u32(attrs[UPMU_A_FAMILY]),
		.mode = get_u32(attrs[UPMU_A_MODE]),
		.changes = get_u32(attrs[UPMU_A_CHANGES]),
		.lease = get_u32(attrs[UPMU_A_LEASE]),
		.fault_lease = get_u32(attrs[UPMU_A_FAULT_LEASE]),
		.fault_index = get_u32(attrs[UPMU_A_FAULT_INDEX]),
		.readers = get_u32(attrs[UPMU_A_READERS]),
	};
	nla_memcpy(info->version, attrs[UPMU_A_VERSION], sizeof(info->version) - 1);
	nla_memcpy(info->reason, attrs[UPMU_A_REASON], sizeof(info->reason) - 1);
	nlmsg_for_each_attr(attr, reply, GENL_HDRLEN, left) {
		if (nla_type(attr) == UPMU_A_PID && info->nr_pids < UPMU_MAX_PIDS)
			info->pid[info->nr_pids++] = get_u32(attr);
	}
}

void upmu_message_get_core(struct nlmsghdr *reply, struct upmu_core_info *core)
{
	struct nlattr *attrs[UPMU_A_COUNT];

	index_reply(reply, attrs);
	*core = (struct upmu_core_info){
		.cpu = get_u32(attrs[UPMU_A_CPU]),
		.generation = get_u32(attrs[UPMU_A_GENERATION]),
		.core_type = get_u32(attrs[UPMU_A_CORE_TYPE]),
		.general = get_u32(attrs[UPMU_A_GENERAL]),
		.fixed = get_u32(attrs[UPMU_A_FIXED]),
		.layout = get_u32(attrs[UPMU_A_LAYOUT]),
		.state = get_u32(attrs[UPMU_A_STATE]),
		.cause = get_u32(attrs[UPMU_A_CAUSE]),
	};
}

static void get_counter(struct nlattr *nest, struct upmu_counter_info *counter)
{
	struct nlattr *attrs[UPMU_E_COUNT];

	nla_parse_nested(attrs, UPMU_E_COUNT - 1, nest, NULL);
	*counter = (struct upmu_counter_info){
		.type = get_u32(attrs[UPMU_E_TYPE]),
		.filter = get_u32(attrs[UPMU_E_FILTER]),
		.index = get_u32(attrs[UPMU_E_INDEX]),
		.width = get_u32(attrs[UPMU_E_WIDTH]),
		.config = get_u64(attrs[UPMU_E_CONFIG]),
		.code = get_u64(attrs[UPMU_E_CODE]),
	};
	nla_memcpy(counter->name, attrs[UPMU_E_NAME], sizeof(counter->name) - 1);
}

void upmu_message_get_layout(struct nlmsghdr *reply, struct upmu_layout *layout)
{
	struct nlattr *attrs[UPMU_A_COUNT], *attr;
	int left;

	index_reply(reply, attrs);
	*layout = (struct upmu_layout){
		.id = get_u32(attrs[UPMU_A_LAYOUT]),
		.core_type = get_u32(attrs[UPMU_A_CORE_TYPE]),
		.lease = get_u32(attrs[UPMU_A_LEASE]),
		.holder = get_u32(attrs[UPMU_A_PID]),
		.threads = get_u32(attrs[UPMU_A_THREADS]),
		.refused = get_u32(attrs[UPMU_A_REFUSED]),
	};
	nla_memcpy(layout->cpus.bits, attrs[UPMU_A_CPUS], sizeof(layout->cpus.bits));
	nlmsg_for_each_attr(attr, reply, GENL_HDRLEN, left) {
		if (nla_type(attr) == UPMU_A_EVENT && layout->count < UPMU_MAX_EVENTS)
			get_counter(attr, &layout->counter[layout->count++]);
	}
}
