// SPDX-License-Identifier: MIT
/*
 * Usage: fuzz-netlink SEED MESSAGES, in a guest, with the module loaded and idle.
 *
 * Sends requests with one known defect each, then random ones. The known defects must be refused
 * with a reason. No refusal may change what the module reports, and nor may anything from nobody.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <netlink/genl/genl.h>

#include <upmu.h>

#include "common.h"
#include "lib/netlink/control.h"
#include "lib/macros.h"
#include "lib/netlink/netlink.h"

#define BATCH 100

enum defect {
	NO_DEFECT,
	UNKNOWN_ATTRIBUTE,
	REPLY_ATTRIBUTE,
	FLAG_WITH_VALUE,
	TOO_MANY_GROUPS,
	GROUP_NOT_NESTED,
	UNKNOWN_IN_GROUP,
	NO_CPU,
	ABSENT_CPU,
	LONG_MASK,
	TOO_MANY_EVENTS,
	UNKNOWN_IN_EVENT,
	LONG_NAME,
	UNPRINTABLE_NAME,
	NO_TYPE,
	BAD_TYPE,
	SHORT_CONFIG,
	BAD_CONFIG,
	NO_FILTER,
	BAD_FILTER,
	TRUNCATED,
	DEFECTS
};

/* What holds the PMU during a batch, and who sends it. */
enum setting {
	IDLE,
	MACHINE,
	LEASED,
	UNPRIVILEGED,
	SETTINGS
};

static struct upmu_netlink conversation;
static struct {
	unsigned long accepted, refused;
} * tally;

static void put_name(struct nl_msg *msg, enum defect defect)
{
	char name[UPMU_MAX_NAME + 1] = "cycles";

	if (defect == LONG_NAME)
		memset(name, 'x', UPMU_MAX_NAME);
	if (defect == UNPRINTABLE_NAME)
		name[1] = '\033';
	nla_put_string(msg, UPMU_E_NAME, name);
}

static void put_event(struct nl_msg *msg, enum defect defect, bool wild)
{
	struct nlattr *nest = nla_nest_start(msg, UPMU_A_EVENT | NLA_F_NESTED);
	uint32_t type = defect == BAD_TYPE ? PERF_TYPE_TRACEPOINT : PERF_TYPE_HARDWARE;
	uint64_t config = defect == BAD_CONFIG ? 1ULL << 40 : PERF_COUNT_HW_CPU_CYCLES;
	uint32_t filter = defect == NO_FILTER ? 0 : defect == BAD_FILTER ? 5 : UPMU_FILTER_USER;

	if (!nest)
		return;
	if (wild) {
		type = random_below(PERF_TYPE_MAX);
		config = random_next() >> random_below(64) >> random_below(64);
		filter = 1 + random_below(3);
	}
	put_name(msg, defect);
	if (defect != NO_TYPE)
		nla_put_u32(msg, UPMU_E_TYPE, type);
	nla_put(msg, UPMU_E_CONFIG, defect == SHORT_CONFIG ? 4 : 8, &config);
	nla_put_u32(msg, UPMU_E_FILTER, filter);
	if (defect == UNKNOWN_IN_EVENT)
		nla_put_u32(msg, UPMU_E_COUNT, 0);
	nla_nest_end(msg, nest);
}

static void put_cpus(struct nl_msg *msg, enum defect defect, bool wild)
{
	uint8_t mask[UPMU_MAX_CPUS / 8 + 1] = { defect != NO_CPU };
	unsigned int size = defect == LONG_MASK ? sizeof(mask) : defect == ABSENT_CPU ? 900 : 1;

	mask[899] = defect == ABSENT_CPU;
	if (wild) {
		mask[0] = random_below(one_in(4) ? 256 : 4);
		size = random_below(one_in(4) ? sizeof(mask) : 10);
	}
	nla_put(msg, UPMU_A_CPUS, (int)size, mask);
}

static void put_group(struct nl_msg *msg, enum defect defect, bool wild)
{
	struct nlattr *nest = nla_nest_start(msg, UPMU_A_GROUP | NLA_F_NESTED);
	unsigned int events = defect == TOO_MANY_EVENTS ? UPMU_MAX_EVENTS + 1 : 1;

	if (!nest)
		return;
	if (wild)
		events = random_below(one_in(8) ? UPMU_MAX_EVENTS + 1 : 4);
	if (!wild || one_in(2))
		put_cpus(msg, defect, wild);
	while (events--)
		put_event(msg, defect, wild && one_in(2));
	if (defect == UNKNOWN_IN_GROUP)
		nla_put_u32(msg, UPMU_A_COUNT, 0);
	nla_nest_end(msg, nest);
	if (defect == GROUP_NOT_NESTED)
		nest->nla_type = UPMU_A_GROUP;
}

static struct nl_msg *new_request(unsigned int command, int flags)
{
	struct nl_msg *msg = upmu_netlink_request(conversation.family, command, flags);

	if (!msg)
		errx(2, "%s", upmu_error());
	return msg;
}

static struct nl_msg *build(unsigned int command, enum defect defect, bool wild)
{
	struct nl_msg *msg = new_request(command, wild && one_in(10) ? NLM_F_DUMP : 0);
	bool takes_groups = command == UPMU_CMD_ENABLE || command == UPMU_CMD_LEASE;
	unsigned int groups = wild ? random_below(3) : 1;

	if (defect == TOO_MANY_GROUPS)
		groups = UPMU_MAX_GROUPS + 1;
	if (takes_groups || one_in(10)) {
		nla_put(msg, UPMU_A_STOP_WATCHDOG, defect == FLAG_WITH_VALUE, "x");
		while (groups--)
			put_group(msg, defect, wild && defect != TOO_MANY_GROUPS);
	}
	if (wild && one_in(command == UPMU_CMD_AUDIT ? 2 : 20))
		put_cpus(msg, defect, true);
	if (wild && one_in(command == UPMU_CMD_DISABLE ? 2 : 20))
		nla_put_flag(msg, UPMU_A_FORCE);
	if (wild && one_in(takes_groups ? 4 : 20))
		nla_put_flag(msg, UPMU_A_DRY_RUN);
	if (wild && one_in(command == UPMU_CMD_LEASE ? 4 : 20))
		nla_put_u32(msg, UPMU_A_FD, one_in(2) ? random_below(8) : random_next());
	if (defect == UNKNOWN_ATTRIBUTE || defect == REPLY_ATTRIBUTE)
		nla_put_u32(msg, defect == REPLY_ATTRIBUTE ? UPMU_A_MODE : UPMU_A_COUNT, 0);
	if (defect == TRUNCATED && nlmsg_attrlen(nlmsg_hdr(msg), GENL_HDRLEN) > 8)
		nlmsg_hdr(msg)->nlmsg_len -= 6;
	return msg;
}

/* Past the netlink header, which only says where the message goes. */
static void mutate(struct nlmsghdr *header)
{
	static const uint8_t edges[] = { 0, 1, 3, 4, 5, 0x7f, 0x80, 0xff };
	uint8_t *payload = nlmsg_data(header);
	unsigned int size = nlmsg_datalen(header), at = random_below(size);

	if (one_in(8))
		header->nlmsg_len = NLMSG_HDRLEN + at;
	else if (size && one_in(2))
		payload[at] ^= 1U << random_below(8);
	else if (size)
		payload[at] = edges[random_below(ARRAY_SIZE(edges))];
}

static int digest_reply(struct nlmsghdr *reply, void *context)
{
	const uint8_t *payload = nlmsg_data(reply);
	uint64_t *digest = context;

	for (int i = 0; i < nlmsg_datalen(reply); i++)
		*digest = (*digest ^ payload[i]) * 0x100000001b3ULL;
	return 0;
}

/* Of everything that the module tells, generations included. */
static uint64_t digest_state(void)
{
	uint64_t digest = 1;

	for (int command = UPMU_CMD_GET_INFO; command <= UPMU_CMD_GET_LAYOUTS; command++) {
		struct nl_msg *msg =
			new_request(command, command == UPMU_CMD_GET_INFO ? 0 : NLM_F_DUMP);

		if (upmu_netlink_talk(&conversation, msg, digest_reply, &digest) < 0)
			errx(1, "query %d: %s", command, upmu_error());
		nlmsg_free(msg);
	}
	return digest;
}

static void reject(struct nl_msg *msg, const char *why)
{
	const struct nlmsghdr *header = nlmsg_hdr(msg);

	for (uint32_t i = 0; i < header->nlmsg_len && i < 400; i++)
		fprintf(stderr, "%02x%s", ((const uint8_t *)header)[i], i % 4 == 3 ? " " : "");
	errx(1, "%s (last error: %s)", why, upmu_error());
}

/* Frees msg, and returns the module's verdict. */
static int send_checked(struct nl_msg *msg, uint64_t *state, bool may_change)
{
	uint64_t before = *state, reply = 0;
	int result = upmu_netlink_talk(&conversation, msg, digest_reply, &reply);

	if (result == -EIO)
		reject(msg, "no verdict");
	*state = digest_state();
	if (*state != before && (result < 0 || !may_change))
		reject(msg,
		       result < 0 ? "a refusal changed the state" : "nobody changed the state");
	++*(result < 0 ? &tally->refused : &tally->accepted);
	nlmsg_free(msg);
	return result;
}

/* An ENABLE of at least this size, in groups of which each is valid. */
static struct nl_msg *build_large(uint32_t size)
{
	struct nl_msg *msg = new_request(UPMU_CMD_ENABLE, 0);

	if (nlmsg_expand(msg, size + nlmsg_get_max_size(msg)))
		errx(2, "out of memory");
	while (nlmsg_hdr(msg)->nlmsg_len < size)
		put_group(msg, NO_DEFECT, false);
	return msg;
}

/* The module judges all that fits the send buffer, and the kernel refuses the rest. */
static void send_large(uint64_t *state)
{
	int room, fd = nl_socket_get_fd(conversation.socket);
	socklen_t length = sizeof(room);
	struct nl_msg *msg;

	if (getsockopt(fd, SOL_SOCKET, SO_SNDBUF, &room, &length))
		err(2, "getsockopt");
	if (send_checked(build_large(room - 256), state, false) != -E2BIG ||
	    !strstr(upmu_error(), "groups; send it in parts"))
		errx(1, "a request that fills the send buffer: %s", upmu_error());
	msg = build_large(room);
	if (nl_send_auto(conversation.socket, msg) >= 0 || errno != EMSGSIZE)
		errx(1, "a request beyond the send buffer got no EMSGSIZE");
	if (digest_state() != *state)
		errx(1, "a request beyond the send buffer changed the state");
	nlmsg_free(msg);
}

static void send_known_defects(void)
{
	uint64_t state = digest_state();

	send_large(&state);
	for (int defect = NO_DEFECT + 1; defect < DEFECTS; defect++) {
		for (int i = 0; i < 2; i++) {
			unsigned int command = i ? UPMU_CMD_LEASE : UPMU_CMD_ENABLE;
			int result = send_checked(build(command, defect, false), &state, true);

			if (result >= 0)
				errx(1, "command %u took defect %d", command, defect);
			/* With no extended acknowledgement, the library falls back on strerror(). */
			if (strstr(upmu_error(), strerror(-result)))
				errx(1, "defect %d got no reason: %s", defect, upmu_error());
		}
	}
	if (send_checked(build(UPMU_CMD_ENABLE, NO_DEFECT, false), &state, true) < 0)
		errx(1, "the request with no defect: %s", upmu_error());
}

static void send_random(enum setting setting)
{
	const struct upmu_request request = { .stop_watchdog = true };
	uint64_t state;

	if ((setting == LEASED && upmu_control_lease(&request, -1) < 0) ||
	    (setting != LEASED && setting != IDLE && upmu_control_enable(&request, -1) < 0))
		errx(1, "%s", upmu_error());
	if (setting == UNPRIVILEGED && setuid(NOBODY))
		err(2, "setuid");
	state = digest_state();
	for (int i = 0; i < BATCH; i++) {
		unsigned int command = one_in(3) ? random_below(UPMU_CMD_COUNT + 1) :
				       one_in(3) ? UPMU_CMD_LEASE :
						   UPMU_CMD_ENABLE;
		struct nl_msg *msg = build(command, one_in(4) ? random_below(DEFECTS) : 0, true);

		while (one_in(2))
			mutate(nlmsg_hdr(msg));
		if (send_checked(msg, &state, setting != UNPRIVILEGED) < 0)
			continue;
		/* A lease that was replaced goes in the background. */
		upmu_control_audit(NULL, NULL);
		if (setting == IDLE)
			upmu_control_disable(false, NULL);
		state = digest_state();
	}
}

/* In a process of its own, since only its end leaves a lease. Batch 0 has the known defects. */
static void run_batch(uint64_t seed, uint64_t batch)
{
	struct upmu_info info;
	int status = 1;

	if (!fork()) {
		random_seed(seed << 24 ^ batch);
		if (upmu_netlink_open(&conversation) < 0)
			errx(2, "%s", upmu_error());
		if (batch)
			send_random(batch % SETTINGS);
		else
			send_known_defects();
		_exit(0);
	}
	wait(&status);
	if (status)
		errx(1, "batch %lu failed with status %#x", (unsigned long)batch, status);
	if (upmu_control_disable(false, NULL) < 0 || upmu_control_audit(NULL, &info) < 0)
		errx(1, "%s", upmu_error());
	if (info.mode != UPMU_MODE_IDLE || info.changes)
		errx(1, "batch %lu left the PMU held", (unsigned long)batch);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: fuzz-netlink SEED MESSAGES");
	tally = share(sizeof(*tally));
	for (uint64_t batch = 0; batch <= number_argument(argv[2]) / BATCH; batch++)
		run_batch(number_argument(argv[1]), batch);
	printf("seed %s: %lu messages accepted, %lu refused with no change\n", argv[1],
	       tally->accepted, tally->refused);
	return 0;
}
