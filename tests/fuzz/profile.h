/* SPDX-License-Identifier: MIT */
/* Reports on any bytes as if they were a profile, for the fuzzer and for unit/profile_reader. */
#ifndef UPMU_TESTS_FUZZ_PROFILE_H
#define UPMU_TESTS_FUZZ_PROFILE_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/text.h"
#include "profile/read/blocks.h"
#include "profile/report/report.h"
#include "lib/macros.h"

static const struct report_request profile_requests[] = {
	{ .form = FORM_TEXT, .style.lines = true },
	{ .form = FORM_TEXT, .kind = TABLE_TREE, .threads = true },
	{ .form = FORM_TEXT, .diff = true },
	{ .form = FORM_CSV, .kind = TABLE_CALLERS, .subject = "*" },
	{ .form = FORM_CSV, .diff = true },
	{ .form = FORM_JSON },
	{ .form = FORM_JSON, .kind = TABLE_CALLEES, .subject = "*", .threads = true },
	{ .form = FORM_JSON, .diff = true },
	{ .form = FORM_FOLDED },
	{ .form = FORM_CALLGRIND },
	{ .form = FORM_HTML },
};

#define PROFILE_REQUESTS ARRAY_SIZE(profile_requests)

/* A checksum would stop every change at the door. A sealed file also names no binary to open. */
static inline int sealed_file(const uint8_t *data, size_t size)
{
	struct prof_header *header = upmu_xcalloc(1, size + sizeof(*header));
	int fd = memfd_create("profile", 0);

	memcpy(header, data, size);
	header->state = PROF_SEALED;
	if (size >= sizeof(*header)) {
		size = header->used = size - size % PROF_ALIGN;
		header->checksum = profile_checksum(header);
	}
	if (write(fd, header, size) != (ssize_t)size)
		abort();
	free(header);
	return fd;
}

static inline const char *check_report(enum report_form form, const char *text)
{
	const char *script = strstr(text, "<script");
	json_t *root;

	if (form == FORM_TEXT && strchr(text, '\033'))
		return "an escape reached the terminal";
	if (form == FORM_HTML && (!script || strstr(script + 1, "<script") || strstr(text, "<img")))
		return "a name became markup";
	if (form != FORM_JSON)
		return NULL;
	root = json_loads(text, 0, NULL);
	json_decref(root);
	return root ? NULL : "the JSON does not parse";
}

static inline int ignore_warning(const char *format, ...)
{
	(void)format;
	return 0;
}

/* Returns the rule that was broken, or NULL. *err is what the report returned. */
static inline const char *check_profile(const uint8_t *data, size_t size, size_t choice, int *err)
{
	struct report_request request = profile_requests[choice % PROFILE_REQUESTS];
	int fd = sealed_file(data, size);
	char *path = upmu_xasprintf("/proc/self/fd/%d", fd), *text;
	const char *paths[] = { path, path }, *broken;
	size_t length;

	request.style.unit = AUTO_UNIT;
	request.warn = ignore_warning;
	request.stream = upmu_xalloc_check(open_memstream(&text, &length));
	*err = report_files(&request, paths, request.diff ? 2 : 1);
	fclose(request.stream);
	if (!*err)
		broken = check_report(request.form, text);
	else
		broken = *err > 0 || length ? "a refusal was not clean" : NULL;
	free(text);
	free(path);
	close(fd);
	return broken;
}

#endif
