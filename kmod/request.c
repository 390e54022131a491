// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <net/genetlink.h>

#include "request.h"

#define MALFORMED(extack, what)     \
	upmu_refuse(extack, EINVAL, \
		    "the request is malformed: " what "; build it as upmu_uapi.h says")

int upmu_request_cpus(const struct nlattr *attr, struct cpumask *cpus, struct upmu_extack *extack)
{
	const u8 *bytes = nla_data(attr);

	cpumask_clear(cpus);
	for (unsigned int cpu = 0; cpu < nla_len(attr) * 8U; cpu++) {
		if (!(bytes[cpu / 8] & BIT(cpu % 8)))
			continue;
		if (cpu >= nr_cpu_ids || !cpu_present(cpu))
			return upmu_refuse(extack, EINVAL,
					   "there is no CPU %u; choose from the online CPUs, %*pbl",
					   cpu, cpumask_pr_args(cpu_online_mask));
		cpumask_set_cpu(cpu, cpus);
	}
	return 0;
}

static int request_parse_name(const struct nlattr *attr, char *name, struct upmu_extack *extack)
{
	/* The policy has seen to the length and the NUL. */
	strscpy(name, nla_data(attr), min(nla_len(attr), UPMU_MAX_NAME));
	if (!*name)
		return MALFORMED(extack, "an event's name is empty");
	for (; *name; name++) {
		if (!isascii(*name) || !isprint(*name))
			return MALFORMED(extack, "an event's name is not printable ASCII");
	}
	return 0;
}

static int request_parse_event(const struct nlattr *nest, struct upmu_event_spec *event,
			       struct upmu_extack *extack)
{
	const struct nlattr *name = nla_find_nested(nest, UPMU_E_NAME);
	const struct nlattr *type = nla_find_nested(nest, UPMU_E_TYPE);
	const struct nlattr *config = nla_find_nested(nest, UPMU_E_CONFIG);
	const struct nlattr *filter = nla_find_nested(nest, UPMU_E_FILTER);

	if (!name || !type || !config || !filter)
		return MALFORMED(extack, "an event lacks its name, type, config or filter");
	event->type = nla_get_u32(type);
	event->config = nla_get_u64(config);
	event->filter = nla_get_u32(filter);
	if (!event->filter || event->filter & ~(UPMU_FILTER_USER | UPMU_FILTER_KERNEL))
		return MALFORMED(extack, "an event's filter is not user, kernel or both");
	if (event->type != PERF_TYPE_HARDWARE && event->type != PERF_TYPE_HW_CACHE &&
	    event->type != PERF_TYPE_RAW)
		return MALFORMED(extack, "an event's type is not hardware, cache or raw");
	if (event->type != PERF_TYPE_RAW && event->config >> 32)
		return MALFORMED(extack, "a generic event's config has bits in its upper half");
	return request_parse_name(name, event->name, extack);
}

static int request_parse_group(const struct nlattr *nest, struct upmu_request_group *group,
			       struct upmu_extack *extack)
{
	const struct nlattr *attr;
	int rest, err = 0;

	group->all_cpus = true;
	nla_for_each_nested(attr, nest, rest) {
		if (nla_type(attr) == UPMU_A_CPUS) {
			group->all_cpus = false;
			err = upmu_request_cpus(attr, &group->cpus, extack);
		} else if (group->count == UPMU_MAX_EVENTS) {
			err = upmu_refuse(extack, ENOSPC,
					  "there are more than %d events; name fewer",
					  UPMU_MAX_EVENTS);
		} else {
			err = request_parse_event(attr, &group->event[group->count++], extack);
		}
		if (err)
			return err;
	}
	if (!group->all_cpus && cpumask_empty(&group->cpus))
		return upmu_refuse(extack, EINVAL, "the list of CPUs is empty; name at least one");
	return 0;
}

static int request_check_disjoint(const struct upmu_genl_request *request,
				  struct upmu_extack *extack)
{
	for (unsigned int i = 0; i < request->count; i++) {
		for (unsigned int j = 0; j < i; j++) {
			const struct upmu_request_group *a = &request->group[i],
							*b = &request->group[j];

			if (a->all_cpus || b->all_cpus || cpumask_intersects(&a->cpus, &b->cpus))
				return MALFORMED(extack, "two groups share a CPU");
		}
	}
	return 0;
}

struct upmu_genl_request *upmu_request_default(unsigned int groups)
{
	struct upmu_genl_request *request =
		kvzalloc(struct_size(request, group, groups), GFP_KERNEL);

	if (request) {
		request->count = groups;
		request->group[0].all_cpus = true;
	}
	return request;
}

struct upmu_genl_request *upmu_request_parse(const struct nlmsghdr *message,
					     struct upmu_extack *extack)
{
	struct upmu_genl_request *request;
	const struct nlattr *attr;
	unsigned int groups = 0;
	int rest, err;

	nlmsg_for_each_attr(attr, message, GENL_HDRLEN, rest) {
		if (nla_type(attr) == UPMU_A_GROUP)
			groups++;
	}
	if (groups > UPMU_MAX_GROUPS)
		return ERR_PTR(upmu_refuse(extack, E2BIG,
					   "the request has more than %d groups; send it in parts",
					   UPMU_MAX_GROUPS));
	request = upmu_request_default(max(groups, 1U));
	if (!request)
		return ERR_PTR(upmu_refuse_memory(extack));
	request->stop_watchdog = nlmsg_find_attr(message, GENL_HDRLEN, UPMU_A_STOP_WATCHDOG);
	request->dry_run = nlmsg_find_attr(message, GENL_HDRLEN, UPMU_A_DRY_RUN);

	groups = 0;
	nlmsg_for_each_attr(attr, message, GENL_HDRLEN, rest) {
		if (nla_type(attr) != UPMU_A_GROUP)
			continue;
		err = request_parse_group(attr, &request->group[groups++], extack);
		if (err)
			goto free_request;
	}
	err = request_check_disjoint(request, extack);
	if (err)
		goto free_request;
	return request;

free_request:
	kvfree(request);
	return ERR_PTR(err);
}
