// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "infile.h"
#include "lib/error.h"

/* The size is only a hint: pipes and the files of /proc have none. */
static int read_to_end(struct upmu_infile *file, int fd, size_t most)
{
	struct stat status;
	size_t room = 0;
	ssize_t got;

	if (fstat(fd, &status))
		return -errno;
	if (S_ISREG(status.st_mode) && (size_t)status.st_size > most)
		return -EFBIG;
	do {
		if (file->size == room) {
			room = room ? 2 * room : (size_t)status.st_size + 4096;
			file->data = upmu_xalloc_check(realloc(file->data, room));
		}
		got = TEMP_FAILURE_RETRY(read(fd, file->data + file->size, room - file->size));
		if (got < 0)
			return -errno;
		file->size += got;
		if (file->size > most)
			return -EFBIG;
	} while (got);
	file->data[file->size] = '\0';
	return 0;
}

int upmu_infile_read(struct upmu_infile *file, const char *path, size_t most, const char *cure)
{
	bool standard = !strcmp(path, "-");
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	int err = -errno;

	*file = (struct upmu_infile){ 0 };
	if (fd >= 0) {
		err = read_to_end(file, fd, most);
		close(fd);
		if (!err)
			return 0;
	}
	free(file->data);
	*file = (struct upmu_infile){ 0 };
	return upmu_fail(-err, "cannot read %s (%s); %s", standard ? "standard input" : path,
			 strerror(-err), cure);
}
