// SPDX-License-Identifier: MIT
/* The GPU timer, against the stand-in driver that lies beside this program's folder. */
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include <upmu.h>
#include <upmu/gpu.h>

#include "../gpu/stand-in.h"

static struct stand_in *driver;
static struct upmu_gpu *gpu;

static int reset(void **state)
{
	(void)state;
	memset(driver, 0, sizeof(*driver));
	return 0;
}

static int close_timer(void **state)
{
	(void)state;
	upmu_gpu_close(gpu);
	gpu = NULL;
	return driver->events;
}

static void fail_call(const char *name, unsigned int failure)
{
	driver->failing = name;
	driver->failure = failure;
}

static void assert_refused(int result, int code, const char *words)
{
	assert_int_equal(result, -code);
	assert_non_null(strstr(upmu_error(), words));
}

static double time_work(struct CUstream_st *stream, double ms)
{
	double ns;

	assert_int_equal(upmu_gpu_start(gpu, stream), 0);
	(stream ? stream : &driver->default_stream)->ms += ms;
	assert_int_equal(upmu_gpu_stop(gpu), 0);
	assert_int_equal(upmu_gpu_elapsed(gpu, &ns), 0);
	return ns;
}

static void calls_come_in_order(void **state)
{
	(void)state;
	assert_int_equal(upmu_gpu_open(&gpu), 0);
	assert_string_equal(upmu_gpu_name(gpu), "Stand-in GPU 0");
	assert_true(time_work(NULL, 2.5) == 2.5e6);
	assert_string_equal(
		driver->calls,
		"cuInit cuCtxGetCurrent cuDeviceGet cuDevicePrimaryCtxRetain cuCtxSetCurrent "
		"cuCtxGetDevice cuDeviceGetName cuEventCreate cuEventCreate "
		"cuStreamIsCapturing cuEventRecord cuStreamIsCapturing cuEventRecord "
		"cuEventSynchronize cuEventElapsedTime ");
}

static void keeps_the_callers_context_and_stream(void **state)
{
	struct CUstream_st stream = { .ms = 1000 };

	(void)state;
	driver->has_context = true;
	driver->device = 3;
	assert_int_equal(upmu_gpu_open(&gpu), 0);
	assert_string_equal(upmu_gpu_name(gpu), "Stand-in GPU 3");
	assert_null(strstr(driver->calls, "cuCtxSetCurrent"));
	assert_true(time_work(&stream, 0.125) == 125e3);
	assert_true(time_work(NULL, 8) == 8e6);
}

static void no_gpu_is_unavailable(void **state)
{
	(void)state;
	fail_call("cuInit", 100);
	assert_refused(upmu_gpu_open(&gpu), ENODEV, "GPU time is unavailable");
	assert_non_null(strstr(upmu_error(), "100: the stand-in's words"));
	fail_call("cuDevicePrimaryCtxRetain", 12345);
	assert_refused(upmu_gpu_open(&gpu), ENODEV, "12345: the driver has no text");
	assert_null(gpu);
}

static void half_an_open_leaks_nothing(void **state)
{
	(void)state;
	fail_call("cuEventCreate", 2);
	driver->grace = 1;
	assert_refused(upmu_gpu_open(&gpu), ENOMEM, "GPU's memory");
	assert_int_equal(driver->events, 0);
}

static void no_stale_time(void **state)
{
	struct CUstream_st foreign = { .foreign = true };
	double ns = 1;

	(void)state;
	assert_int_equal(upmu_gpu_open(&gpu), 0);
	assert_refused(upmu_gpu_stop(gpu), EINVAL, "not running");
	time_work(NULL, 1);
	assert_int_equal(upmu_gpu_start(gpu, NULL), 0);
	assert_refused(upmu_gpu_elapsed(gpu, &ns), EINVAL, "no finished interval");
	assert_true(isnan(ns));
	time_work(NULL, 1);
	assert_refused(upmu_gpu_start(gpu, &foreign), EINVAL, "stream of the device");
	assert_refused(upmu_gpu_elapsed(gpu, &ns), EINVAL, "no finished interval");
}

static void a_failed_kernel_has_no_time(void **state)
{
	double ns = 1;

	(void)state;
	assert_int_equal(upmu_gpu_open(&gpu), 0);
	time_work(NULL, 1);
	fail_call("cuEventSynchronize", 700);
	assert_refused(upmu_gpu_elapsed(gpu, &ns), EIO, "CUDA error 700");
	assert_true(isnan(ns));
}

static void a_capture_is_left_alone(void **state)
{
	struct CUstream_st stream = { .capturing = true };

	(void)state;
	assert_int_equal(upmu_gpu_open(&gpu), 0);
	assert_refused(upmu_gpu_start(gpu, &stream), EBUSY, "graph");
	assert_null(strstr(driver->calls, "cuEventRecord"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, reset, close_timer)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(calls_come_in_order),     TEST(keeps_the_callers_context_and_stream),
		TEST(no_gpu_is_unavailable),   TEST(half_an_open_leaks_nothing),
		TEST(no_stale_time),	       TEST(a_failed_kernel_has_no_time),
		TEST(a_capture_is_left_alone),
	};
	char path[PATH_MAX];
	void *library;

	(void)argc;
	/* Once it is loaded, its soname answers the timer's own dlopen(). */
	snprintf(path, sizeof(path), "%s/../gpu/libcuda.so.1", dirname(argv[0]));
	library = dlopen(path, RTLD_NOW);
	if (!library) {
		fprintf(stderr, "%s; run 'make unit-programs'\n", dlerror());
		return 1;
	}
	driver = dlsym(library, "stand_in");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
