// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"

const char *upmu_memory_cure = "free some and try again";

void *upmu_must(void *pointer)
{
	if (!pointer) {
		fprintf(stderr, "%s: out of memory; %s\n", program_invocation_short_name,
			upmu_memory_cure);
		exit(1);
	}
	return pointer;
}

void *upmu_zeroed(size_t count, size_t size)
{
	return upmu_must(calloc(count ? count : 1, size));
}

char *upmu_copied(const char *text)
{
	return upmu_must(strdup(text));
}

char *upmu_vprinted(const char *format, va_list args)
{
	char *text;

	return upmu_must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *upmu_printed(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = upmu_vprinted(format, args);
	va_end(args);
	return text;
}

void *upmu_grown(void *array, size_t count, size_t size)
{
	/* The room is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		array = upmu_must(reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}
