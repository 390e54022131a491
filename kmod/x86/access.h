/* SPDX-License-Identifier: GPL-2.0 */
/* CR4.PCE. Linux recomputes it at each change of address space, so this changes its inputs. */
#ifndef UPMU_X86_ACCESS_H
#define UPMU_X86_ACCESS_H

#include "../arch.h"

int upmu_x86_access_open(struct upmu_extack *extack);
void upmu_x86_access_close(void);

#endif
