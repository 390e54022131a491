// SPDX-License-Identifier: MIT
#include <benchmark/benchmark.h>

#include "allocating.h"

template <void (*work)()> static void measure(benchmark::State &state)
{
	for ([[maybe_unused]] auto iteration : state)
		work();
}

#define DEFINE(name) BENCHMARK(measure<work_##name>)->Name(#name);
WORKLOADS(DEFINE)
ALLOCATING(DEFINE)

BENCHMARK_MAIN();
