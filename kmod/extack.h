/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_EXTACK_H
#define UPMU_EXTACK_H

#include <linux/kernel.h>

/* One sentence for the requester: "the cause; the cure". */
struct upmu_refusal {
	char text[384];
};

/* Evaluates to -code. */
#define upmu_refuse(why, code, ...) \
	(scnprintf((why)->text, sizeof((why)->text), __VA_ARGS__), -(code))

static inline int upmu_refuse_memory(struct upmu_refusal *why)
{
	return upmu_refuse(why, ENOMEM, "the kernel is out of memory; free some and try again");
}

#endif
