/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_EXTACK_H
#define UPMU_EXTACK_H

#include <linux/kernel.h>

/* One sentence for the requester: "the cause; the cure". */
struct upmu_extack {
	char text[384];
};

/* Evaluates to -code. */
#define upmu_refuse(extack, code, ...) \
	(scnprintf((extack)->text, sizeof((extack)->text), __VA_ARGS__), -(code))

static inline int upmu_refuse_memory(struct upmu_extack *extack)
{
	return upmu_refuse(extack, ENOMEM, "the kernel is out of memory; free some and try again");
}

#endif
