/* SPDX-License-Identifier: MIT */
/* The sampling of a snippet that has survived a first run. */
#ifndef UPMU_ASM_SAMPLE_H
#define UPMU_ASM_SAMPLE_H

#include "execute.h"

/* Fills runner->result. Fails as upmu_open() and asm_program_build() do, or with -EAGAIN. */
int asm_sample(struct asm_runner *runner);

#endif
