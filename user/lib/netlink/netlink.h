/* SPDX-License-Identifier: MIT */
/* One conversation with the module over generic netlink. */
#ifndef UPMU_LIB_NETLINK_NETLINK_H
#define UPMU_LIB_NETLINK_NETLINK_H

#include <stdint.h>

struct nl_msg;
struct nl_sock;
struct nlmsghdr;

struct upmu_netlink {
	struct nl_sock *socket;
	int family;
};

/* Called for each message of a reply; returns 0 or the result of upmu_fail(). */
typedef int upmu_netlink_reader(struct nlmsghdr *reply, void *context);

/* -ENOENT if the module is not loaded. */
int upmu_netlink_open(struct upmu_netlink *link);
void upmu_netlink_close(struct upmu_netlink *link);

/* A request with room for any attributes, or NULL with the error set. */
struct nl_msg *upmu_netlink_request(int family, uint8_t command, int flags);
/* Sends request and reads the whole reply. -EAGAIN if things changed under a dump. */
int upmu_netlink_talk(struct upmu_netlink *link, struct nl_msg *request, upmu_netlink_reader *read,
		      void *context);
/* Sets the error from an NLMSG_ERROR or NLMSG_DONE message, and returns it; 0 if there is none. */
int upmu_netlink_ack_error(const struct nlmsghdr *ack);

/* From now on, link hears of changes to cores, and of the module's unloading. */
int upmu_netlink_subscribe(struct upmu_netlink *link);
/* Sleeps until there is news, and discards it. */
int upmu_netlink_wait(struct upmu_netlink *link);

#endif
