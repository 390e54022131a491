/* SPDX-License-Identifier: MIT */
/*
 * libupmu-gpu: the time that work takes on a CUDA stream, by the GPU's own clock.
 *
 * NVIDIA's driver is loaded at run time, so nothing here needs CUDA to build. Functions that can
 * fail return a negative errno value, and leave a sentence for upmu_error(). Any may pass on the
 * driver's failure: -ENOMEM, -EINVAL for a dead stream or another device's, or else -EIO.
 */
#ifndef UPMU_GPU_H
#define UPMU_GPU_H

#include <upmu/api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What cudaStream_t and CUstream both point to. */
struct CUstream_st;

/* One interval at a time, in one thread at a time. Open more timers to nest or overlap. */
struct upmu_gpu;

/*
 * The timer belongs to the calling thread's CUDA context, so choose a device first. If the thread
 * has none, the primary context of device 0 becomes current, and stays, as with CUDA's runtime.
 * Free *gpu with upmu_gpu_close(); on failure it is NULL. With no driver or no GPU that is
 * -ENODEV, with a sentence that starts "GPU time is unavailable".
 */
UPMU_API int upmu_gpu_open(struct upmu_gpu **gpu);
/* Takes NULL too. Call it before the context is destroyed or reset. */
UPMU_API void upmu_gpu_close(struct upmu_gpu *gpu);
/* The card's name; it lives as long as the timer. */
UPMU_API const char *upmu_gpu_name(const struct upmu_gpu *gpu);

/*
 * Queues the start of a new interval on stream; NULL is the legacy default stream. No waiting.
 * -EBUSY while the stream is being captured into a graph.
 */
UPMU_API int upmu_gpu_start(struct upmu_gpu *gpu, struct CUstream_st *stream);
/* Queues its end on the same stream. No waiting. -EBUSY likewise; -EINVAL if it was not started. */
UPMU_API int upmu_gpu_stop(struct upmu_gpu *gpu);
/* Waits for the end, and gives the interval. -EINVAL if none was stopped. NaN on any failure. */
UPMU_API int upmu_gpu_elapsed(struct upmu_gpu *gpu, double *ns);

#ifdef __cplusplus
}
#endif

#endif
