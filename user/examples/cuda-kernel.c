// SPDX-License-Identifier: MIT
/*
 * A CUDA kernel, y = a * x + y, on more and more floats. CPU time is what the launches and the wait
 * cost this thread; GPU time is what the stream took. Small sizes are bound by the launch, and large
 * ones by the GPU's memory.
 *
 * So that it builds with no CUDA toolkit, the kernel is PTX and the driver is loaded at run time.
 * With nvcc, the loop's body would be saxpy<<<blocks, THREADS>>>(n, a, x, y), and the rest the same.
 */
#include <dlfcn.h>
#include <stdint.h>

#include <upmu/bench.h>
#include <upmu/gpu.h>

#define THREADS 256
#define MOST_FLOATS (1 << 26)

static const char ptx[] =
	".version 6.0\n"
	".target sm_50\n"
	".address_size 64\n"
	".visible .entry saxpy(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y)\n"
	"{\n"
	"	.reg .pred past_end;\n"
	"	.reg .u32 block, threads, i, count;\n"
	"	.reg .u64 xi, yi;\n"
	"	.reg .f32 factor, u, v;\n"
	"	mov.u32 block, %ctaid.x;\n"
	"	mov.u32 threads, %ntid.x;\n"
	"	mov.u32 i, %tid.x;\n"
	"	mad.lo.u32 i, block, threads, i;\n"
	"	ld.param.u32 count, [n];\n"
	"	setp.ge.u32 past_end, i, count;\n"
	"	@past_end ret;\n"
	"	ld.param.f32 factor, [a];\n"
	"	ld.param.u64 xi, [x];\n"
	"	ld.param.u64 yi, [y];\n"
	"	mad.wide.u32 xi, i, 4, xi;\n"
	"	mad.wide.u32 yi, i, 4, yi;\n"
	"	ld.global.f32 u, [xi];\n"
	"	ld.global.f32 v, [yi];\n"
	"	fma.rn.f32 v, factor, u, v;\n"
	"	st.global.f32 [yi], v;\n"
	"	ret;\n"
	"}\n";

/* From the driver API. Each returns 0 for success. */
static int (*load_module)(void **module, const void *image);
static int (*get_function)(void **function, void *module, const char *name);
static int (*allocate)(uint64_t *address, size_t bytes);
static int (*fill)(uint64_t address, unsigned int word, size_t words);
static int (*launch)(void *function, unsigned int blocks_x, unsigned int blocks_y,
		     unsigned int blocks_z, unsigned int threads_x, unsigned int threads_y,
		     unsigned int threads_z, unsigned int shared_bytes, void *stream,
		     void **arguments, void **extra);

static void *kernel;
static uint64_t x, y;

static int load_driver(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW);

	load_module = dlsym(driver, "cuModuleLoadData");
	get_function = dlsym(driver, "cuModuleGetFunction");
	allocate = dlsym(driver, "cuMemAlloc_v2");
	fill = dlsym(driver, "cuMemsetD32_v2");
	launch = dlsym(driver, "cuLaunchKernel");
	return load_module && get_function && allocate && fill && launch ? 0 : -1;
}

/* Every size shares one kernel and one pair of arrays, which last as long as the program. */
static void prepare(struct upmu_bench *b)
{
	const unsigned int one = 0x3f800000;
	struct upmu_gpu *gpu;
	void *module;

	if (kernel)
		return;
	/* Opening a timer starts the driver and makes a context, or says why it cannot. */
	if (upmu_gpu_open(&gpu) < 0) {
		upmu_bench_skip(b, upmu_error());
		return;
	}
	upmu_gpu_close(gpu);
	if (load_driver() || allocate(&x, 2 * sizeof(float) * MOST_FLOATS) ||
	    fill(x, one, 2 * (size_t)MOST_FLOATS) || load_module(&module, ptx) ||
	    get_function(&kernel, module, "saxpy"))
		upmu_bench_fail(b, "cannot put the kernel and 512 MiB on the GPU; see nvidia-smi");
	y = x + sizeof(float) * MOST_FLOATS;
}

UPMU_BENCH(saxpy, UPMU_RANGE(1 << 10, MOST_FLOATS, 16), UPMU_SETUP(prepare))
{
	unsigned int n = upmu_bench_arg(b), blocks = (n + THREADS - 1) / THREADS;
	float a = 0.5F;
	void *arguments[] = { &n, &a, &x, &y };
	int failed = 0;

	upmu_bench_gpu(b, NULL);
	upmu_bench_bytes(b, 3.0 * sizeof(float) * n);
	UPMU_LOOP(b) {
		failed |= launch(kernel, blocks, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL);
	}
	if (failed)
		upmu_bench_fail(b, "a launch failed; run the program under compute-sanitizer");
}
