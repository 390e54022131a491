/* SPDX-License-Identifier: MIT */
/* The part of CUDA's driver API that the timer uses. 'make check-cuda' compares it with cuda.h. */
#ifndef UPMU_GPU_DRIVER_H
#define UPMU_GPU_DRIVER_H

#define UPMU_CUDA_LIBRARY "libcuda.so.1"

struct CUctx_st;
struct CUevent_st;
struct CUstream_st;

enum {
	UPMU_CUDA_SUCCESS = 0,
	UPMU_CUDA_ERROR_OUT_OF_MEMORY = 2,
	UPMU_CUDA_ERROR_INVALID_HANDLE = 400,
	UPMU_CU_EVENT_DEFAULT = 0,
	UPMU_CU_STREAM_CAPTURE_STATUS_NONE = 0,
};

/* CALL(member, symbol, symbol in drivers that lack it, parameters). Each returns a CUresult. */
#define UPMU_CUDA_CALLS(CALL)                                                                   \
	CALL(init, cuInit, NULL, unsigned int)                                                  \
	CALL(error_string, cuGetErrorString, NULL, unsigned int, const char **)                 \
	CALL(device_get, cuDeviceGet, NULL, int *, int)                                         \
	CALL(device_name, cuDeviceGetName, NULL, char *, int, int)                              \
	CALL(primary_retain, cuDevicePrimaryCtxRetain, NULL, struct CUctx_st **, int)           \
	CALL(context_get, cuCtxGetCurrent, NULL, struct CUctx_st **)                            \
	CALL(context_set, cuCtxSetCurrent, NULL, struct CUctx_st *)                             \
	CALL(context_device, cuCtxGetDevice, NULL, int *)                                       \
	CALL(stream_capturing, cuStreamIsCapturing, NULL, struct CUstream_st *, unsigned int *) \
	CALL(event_create, cuEventCreate, NULL, struct CUevent_st **, unsigned int)             \
	CALL(event_destroy, cuEventDestroy_v2, NULL, struct CUevent_st *)                       \
	CALL(event_record, cuEventRecord, NULL, struct CUevent_st *, struct CUstream_st *)      \
	CALL(event_wait, cuEventSynchronize, NULL, struct CUevent_st *)                         \
	CALL(event_elapsed, cuEventElapsedTime_v2, "cuEventElapsedTime", float *,               \
	     struct CUevent_st *, struct CUevent_st *)

struct upmu_cuda {
#define MEMBER(member, symbol, older, ...) unsigned int (*(member))(__VA_ARGS__);
	UPMU_CUDA_CALLS(MEMBER)
#undef MEMBER
};

/* Loads and starts the driver, which then stays loaded. */
int upmu_cuda_load(struct upmu_cuda *cuda);
/* The driver's words for a CUresult. */
const char *upmu_cuda_describe(const struct upmu_cuda *cuda, unsigned int result);

#endif
