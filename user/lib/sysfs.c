// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sysfs.h"

bool upmu_sysfs_line(char *line, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	ssize_t length;
	va_list args;
	char *end;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, line, size);
	close(fd);
	if (length < 0)
		return false;
	end = memchr(line, '\n', length);
	if (!end && (size_t)length == size)
		return false;
	line[end ? end - line : length] = '\0';
	return true;
}
