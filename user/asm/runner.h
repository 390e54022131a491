/* SPDX-License-Identifier: MIT */
/* The child's side of a measurement. */
#ifndef UPMU_ASM_RUNNER_H
#define UPMU_ASM_RUNNER_H

/* The child's main function; data is its struct asm_runner. */
int asm_runner_main(void *data);

#endif
