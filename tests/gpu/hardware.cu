// SPDX-License-Identifier: MIT
/* The timer on a real GPU: against a kernel of known duration, and against the runtime's events. */
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <upmu.h>
#include <upmu/gpu.h>

#include "spin.cuh"

#define BUSY_NS 200000

#define CHECK(condition)                                                                 \
	do {                                                                             \
		if (!(condition)) {                                                      \
			fprintf(stderr, "line %d: %s fails; last error: %s\n", __LINE__, \
				#condition, upmu_error());                               \
			exit(1);                                                         \
		}                                                                        \
	} while (0)

static __global__ void crash(int *nowhere)
{
	*nowhere = 1;
}

static double median(std::vector<double> &values)
{
	std::sort(values.begin(), values.end());
	return values[values.size() / 2];
}

static void compare(upmu_gpu *gpu, cudaStream_t stream, const char *name, unsigned long long ns)
{
	std::vector<double> ours(21), theirs(21);
	cudaEvent_t start, stop;
	float ms;

	CHECK(!cudaEventCreate(&start) && !cudaEventCreate(&stop));
	for (size_t i = 0; i < ours.size(); i++) {
		/* A busy stream hides the CPU's time to launch, which varies by several us. */
		spin<<<1, 1, 0, stream>>>(BUSY_NS);
		CHECK(!upmu_gpu_start(gpu, stream));
		spin<<<1, 1, 0, stream>>>(ns);
		CHECK(!upmu_gpu_stop(gpu) && !upmu_gpu_elapsed(gpu, &ours[i]));

		spin<<<1, 1, 0, stream>>>(BUSY_NS);
		CHECK(!cudaEventRecord(start, stream));
		spin<<<1, 1, 0, stream>>>(ns);
		CHECK(!cudaEventRecord(stop, stream) && !cudaEventSynchronize(stop));
		CHECK(!cudaEventElapsedTime(&ms, start, stop));
		theirs[i] = ms * 1e6;
	}
	printf("%-12s %10.1f %10.1f %10.1f\n", name, ns / 1e3, median(ours) / 1e3,
	       median(theirs) / 1e3);
	CHECK(fabs(median(ours) - ns) < 20e3 + ns / 1e3);
	CHECK(fabs(median(ours) - median(theirs)) < 5e3);
}

/* Work on another stream is no part of the interval. */
static void other_stream(upmu_gpu *gpu, cudaStream_t stream)
{
	cudaStream_t other;
	double ns;

	CHECK(!cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
	CHECK(!upmu_gpu_start(gpu, stream));
	spin<<<1, 1, 0, other>>>(100000000);
	spin<<<1, 1, 0, stream>>>(1000000);
	CHECK(!upmu_gpu_stop(gpu) && !upmu_gpu_elapsed(gpu, &ns));
	CHECK(ns > 0.99e6 && ns < 50e6);
	CHECK(!cudaDeviceSynchronize());
}

/* The refusal leaves the capture whole, and the graph's launch can be timed. */
static void graph(upmu_gpu *gpu, cudaStream_t stream)
{
	cudaGraphExec_t launchable;
	cudaGraph_t captured;
	double ns;

	CHECK(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	CHECK(upmu_gpu_start(gpu, stream) == -EBUSY);
	spin<<<1, 1, 0, stream>>>(1000000);
	CHECK(!cudaStreamEndCapture(stream, &captured));
	CHECK(!cudaGraphInstantiateWithFlags(&launchable, captured, 0));
	CHECK(!upmu_gpu_start(gpu, stream) && !cudaGraphLaunch(launchable, stream));
	CHECK(!upmu_gpu_stop(gpu) && !upmu_gpu_elapsed(gpu, &ns) && ns > 0.99e6);
}

/* Last, since it ends the context. */
static void failed_kernel(upmu_gpu *gpu)
{
	double ns;

	CHECK(!upmu_gpu_start(gpu, NULL));
	crash<<<1, 1>>>(NULL);
	upmu_gpu_stop(gpu);
	CHECK(upmu_gpu_elapsed(gpu, &ns) < 0 && std::isnan(ns));
	printf("After a kernel that crashed: %s\n", upmu_error());
}

int main()
{
	cudaStream_t stream;
	upmu_gpu *gpu;

	CHECK(!upmu_gpu_open(&gpu));
	CHECK(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	printf("%s; medians of 21, in us\n%-12s %10s %10s %10s\n", upmu_gpu_name(gpu), "stream",
	       "kernel", "upmu", "runtime");
	for (unsigned long long ns : { 0, 10000, 100000, 1000000, 10000000, 100000000 })
		compare(gpu, stream, "own", ns);
	compare(gpu, NULL, "default", 1000000);
	compare(gpu, cudaStreamPerThread, "per-thread", 1000000);
	other_stream(gpu, stream);
	graph(gpu, stream);
	failed_kernel(gpu);
	upmu_gpu_close(gpu);
	puts("All checks passed.");
	return 0;
}
