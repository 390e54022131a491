/* SPDX-License-Identifier: GPL-2.0 */
/* Machine-wide mode: each CPU keeps its own counts, and everyone may read them. */
#ifndef UPMU_SYSWIDE_H
#define UPMU_SYSWIDE_H

#include "reserve.h"

/*
 * Starts the mode or adds CPUs to it. A mode that is started with a reader ends with its last one.
 * Fails as upmu_reserve() does, or with -EBUSY under leases.
 */
int upmu_syswide_enable(const struct upmu_genl_request *request, struct upmu_reader *reader,
			struct upmu_extack *extack);
void upmu_syswide_reader_closed(void);
/* Fails with -EBUSY while readers are attached, unless forced. */
int upmu_syswide_disable(bool force, struct upmu_extack *extack);
/* NULL unless the mode is on. */
const struct upmu_context *upmu_syswide_context(void);
/* What the caller would read: its lease's context, or else the above. */
const struct upmu_context *upmu_current_context(void);

#endif
