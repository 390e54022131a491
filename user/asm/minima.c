// SPDX-License-Identifier: MIT
#include <math.h>

#include "minima.h"

#define TOLERANCE 0.01

void asm_minima_add(struct asm_minima *minima, enum asm_length length, uint64_t sample)
{
	uint64_t *least = minima->least[length];
	unsigned int at = minima->kept[length];

	if (at < ASM_KEPT)
		minima->kept[length]++;
	else if (sample >= least[--at])
		return;
	for (; at && least[at - 1] > sample; at--)
		least[at] = least[at - 1];
	least[at] = sample;
}

double asm_minima_per_copy(const struct asm_minima *minima, double copies)
{
	if (!minima->kept[ASM_SHORT] || !minima->kept[ASM_LONG])
		return NAN;
	return (double)(int64_t)(minima->least[ASM_LONG][0] - minima->least[ASM_SHORT][0]) / copies;
}

bool asm_minima_steady(const struct asm_minima *minima, double resolution)
{
	double difference = asm_minima_per_copy(minima, 1);

	for (int length = 0; length < ASM_LENGTHS; length++) {
		const uint64_t *least = minima->least[length];

		if (minima->kept[length] < ASM_KEPT ||
		    (double)(least[ASM_KEPT - 1] - least[0]) > TOLERANCE * difference + resolution)
			return false;
	}
	return difference > 0;
}
