// SPDX-License-Identifier: MIT
/* The harness's GPU column on a real GPU. Each argument is the kernel's duration in us. */
#include <upmu/bench.h>

#include "spin.cuh"

UPMU_BENCH(kernel, UPMU_ARGS(10, 100, 1000, 10000))
{
	upmu_bench_gpu(b, NULL);
	UPMU_LOOP(b) {
		spin<<<1, 1>>>(upmu_bench_arg(b) * 1000);
	}
}

/* A kernel launched in an untimed section is no part of any time. */
UPMU_BENCH(paused, UPMU_ARGS(1000))
{
	upmu_bench_gpu(b, NULL);
	UPMU_LOOP(b) {
		spin<<<1, 1>>>(upmu_bench_arg(b) * 1000);
		upmu_bench_pause(b);
		spin<<<1, 1>>>(500000);
		upmu_bench_resume(b);
	}
}
