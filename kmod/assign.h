/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_ASSIGN_H
#define UPMU_ASSIGN_H

#include "backend.h"

bool upmu_assign(const u64 *allowed, unsigned int count, u64 usable, u64 fixed, u8 *counter);

#endif
