// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "execute.h"

uint64_t asm_execute(struct asm_runner *runner, const struct asm_program *program, uint64_t passes,
		     struct upmu *u, struct upmu_sample *sample)
{
	uint64_t ticks;

	runner->running = *program;
	if (u)
		upmu_start(u, sample);
	ticks = upmu_ticks_ordered();
	runner->stack_moved = asm_program_run(program, &runner->memory, passes);
	ticks = upmu_ticks_ordered() - ticks;
	if (u)
		upmu_stop(u, sample);
	if (runner->stack_moved)
		_exit(1);
	runner->running.entry = NULL;
	runner->progress++;
	return ticks;
}
