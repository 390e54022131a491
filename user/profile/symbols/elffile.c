// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "elffile.h"

/* The memory for copies of files. Files beyond it are read in place, and only watched. */
#define COPY_BUDGET (256 << 20)

static off_t copy_budget = COPY_BUDGET;
static size_t page_size;

static void zero_missing_page(int number, siginfo_t *info, void *context)
{
	void *page = (void *)((uintptr_t)info->si_addr & ~(page_size - 1));

	(void)context;
	if (info->si_code == BUS_ADRERR &&
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) != MAP_FAILED)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void elf_file_prepare_process(void)
{
	struct sigaction action = { .sa_sigaction = zero_missing_page, .sa_flags = SA_SIGINFO };
	struct rlimit files;

	page_size = getpagesize();
	sigaction(SIGBUS, &action, NULL);
	/* Otherwise libdw would ask servers for debugging information. */
	unsetenv("DEBUGINFOD_URLS");
	/* Each binary stays open, and a test suite may run thousands. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static uint64_t stamp_ns(struct timespec time)
{
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* Not by the time of the last change of status, which removing the file sets too. */
static bool is_unchanged(const struct watched_file *watched)
{
	struct stat now;

	return watched->fd < 0 ||
	       (!fstat(watched->fd, &now) && now.st_size == watched->opened.st_size &&
		stamp_ns(now.st_mtim) == stamp_ns(watched->opened.st_mtim));
}

bool elf_file_intact(const struct elf_file *file)
{
	return is_unchanged(&file->code) && is_unchanged(&file->debug);
}

static int find_and_watch_debuginfo(Dwfl_Module *module, void **userdata, const char *name,
				    Dwarf_Addr base, const char *path, const char *link,
				    GElf_Word crc, char **found)
{
	int fd = dwfl_standard_find_debuginfo(module, userdata, name, base, path, link, crc, found);
	struct watched_file *debug = *userdata;

	if (fd >= 0 && debug->fd < 0 && !fstat(fd, &debug->opened))
		debug->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd;
}

static const Dwfl_Callbacks callbacks = {
	.find_elf = dwfl_build_id_find_elf,
	.find_debuginfo = find_and_watch_debuginfo,
	.section_address = dwfl_offline_section_address,
};

/* A descriptor for libdw to take over: of a copy if there is room, which then needs no watching. */
static int copy_or_share(struct elf_file *file)
{
	struct watched_file *code = &file->code;
	off_t size = code->opened.st_size;
	struct rlimit limit;
	int copy = -1;

	if (size <= copy_budget && !getrlimit(RLIMIT_FSIZE, &limit) &&
	    (rlim_t)size <= limit.rlim_cur)
		copy = memfd_create("upmu-binary", MFD_CLOEXEC);
	if (copy >= 0 && sendfile(copy, code->fd, NULL, size) == size && is_unchanged(code)) {
		file->copied = size;
		copy_budget -= size;
		close(code->fd);
		code->fd = -1;
		return copy;
	}
	if (copy >= 0)
		close(copy);
	return fcntl(code->fd, F_DUPFD_CLOEXEC, 0);
}

/* Files of version 1 may hold either of the two times. */
static bool has_stamp(const struct stat *st, const struct prof_module *expected)
{
	return (uint64_t)st->st_size == expected->file_size &&
	       (stamp_ns(st->st_ctim) == expected->file_time ||
		stamp_ns(st->st_mtim) == expected->file_time);
}

static bool has_build_id(const struct elf_file *file, const struct prof_module *expected)
{
	const unsigned char *id;
	GElf_Addr address;
	int size = dwfl_module_build_id(file->module, &id, &address);

	return size >= (int)expected->id_size && !memcmp(id, expected->id, expected->id_size);
}

bool elf_file_open(struct elf_file *file, const char *path, const struct prof_module *expected)
{
	struct watched_file *code = &file->code;
	void **userdata;
	int fd;

	if (!page_size)
		elf_file_prepare_process();
	*file = (struct elf_file){ .code.fd = -1, .debug.fd = -1 };
	/* Merely opening a device may do something. */
	if (stat(path, &code->opened) || !S_ISREG(code->opened.st_mode))
		return false;
	code->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (code->fd < 0 || fstat(code->fd, &code->opened))
		goto fail;
	if (expected && !expected->id_size && !has_stamp(&code->opened, expected))
		goto fail;
	fd = copy_or_share(file);
	if (fd < 0)
		goto fail;
	file->session = upmu_xalloc_check(dwfl_begin(&callbacks));
	file->module = dwfl_report_elf(file->session, path, path, fd, 0, true);
	dwfl_report_end(file->session, NULL, NULL);
	if (!file->module) {
		close(fd);
		goto fail;
	}
	dwfl_module_info(file->module, &userdata, NULL, NULL, NULL, NULL, NULL, NULL);
	*userdata = &file->debug;
	if (!expected || !expected->id_size || has_build_id(file, expected))
		return true;
fail:
	elf_file_close(file);
	return false;
}

void elf_file_close(struct elf_file *file)
{
	dwfl_end(file->session);
	copy_budget += file->copied;
	if (file->code.fd >= 0)
		close(file->code.fd);
	if (file->debug.fd >= 0)
		close(file->debug.fd);
}

Elf *elf_file_elf(const struct elf_file *file)
{
	GElf_Addr bias;

	return dwfl_module_getelf(file->module, &bias);
}
