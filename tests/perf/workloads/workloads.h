/* SPDX-License-Identifier: MIT */
/* Five kinds of work, compiled once and linked under each harness. */
#ifndef WORKLOADS_H
#define WORKLOADS_H

#ifdef __cplusplus
extern "C" {
#endif

#define WORKLOADS(X) X(hash) X(sort) X(copy) X(chase) X(matrix)

#define DECLARE(name) void work_##name(void);
WORKLOADS(DECLARE)

#ifdef __cplusplus
}
#endif

#endif
