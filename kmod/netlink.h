/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_NETLINK_H
#define UPMU_NETLINK_H

#include <net/genetlink.h>

extern struct genl_family upmu_genl;

/* netlink_capable() asks of both the socket's opener and the sender, in the first namespace. */
static inline bool upmu_may_monitor(const struct sk_buff *request)
{
	return netlink_capable(request, CAP_PERFMON) || netlink_capable(request, CAP_SYS_ADMIN);
}

#endif
