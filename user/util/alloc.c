// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"

const char *upmu_memory_cure = "free some and try again";

void *upmu_xalloc_check(void *pointer)
{
	if (!pointer) {
		fprintf(stderr, "%s: out of memory; %s\n", program_invocation_short_name,
			upmu_memory_cure);
		exit(1);
	}
	return pointer;
}

void *upmu_xcalloc(size_t count, size_t size)
{
	return upmu_xalloc_check(calloc(count ? count : 1, size));
}

char *upmu_xstrdup(const char *text)
{
	return upmu_xalloc_check(strdup(text));
}

char *upmu_xvasprintf(const char *format, va_list args)
{
	char *text;

	return upmu_xalloc_check(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *upmu_xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = upmu_xvasprintf(format, args);
	va_end(args);
	return text;
}

void upmu_xjoin(char **text, const char *separator, const char *more)
{
	char *longer = upmu_xasprintf("%s%s%s", *text, **text ? separator : "", more);

	free(*text);
	*text = longer;
}

void *upmu_xgrow(void *array, size_t count, size_t size)
{
	/* The room is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		array = upmu_xalloc_check(reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}
