/* SPDX-License-Identifier: GPL-2.0 */
/* A status page, and the descriptors that are attached to it. */
#ifndef UPMU_PAGE_H
#define UPMU_PAGE_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/pid.h>

#include "uapi/upmu_uapi.h"

/* Outlives its lease or mode for as long as a reader has it. */
struct upmu_status_page {
	struct kref ref;
	struct upmu_page *user;
	struct list_head readers; /* under upmu_mutex */
};

/* One open /dev/upmu. */
struct upmu_reader {
	struct upmu_status_page *page; /* NULL until attached, then constant */
	struct list_head node;
	struct pid *process; /* the one that attached it */
};

/* With one reference, for the caller; NULL without memory. */
struct upmu_status_page *upmu_page_create(u32 lease);
void upmu_page_put(struct upmu_status_page *page);
void upmu_page_attach(struct upmu_status_page *page, struct upmu_reader *reader);
bool upmu_page_has_reader(const struct upmu_status_page *page, const struct pid *process);
/* Fills in the readers' distinct pids, up to max, and returns how many. */
unsigned int upmu_page_pids(const struct upmu_status_page *page, u32 *pids, unsigned int max);

#endif
