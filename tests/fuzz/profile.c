// SPDX-License-Identifier: MIT
#include "profile.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int status = CLI_OK;

	for (size_t i = 0; i < PROFILE_REQUESTS && status == CLI_OK; i++)
		stop_if(check_profile(data, size, i, &status));
	return 0;
}
