// SPDX-License-Identifier: MIT
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	stop_if(check_cpu_list(text));
	free(text);
	return 0;
}
