// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "driver.h"
#include "lib/error.h"
#include "lib/macros.h"

#define UNAVAILABLE "GPU time is unavailable: "

static const struct {
	size_t offset;
	const char *symbol, *older;
} calls[] = {
#define ROW(member, symbol, older, ...) { offsetof(struct upmu_cuda, member), #symbol, older },
	UPMU_CUDA_CALLS(ROW)
#undef ROW
};

static int find_calls(struct upmu_cuda *cuda, void *library)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		void *address = dlsym(library, calls[i].symbol);

		if (!address && calls[i].older)
			address = dlsym(library, calls[i].older);
		if (!address)
			return upmu_fail(ENODEV,
					 UNAVAILABLE UPMU_CUDA_LIBRARY
					 " has no %s; install NVIDIA's driver for CUDA 10 or later",
					 calls[i].symbol);
		memcpy((char *)cuda + calls[i].offset, &address, sizeof(address));
	}
	return 0;
}

int upmu_cuda_load(struct upmu_cuda *cuda)
{
	/* Never closed: the driver starts threads, and its contexts outlive any timer. */
	void *library = dlopen(UPMU_CUDA_LIBRARY, RTLD_NOW | RTLD_LOCAL);
	unsigned int result;
	int err;

	if (!library)
		return upmu_fail(
			ENODEV,
			UNAVAILABLE
			"NVIDIA's driver cannot be loaded (%s); install it, or name its folder in LD_LIBRARY_PATH",
			dlerror());
	err = find_calls(cuda, library);
	if (err)
		return err;
	result = cuda->init(0);
	if (result)
		return upmu_fail(
			ENODEV,
			UNAVAILABLE
			"NVIDIA's driver does not start (CUDA error %u: %s); check nvidia-smi and CUDA_VISIBLE_DEVICES",
			result, upmu_cuda_describe(cuda, result));
	return 0;
}

const char *upmu_cuda_describe(const struct upmu_cuda *cuda, unsigned int result)
{
	const char *text = NULL;

	if (cuda->error_string(result, &text) || !text)
		return "the driver has no text for it";
	return text;
}
