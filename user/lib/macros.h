/* SPDX-License-Identifier: MIT */
#ifndef UPMU_LIB_MACROS_H
#define UPMU_LIB_MACROS_H

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define UNUSED __attribute__((unused))

/* The compiler moves no memory access across it. */
#define barrier() __asm__ __volatile__("" : : : "memory")

#endif
