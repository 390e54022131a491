/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's pure files take from the kernel, so that a test can include them. */
#ifndef UPMU_TESTS_KERNEL_H
#define UPMU_TESTS_KERNEL_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

/* As in the kernel's build: a back end's functions have the signatures of the table. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#endif
