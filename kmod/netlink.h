/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family: commands, dumps, and the news of changes. */
#ifndef UPMU_NETLINK_H
#define UPMU_NETLINK_H

int upmu_netlink_init(void);
/* No command is running on return, and nothing more will be sent. */
void upmu_netlink_exit(void);

#endif
