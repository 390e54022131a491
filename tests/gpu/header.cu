// SPDX-License-Identifier: MIT
/* Compiles, as C, only if the timer's idea of the driver API is that of the real cuda.h. */
#include <cuda.h>

#include "gpu/driver.h"

#define SAME_TYPE(member, symbol, older, ...)                                                    \
	_Static_assert(__builtin_types_compatible_p(__typeof__(((struct upmu_cuda *)0)->member), \
						    __typeof__(&symbol)),                        \
		       #symbol " has another type");
UPMU_CUDA_CALLS(SAME_TYPE)

#define SAME_VALUE(name) _Static_assert((int)UPMU_##name == (int)name, #name " has another value")
SAME_VALUE(CUDA_SUCCESS);
SAME_VALUE(CUDA_ERROR_OUT_OF_MEMORY);
SAME_VALUE(CUDA_ERROR_INVALID_HANDLE);
SAME_VALUE(CU_EVENT_DEFAULT);
SAME_VALUE(CU_STREAM_CAPTURE_STATUS_NONE);
