// SPDX-License-Identifier: MIT
/*
 * A libcuda.so.1 with no GPU behind it, which refuses calls out of order as the real one does.
 * Every kernel launch takes 250 us. Like drivers before CUDA 12.8, it has no cuEventElapsedTime_v2.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <upmu/api.h>

#include "gpu/driver.h"
#include "stand-in.h"

enum {
	NOT_INITIALIZED = 3,
	INVALID_CONTEXT = 201,
	NOT_READY = 600
};

struct CUevent_st {
	double ms;
	bool recorded, reached;
};

UPMU_API struct stand_in stand_in;

static unsigned int enter(const char *name, bool needs_context)
{
	size_t used = strlen(stand_in.calls);

	snprintf(stand_in.calls + used, sizeof(stand_in.calls) - used, "%s ", name);
	if (stand_in.failing && !strcmp(stand_in.failing, name) && stand_in.grace-- <= 0)
		return stand_in.failure;
	if (!stand_in.started && strcmp(name, "cuInit") != 0)
		return NOT_INITIALIZED;
	return needs_context && !stand_in.has_context ? INVALID_CONTEXT : 0;
}

/* Defines an entry point; the block that follows runs if the call is in order. */
#define ENTRY(name, needs_context, parameters, arguments)          \
	static unsigned int do_##name parameters;                  \
	UPMU_API unsigned int name parameters;                     \
	unsigned int name parameters                               \
	{                                                          \
		unsigned int result = enter(#name, needs_context); \
                                                                   \
		return result ? result : do_##name arguments;      \
	}                                                          \
	static unsigned int do_##name parameters

static struct CUstream_st *or_default(struct CUstream_st *stream)
{
	return stream ? stream : &stand_in.default_stream;
}

UPMU_API unsigned int cuGetErrorString(unsigned int result, const char **text);
unsigned int cuGetErrorString(unsigned int result, const char **text)
{
	*text = result < 1000 ? "the stand-in's words" : NULL;
	return !*text;
}

ENTRY(cuInit, false, (unsigned int flags), (flags))
{
	stand_in.started = !flags;
	return !!flags;
}

ENTRY(cuDeviceGet, false, (int *device, int ordinal), (device, ordinal))
{
	*device = ordinal;
	return 0;
}

ENTRY(cuDeviceGetName, false, (char *name, int size, int device), (name, size, device))
{
	snprintf(name, size, "Stand-in GPU %d", device);
	return 0;
}

ENTRY(cuDevicePrimaryCtxRetain, false, (struct CUctx_st * *context, int device), (context, device))
{
	stand_in.device = device;
	*context = (struct CUctx_st *)&stand_in;
	return 0;
}

ENTRY(cuCtxGetCurrent, false, (struct CUctx_st * *context), (context))
{
	*context = stand_in.has_context ? (struct CUctx_st *)&stand_in : NULL;
	return 0;
}

ENTRY(cuCtxSetCurrent, false, (struct CUctx_st * context), (context))
{
	stand_in.has_context = context;
	return 0;
}

ENTRY(cuCtxGetDevice, true, (int *device), (device))
{
	*device = stand_in.device;
	return 0;
}

ENTRY(cuStreamIsCapturing, true, (struct CUstream_st * stream, unsigned int *is), (stream, is))
{
	*is = or_default(stream)->capturing;
	return 0;
}

ENTRY(cuEventCreate, true, (struct CUevent_st * *event, unsigned int flags), (event, flags))
{
	if (flags != UPMU_CU_EVENT_DEFAULT)
		return 1;
	*event = calloc(1, sizeof(**event));
	stand_in.events++;
	return 0;
}

ENTRY(cuEventDestroy_v2, false, (struct CUevent_st * event), (event))
{
	free(event);
	stand_in.events--;
	return 0;
}

ENTRY(cuEventRecord, true, (struct CUevent_st * event, struct CUstream_st *stream), (event, stream))
{
	if (or_default(stream)->foreign)
		return UPMU_CUDA_ERROR_INVALID_HANDLE;
	*event = (struct CUevent_st){ .ms = or_default(stream)->ms, .recorded = true };
	return 0;
}

ENTRY(cuEventSynchronize, false, (struct CUevent_st * event), (event))
{
	event->reached = true;
	return 0;
}

ENTRY(cuEventElapsedTime, false, (float *ms, struct CUevent_st *start, struct CUevent_st *stop),
      (ms, start, stop))
{
	if (!start->recorded || !stop->recorded)
		return UPMU_CUDA_ERROR_INVALID_HANDLE;
	if (!stop->reached)
		return NOT_READY;
	*ms = (float)(stop->ms - start->ms);
	return 0;
}

/* What the example needs. There is no memory behind an address, and no code behind a handle. */
ENTRY(cuMemAlloc_v2, true, (uint64_t * address, size_t bytes), (address, bytes))
{
	*address = 1ULL << 40;
	return !bytes;
}

ENTRY(cuMemsetD32_v2, true, (uint64_t address, unsigned int word, size_t n), (address, word, n))
{
	(void)word;
	return !address || !n;
}

ENTRY(cuModuleLoadData, true, (const void **module, const void *image), (module, image))
{
	*module = image;
	return 0;
}

ENTRY(cuModuleGetFunction, true, (const void **function, const void *module, const char *name),
      (function, module, name))
{
	*function = strstr(module, name);
	return !*function;
}

ENTRY(cuLaunchKernel, true,
      (void *function, unsigned int bx, unsigned int by, unsigned int bz, unsigned int tx,
       unsigned int ty, unsigned int tz, unsigned int shared, struct CUstream_st *stream),
      (function, bx, by, bz, tx, ty, tz, shared, stream))
{
	(void)shared;
	or_default(stream)->ms += 0.25;
	return !(function && bx && by && bz && tx && ty && tz);
}
