/* SPDX-License-Identifier: MIT */
#ifndef UPMU_LIB_ERROR_H
#define UPMU_LIB_ERROR_H

#include <upmu/api.h>

#define UPMU_ERROR_SIZE 1024

/*
 * Sets this thread's upmu_error() and returns -code. The sentence starts in lower case and has no
 * full stop: "the cause; the cure". Exported for upmu's other libraries only.
 */
UPMU_API int upmu_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
