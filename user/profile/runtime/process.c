// SPDX-License-Identifier: MIT
/* Joins the profile that the environment names. Without one, the runtime does nothing at all. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process.h"

struct process *upmu_prof_process;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static uint64_t last_epoch;

/* The tool gives the file its name only once the command has started. */
static int open_profile(const char *path, uint64_t session)
{
	static char draft[PATH_MAX];
	int fd;

	snprintf(draft, sizeof(draft), "%s.%" PRIx64, path, session);
	fd = open(draft, O_RDWR | O_CLOEXEC | O_NOCTTY);
	return fd >= 0 || errno == EACCES ? fd : open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
}

/* The mapping keeps the shared lock, which tells readers that the file is still being written. */
static struct prof_header *map_profile(const char *setting)
{
	struct prof_header header, *map = MAP_FAILED, *whole;
	char *path;
	uint64_t session = strtoull(setting, &path, 16);
	int fd = *path == ':' ? open_profile(path + 1, session) : -1;

	if (fd < 0 && *path == ':' && errno == EACCES)
		dprintf(STDERR_FILENO,
			"upmu: %s is not recorded, since user %d may not write %s; profile it as that user\n",
			program_invocation_short_name, (int)geteuid(), path + 1);
	if (fd < 0)
		return NULL;
	if (pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	    !memcmp(header.magic, PROF_MAGIC, sizeof(header.magic)) &&
	    header.version == PROF_VERSION && header.state == PROF_LIVE &&
	    header.session == session) {
		flock(fd, LOCK_SH);
		map = mmap(NULL, sizeof(header), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	}
	close(fd);
	if (map == MAP_FAILED)
		return NULL;
	/* A process with too little address space for the file can still say so in its header. */
	whole = mremap(map, sizeof(header), header.capacity, MREMAP_MAYMOVE);
	if (whole == MAP_FAILED) {
		prof_raise(map, PROF_UNRECORDED);
		munmap(map, sizeof(header));
		return NULL;
	}
	madvise(whole, header.capacity, MADV_DONTDUMP);
	madvise(whole, header.capacity, MADV_RANDOM);
	return whole;
}

static void forget_parent(void)
{
	memset(upmu_prof_process, 0, sizeof(*upmu_prof_process));
}

static void join_profile(void)
{
	const char *setting = secure_getenv(PROF_ENVIRONMENT);
	struct prof_header *file = setting ? map_profile(setting) : NULL;

	if (file)
		upmu_prof_process = mmap(NULL, sizeof(*upmu_prof_process), PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!file || upmu_prof_process == MAP_FAILED) {
		upmu_prof_process = NULL;
		upmu_prof_inert = true;
		return;
	}
	/* Unlike a fork handler, this also covers _Fork() and a bare clone(). */
	if (madvise(upmu_prof_process, sizeof(*upmu_prof_process), MADV_WIPEONFORK))
		pthread_atfork(NULL, NULL, forget_parent);
	if (file->pid == (uint32_t)getpid() && file->first_process)
		prof_end_process(prof_at(file, file->first_process));
	upmu_prof_file = file;
}

struct process *upmu_prof_join(void)
{
	struct prof_process *block, *none = NULL;
	struct prof_header *file;

	pthread_once(&once, join_profile);
	file = upmu_prof_file;
	if (!file || __atomic_load_n(&upmu_prof_process->block, __ATOMIC_ACQUIRE))
		return upmu_prof_process;
	block = upmu_prof_allocate(file, sizeof(*block));
	if (!block) {
		prof_raise(file, PROF_UNRECORDED);
		return NULL;
	}
	block->pid = getpid();
	prof_publish(&block->block, PROF_PROCESS);
	upmu_prof_unloaded();
	/* Of two threads that race here, one leaves a block that no tree refers to. */
	if (__atomic_compare_exchange_n(&upmu_prof_process->block, &none, block, false,
					__ATOMIC_RELEASE, __ATOMIC_RELAXED) &&
	    block->pid == file->pid)
		file->first_process = prof_offset(file, block);
	return upmu_prof_process;
}

void upmu_prof_unloaded(void)
{
	if (upmu_prof_file)
		__atomic_store_n(&upmu_prof_process->epoch,
				 __atomic_add_fetch(&last_epoch, 1, __ATOMIC_RELAXED),
				 __ATOMIC_RELEASE);
}

/* Before main() can change the environment, the user or the root folder. */
__attribute__((constructor)) static void start_process(void)
{
	int error = errno;

	upmu_prof_deaf++;
	pthread_once(&once, join_profile);
	upmu_prof_deaf--;
	errno = error;
}
