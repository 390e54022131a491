// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/error.h"
#include "names.h"

/* Not tolower(), which follows the program's locale. */
char upmu_name_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static const char *after_prefix(const char *name, const char *prefix, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr(UPMU_NAME_GAPS, prefix[i]))
			continue;
		name += strspn(name, UPMU_NAME_GAPS);
		if (upmu_name_lower(*name++) != upmu_name_lower(prefix[i]))
			return NULL;
	}
	return name + strspn(name, UPMU_NAME_GAPS);
}

const char *upmu_name_after(const char *name, const char *prefix)
{
	return after_prefix(name, prefix, strlen(prefix));
}

const char *upmu_name_after_any(const char *name, const char *prefixes)
{
	const char *best = NULL;

	while (*prefixes) {
		size_t length = strcspn(prefixes, " ");
		const char *rest = after_prefix(name, prefixes, length);

		if (rest && (!best || rest > best))
			best = rest;
		prefixes += length + strspn(prefixes + length, " ");
	}
	return best;
}

void upmu_name_squeeze(char *key, const char *name, size_t length)
{
	size_t used = 0;

	for (size_t i = 0; i < length && used < UPMU_MAX_SPELLING - 1; i++)
		if (!strchr(UPMU_NAME_GAPS ":.", name[i]))
			key[used++] = upmu_name_lower(name[i]);
	key[used] = '\0';
}

bool upmu_name_equal(const char *a, const char *b)
{
	const char *rest = upmu_name_after(a, b);

	return rest && !*rest;
}

const char *upmu_name_without(const char *name, const char *prefix)
{
	const char *rest = upmu_name_after(name, prefix);

	return rest ? rest : name;
}

void upmu_event_set_all(struct upmu_event *event, const struct upmu_topology *topology,
			uint32_t type, uint64_t config)
{
	for (int i = 0; i < topology->count; i++)
		event->on[i] =
			(struct upmu_encoding){ .known = true, .type = type, .config = config };
}

int upmu_name_too_long(const char *name)
{
	return upmu_fail(EINVAL,
			 "the event '%.40s...' has too long a name; use its raw form, rNNNN", name);
}

int upmu_event_set_name(struct upmu_event *event, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(event->name, sizeof(event->name), format, args);
	va_end(args);
	return length < (int)sizeof(event->name) ? 1 : upmu_name_too_long(event->name);
}

/* On arm64 these ask perf for a wide counter and for user reads; they need no register. */
#ifdef __aarch64__
#define HARMLESS_CONFIG1 0x3ULL
#else
#define HARMLESS_CONFIG1 0ULL
#endif

bool upmu_encoding_needs_register(const struct upmu_encoding *encoding)
{
	return encoding->config1 & ~HARMLESS_CONFIG1 || encoding->config2;
}

bool upmu_encoding_equal(const struct upmu_encoding *a, const struct upmu_encoding *b)
{
	return a->known == b->known && a->type == b->type && a->config == b->config &&
	       a->config1 == b->config1 && a->config2 == b->config2;
}
