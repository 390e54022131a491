/* SPDX-License-Identifier: GPL-2.0 */
/* Machine-wide mode. Call with upmu_mutex held. */
#ifndef UPMU_SYSWIDE_H
#define UPMU_SYSWIDE_H

#include "cpu.h"

int upmu_syswide_enable(const struct upmu_genl_request *request, struct upmu_extack *extack);
int upmu_syswide_disable(bool force, struct upmu_extack *extack);
/* NULL unless the mode is on. */
const struct upmu_context *upmu_syswide_context(void);

#endif
