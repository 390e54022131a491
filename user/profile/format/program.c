// SPDX-License-Identifier: MIT
/* Files are read through syscall(), since open() and its kin are cancellation points. */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "program.h"
#include "store.h"

#define BUFFER_SIZE 65536

static bool read_whole(int fd, void *to, size_t size, uint64_t offset)
{
	return syscall(SYS_pread64, fd, to, size, offset) == (long)size;
}

static bool is_static(int fd)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;

	if (!read_whole(fd, &header, sizeof(header), 0) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof(segment))
		return false;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (!read_whole(fd, &segment, sizeof(segment),
				header.e_phoff + i * sizeof(segment)) ||
		    segment.p_type == PT_INTERP)
			return false;
	}
	return true;
}

/* The pieces overlap, so that the text is whole in one of them. */
static bool holds_text(int fd, const char *text, char buffer[BUFFER_SIZE])
{
	long length = (long)strlen(text), got = BUFFER_SIZE;

	for (long offset = 0; got == BUFFER_SIZE; offset += BUFFER_SIZE - length) {
		got = syscall(SYS_pread64, fd, buffer, (size_t)BUFFER_SIZE, offset);
		if (got > 0 && memmem(buffer, got, text, length))
			return true;
	}
	return false;
}

/* As execvp() would find it. */
static bool find_program(const char *name, char path[PATH_MAX], struct stat *st)
{
	const char *folders = getenv("PATH") ?: "/bin:/usr/bin";

	if (strchr(name, '/'))
		folders = "";
	for (;;) {
		size_t length = strcspn(folders, ":");

		if (length + 1 + strlen(name) < PATH_MAX) {
			char *end = mempcpy(path, folders, length);

			if (length)
				*end++ = '/';
			memcpy(end, name, strlen(name) + 1);
			if (!stat(path, st) && S_ISREG(st->st_mode) && !access(path, X_OK))
				return true;
		}
		if (!folders[length])
			return false;
		folders += length + 1;
	}
}

static void check_with_buffer(struct prof_header *file, const char *name, char buffer[BUFFER_SIZE])
{
	struct stat st;
	int fd;

	if (!find_program(name, buffer, &st))
		return;
	if ((st.st_mode & S_ISUID && st.st_uid != getuid()) ||
	    (st.st_mode & S_ISGID && st.st_gid != getgid()))
		prof_raise(file, PROF_EXEC_LOST);
	fd = (int)syscall(SYS_openat, AT_FDCWD, buffer, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return;
	/* The C library's idle hook is linked only if something calls it. */
	if (is_static(fd) && holds_text(fd, ENTRY_HOOK, buffer) &&
	    !holds_text(fd, PROF_ENVIRONMENT, buffer))
		prof_raise(file, PROF_STATIC_LOST);
	syscall(SYS_close, fd);
}

/* The caller may be on the small stack of a handler or a clone. */
void upmu_prof_check_program(struct prof_header *file, const char *name)
{
	char *buffer =
		mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (buffer == MAP_FAILED)
		return;
	check_with_buffer(file, name, buffer);
	munmap(buffer, BUFFER_SIZE);
}
