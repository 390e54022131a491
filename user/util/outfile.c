// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "lib/error.h"
#include "outfile.h"

#define MOST_LINKS 40

static int refuse(const char *path, int code)
{
	return upmu_fail(code, "cannot write %s (%s); name another place",
			 strcmp(path, "-") ? path : "standard output", strerror(code));
}

/* /dev/stdout may lead to a regular file, which must not be replaced under its descriptor. */
static bool in_place(const char *path)
{
	struct stat status;

	if (!strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8) ||
	    !strncmp(path, "/proc/", 6))
		return true;
	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

static const char *last_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Follows links, also to a file that is not there yet, so that they survive the rename. */
static void resolve(const char *path, char target[PATH_MAX])
{
	bool is_link = true;

	snprintf(target, PATH_MAX, "%s", path);
	for (int depth = 0; is_link && depth < MOST_LINKS; depth++) {
		char copy[PATH_MAX], folder[PATH_MAX], link[PATH_MAX] = "", *whole;

		is_link = readlink(target, link, sizeof(link) - 1) > 0;
		if (!realpath(dirname(memcpy(copy, target, PATH_MAX)), folder))
			return;
		whole = upmu_xasprintf("%s/%s", folder, is_link ? link : last_name(target));
		snprintf(target, PATH_MAX, "%s", *link == '/' ? link : whole);
		free(whole);
	}
}

bool upmu_outfile_replaces(const char *path)
{
	return strcmp(path, "-") != 0 && !in_place(path) && !access(path, F_OK);
}

char *upmu_outfile_locate(const char *path)
{
	char target[PATH_MAX];

	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/fd/1") ||
	    !strcmp(path, "/proc/self/fd/1"))
		return upmu_xasprintf("-");
	if (*path == '/' && in_place(path))
		return upmu_xstrdup(path);
	resolve(path, target);
	return upmu_xstrdup(target);
}

int upmu_outfile_check(const char *path)
{
	char target[PATH_MAX];
	struct stat status;

	if (!strcmp(path, "-"))
		return 0;
	if (!*path)
		return refuse("a file with no name", ENOENT);
	if (path[strlen(path) - 1] == '/' || (!stat(path, &status) && S_ISDIR(status.st_mode)))
		return refuse(path, EISDIR);
	if (access(path, W_OK) && errno != ENOENT)
		return refuse(path, errno);
	resolve(path, target);
	if (!in_place(path) && access(dirname(target), W_OK | X_OK))
		return refuse(path, errno);
	return 0;
}

static int fill(FILE *out, const char *path, upmu_writer *writer, const void *data)
{
	int error;

	if (!out)
		return refuse(path, errno);
	error = writer(out, data);
	if ((fflush(out) || ferror(out)) && !error)
		error = refuse(path, errno ? errno : EIO);
	if (out != stdout && fclose(out) && !error)
		error = refuse(path, errno);
	return error;
}

/* That of the file to be replaced, or else what fopen() would give a new one. */
static mode_t mode_for(const char *target)
{
	struct stat status;
	mode_t mask;

	if (!stat(target, &status))
		return status.st_mode & 0777;
	/* Reading the mask sets it. A file that another thread makes just now errs to private. */
	mask = umask(077);
	umask(mask);
	return 0666 & ~mask;
}

int upmu_outfile_write(const char *path, upmu_writer *writer, const void *data)
{
	char target[PATH_MAX], temporary[PATH_MAX + 32];
	int fd, error;

	if (!strcmp(path, "-"))
		return fill(stdout, path, writer, data);
	if (in_place(path))
		return fill(fopen(path, "ae"), path, writer, data);
	resolve(path, target);
	/* A long name must leave room for the suffix. */
	snprintf(temporary, sizeof(temporary), "%.*s.tmp.XXXXXX",
		 (int)(last_name(target) - target) + NAME_MAX / 2, target);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return refuse(path, errno);
	fchmod(fd, mode_for(target));
	error = fill(upmu_xalloc_check(fdopen(fd, "w")), path, writer, data);
	if (!error && rename(temporary, target))
		error = refuse(path, errno);
	if (error)
		unlink(temporary);
	return error;
}
