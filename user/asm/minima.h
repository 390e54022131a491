/* SPDX-License-Identifier: MIT */
/* The arithmetic of a measurement. Noise only adds, so the least sample is the best. */
#ifndef UPMU_ASM_MINIMA_H
#define UPMU_ASM_MINIMA_H

#include <stdbool.h>
#include <stdint.h>

#define ASM_KEPT 4

enum asm_length {
	ASM_SHORT, /* unroll copies in the loop */
	ASM_LONG, /* twice as many */
	ASM_LENGTHS
};

/* The least samples of one quantity, in rising order. Zeroed, it is empty. */
struct asm_minima {
	unsigned int kept[ASM_LENGTHS];
	uint64_t least[ASM_LENGTHS][ASM_KEPT];
};

void asm_minima_add(struct asm_minima *minima, enum asm_length length, uint64_t sample);
/* Long less short, for each of the copies that the long run has more. NaN if either is empty. */
double asm_minima_per_copy(const struct asm_minima *minima, double copies);
/*
 * Whether other samples confirm both minima: all that are kept lie within 1% of the difference.
 * resolution is the step of the samples, which is allowed on top.
 */
bool asm_minima_steady(const struct asm_minima *minima, double resolution);

#endif
