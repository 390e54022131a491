// SPDX-License-Identifier: MIT
/*
 * Maps the profile. The address space is the program's, and may be capped at any time, so only the
 * part in use is mapped. It grows in place, since the hooks hold pointers into it.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "file.h"

#define MAP_STEP ((size_t)256 << 10)
#define LEAST_GAP (32UL << 30)
#define ROOM (4UL << 30) /* more than any profile needs */
#define PLACES 4

static size_t mapped, capacity;
static char draft[PATH_MAX], final[PATH_MAX];

/* The tool gives the file its name only once the command has started. */
static int open_profile(const char *path, uint64_t session)
{
	int fd;

	snprintf(draft, sizeof(draft), "%s.%" PRIx64, path, session);
	snprintf(final, sizeof(final), "%s", path);
	fd = open(draft, O_RDWR | O_CLOEXEC | O_NOCTTY);
	return fd >= 0 || errno == EACCES ? fd : open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
}

/* In this order, the file cannot be missed as it is renamed. */
bool upmu_prof_file_in_reach(void)
{
	return !access(draft, R_OK | W_OK) || !access(final, R_OK | W_OK);
}

/*
 * The kernel packs mappings next to the libraries, so one that lies far below them has room to
 * grow. A sanitizer still takes that address for the program's. A program that links the archive
 * has two copies of the runtime, so there are several places.
 */
static void *distant_address(int place)
{
	uintptr_t near = (uintptr_t)upmu_prof_process, gap = MAX(near / 256, LEAST_GAP);

	return near > 2 * gap ? (void *)(((near - gap) / ROOM - place) * ROOM) : NULL;
}

static void *map_start(int fd)
{
	void *wanted = NULL, *map = MAP_FAILED, *whole;

	mapped = MIN(MAP_STEP, capacity);
	for (int place = 0; place < PLACES && map != wanted; place++) {
		if (map != MAP_FAILED)
			munmap(map, mapped);
		wanted = distant_address(place);
		map = mmap(wanted, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	}
	if (map == MAP_FAILED)
		return NULL;
	madvise(map, mapped, MADV_DONTDUMP);
	madvise(map, mapped, MADV_RANDOM);
	if (map == wanted)
		return map;
	/* It lies among others, and this is its last chance to grow. */
	whole = mremap(map, mapped, capacity, MREMAP_MAYMOVE);
	if (whole == MAP_FAILED)
		return map;
	mapped = capacity;
	return whole;
}

bool upmu_prof_open_file(void)
{
	const char *setting = secure_getenv(PROF_ENVIRONMENT);
	struct prof_header header;
	char *path;
	uint64_t session = strtoull(setting ?: "", &path, 16);
	int fd;

	if (*path++ != ':')
		return false;
	fd = open_profile(path, session);
	if (fd < 0 && errno == EACCES)
		dprintf(STDERR_FILENO,
			"upmu: %s is not recorded, since user %d may not write %s; profile it as that user\n",
			program_invocation_short_name, (int)geteuid(), path);
	if (fd < 0)
		return false;
	if (pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	    !memcmp(header.magic, PROF_MAGIC, sizeof(header.magic)) &&
	    header.version == PROF_VERSION && header.state == PROF_LIVE &&
	    header.session == session) {
		/* The mapping keeps the lock, which tells readers that the file is being written. */
		flock(fd, LOCK_SH);
		capacity = header.capacity;
		upmu_prof_file = map_start(fd);
	}
	close(fd);
	return upmu_prof_file;
}

static bool map_up_to(size_t end)
{
	size_t size = MIN(roundup(end, MAP_STEP), capacity);
	bool enough = true;

	if (size <= __atomic_load_n(&mapped, __ATOMIC_ACQUIRE))
		return true;
	upmu_prof_lock();
	if (size > mapped) {
		enough = mremap(upmu_prof_file, mapped, size, 0) != MAP_FAILED;
		if (enough)
			__atomic_store_n(&mapped, size, __ATOMIC_RELEASE);
		else
			prof_raise(upmu_prof_file, PROF_UNMAPPED);
	}
	upmu_prof_unlock();
	return enough;
}

bool upmu_prof_map_blocks(void)
{
	return map_up_to(__atomic_load_n(&upmu_prof_file->used, __ATOMIC_ACQUIRE));
}

void *upmu_prof_new_block(size_t size)
{
	return upmu_prof_allocate_with(upmu_prof_file, size, map_up_to);
}
