/* SPDX-License-Identifier: GPL-2.0 */
/* Machine-wide mode. Call with upmu_mutex held. */
#ifndef UPMU_SYSWIDE_H
#define UPMU_SYSWIDE_H

#include "cpu.h"

int upmu_machine_enable(const struct upmu_request *request, struct upmu_refusal *why);
int upmu_machine_disable(bool force, struct upmu_refusal *why);
/* NULL unless the mode is on. */
const struct upmu_claim *upmu_machine_claim(void);

#endif
