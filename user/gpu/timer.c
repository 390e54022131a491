// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include <upmu/gpu.h>

#include "driver.h"
#include "lib/error.h"

struct upmu_gpu {
	struct upmu_cuda cuda;
	struct CUevent_st *start, *stop;
	struct CUstream_st *stream;
	const struct CUevent_st *recorded; /* the last, or NULL outside an interval */
	char name[256];
};

static int check_result(const struct upmu_gpu *gpu, unsigned int result, const char *action)
{
	const char *cure = "look for an earlier launch that failed, with compute-sanitizer";
	int code = EIO;

	if (result == UPMU_CUDA_SUCCESS)
		return 0;
	if (result == UPMU_CUDA_ERROR_OUT_OF_MEMORY) {
		code = ENOMEM;
		cure = "free some of the GPU's memory";
	} else if (result == UPMU_CUDA_ERROR_INVALID_HANDLE) {
		code = EINVAL;
		cure = "use a live stream of the device that was current at upmu_gpu_open()";
	}
	return upmu_fail(code, "cannot %s (CUDA error %u: %s); %s", action, result,
			 upmu_cuda_describe(&gpu->cuda, result), cure);
}

/* A context made here is never released, since the caller's allocations come to live in it. */
static unsigned int need_context(const struct upmu_cuda *cuda)
{
	struct CUctx_st *context = NULL;
	unsigned int result = cuda->context_get(&context);
	int device = 0;

	if (result || context)
		return result;
	result = cuda->device_get(&device, 0);
	if (!result)
		result = cuda->primary_retain(&context, device);
	return result ? result : cuda->context_set(context);
}

static int create_events(struct upmu_gpu *gpu)
{
	const struct upmu_cuda *cuda = &gpu->cuda;
	unsigned int result = need_context(cuda);
	int device = 0;

	if (result)
		return upmu_fail(
			ENODEV,
			"GPU time is unavailable: no context can be made on device 0 (CUDA error %u: %s); check with nvidia-smi that it is free",
			result, upmu_cuda_describe(cuda, result));
	result = cuda->context_device(&device);
	if (!result)
		result = cuda->device_name(gpu->name, sizeof(gpu->name) - 1, device);
	if (!result)
		result = cuda->event_create(&gpu->start, UPMU_CU_EVENT_DEFAULT);
	if (!result)
		result = cuda->event_create(&gpu->stop, UPMU_CU_EVENT_DEFAULT);
	return check_result(gpu, result, "make a GPU timer");
}

int upmu_gpu_open(struct upmu_gpu **gpu)
{
	struct upmu_gpu *made = calloc(1, sizeof(*made));
	int err;

	*gpu = NULL;
	if (!made)
		return upmu_fail(ENOMEM, "out of memory for a GPU timer; free some and try again");
	err = upmu_cuda_load(&made->cuda);
	if (!err)
		err = create_events(made);
	if (err)
		upmu_gpu_close(made);
	else
		*gpu = made;
	return err;
}

void upmu_gpu_close(struct upmu_gpu *gpu)
{
	if (!gpu)
		return;
	if (gpu->start)
		gpu->cuda.event_destroy(gpu->start);
	if (gpu->stop)
		gpu->cuda.event_destroy(gpu->stop);
	free(gpu);
}

const char *upmu_gpu_name(const struct upmu_gpu *gpu)
{
	return gpu->name;
}

/* A failure ends the interval, so that an older time is never taken for this one's. */
static int record_event(struct upmu_gpu *gpu, struct CUevent_st *event)
{
	unsigned int capture = UPMU_CU_STREAM_CAPTURE_STATUS_NONE;
	unsigned int result = gpu->cuda.stream_capturing(gpu->stream, &capture);

	gpu->recorded = NULL;
	/* A captured event has no time, and waiting for one would spoil the caller's graph. */
	if (!result && capture != UPMU_CU_STREAM_CAPTURE_STATUS_NONE)
		return upmu_fail(
			EBUSY,
			"the stream is being captured into a graph, so nothing runs; time the graph's launch instead");
	if (!result)
		result = gpu->cuda.event_record(event, gpu->stream);
	if (!result)
		gpu->recorded = event;
	return check_result(gpu, result,
			    event == gpu->start ? "start the GPU timer" : "stop the GPU timer");
}

int upmu_gpu_start(struct upmu_gpu *gpu, struct CUstream_st *stream)
{
	gpu->stream = stream;
	return record_event(gpu, gpu->start);
}

int upmu_gpu_stop(struct upmu_gpu *gpu)
{
	if (gpu->recorded != gpu->start)
		return upmu_fail(EINVAL,
				 "the GPU timer is not running; call upmu_gpu_start() first");
	return record_event(gpu, gpu->stop);
}

int upmu_gpu_elapsed(struct upmu_gpu *gpu, double *ns)
{
	unsigned int result;
	float ms = 0;

	*ns = NAN;
	if (gpu->recorded != gpu->stop)
		return upmu_fail(
			EINVAL,
			"the GPU timer has no finished interval; call upmu_gpu_start() and upmu_gpu_stop() first");
	result = gpu->cuda.event_wait(gpu->stop);
	if (!result)
		result = gpu->cuda.event_elapsed(&ms, gpu->start, gpu->stop);
	if (!result)
		*ns = (double)ms * 1e6;
	return check_result(gpu, result, "read the GPU timer");
}
