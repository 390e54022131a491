/* SPDX-License-Identifier: MIT */
/* Allocation for code that is the program: when memory runs out, these say so and exit. */
#ifndef UPMU_UTIL_ALLOC_H
#define UPMU_UTIL_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

/* What they advise. */
extern const char *upmu_memory_cure;

/* Returns the pointer, unless it is NULL. */
void *upmu_xalloc_check(void *pointer) __attribute__((returns_nonnull));
void *upmu_xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *upmu_xstrdup(const char *text) __attribute__((returns_nonnull));
char *upmu_xasprintf(const char *format, ...)
	__attribute__((format(printf, 1, 2), returns_nonnull));
char *upmu_xvasprintf(const char *format, va_list args)
	__attribute__((format(printf, 1, 0), returns_nonnull));
/* Appends to an allocated text, after the separator unless the text is empty. */
void upmu_xjoin(char **text, const char *separator, const char *more);

/* Makes room for one more, zeroed element in an array that only ever grew this way. */
void *upmu_xgrow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
/* Returns the new element. */
#define APPEND(array, count) \
	((array) = upmu_xgrow(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])

#endif
