/* SPDX-License-Identifier: MIT */
/* The module source. module.c attaches to it, module_read.c and fast.c read it. */
#ifndef UPMU_LIB_SOURCE_MODULE_H
#define UPMU_LIB_SOURCE_MODULE_H

#include "lib/handle.h"

/* module_read.c has this. */
extern const struct upmu_source_ops upmu_module_source;

/* As struct upmu_source_ops has them. */
int upmu_module_open(struct upmu *u, uint32_t wanted);
void upmu_module_close(struct upmu *u);
/* NULL if the handle has not met the layout yet. */
struct upmu_group *upmu_module_known_group(const struct upmu *u, uint32_t layout);
/* The group for a layout that is not 0; a new one may take a question to the module. */
struct upmu_group *upmu_module_group(struct upmu *u, uint32_t layout);

#endif
