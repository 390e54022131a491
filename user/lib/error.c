// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <upmu.h>

#include "error.h"

static _Thread_local char last_error[UPMU_ERROR_SIZE];

int upmu_fail(int code, const char *format, ...)
{
	/* An argument may be the previous sentence. */
	char sentence[UPMU_ERROR_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(sentence, sizeof(sentence), format, args);
	va_end(args);
	memcpy(last_error, sentence, strlen(sentence) + 1);
	return -code;
}

const char *upmu_error(void)
{
	return last_error;
}
