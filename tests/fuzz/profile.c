// SPDX-License-Identifier: MIT
#include "profile.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int err = 0;

	for (size_t i = 0; i < PROFILE_REQUESTS && !err; i++)
		stop_if(check_profile(data, size, i, &err));
	return 0;
}
