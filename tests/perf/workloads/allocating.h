/* SPDX-License-Identifier: MIT */
/* Work that allocates or has a rare cost, compiled once and linked under each harness. */
#ifndef ALLOCATING_H
#define ALLOCATING_H

#include "workloads.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ALLOCATING(X) X(vector) X(map) X(fresh) X(rare)
ALLOCATING(DECLARE)

#ifdef __cplusplus
}
#endif

#endif
