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

#include "runtime.h"

THREAD_LOCAL int upmu_prof_deaf;
bool upmu_prof_inert;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct prof_header *profile;
static struct process *process;
static uint64_t last_epoch;

/* Hooks that the runtime's own calls reach, as in an instrumented malloc(), are not counted. */
void upmu_prof_block_signals(struct saved_signals *signals)
{
	sigset_t all;

	sigfillset(&all);
	signals->error = errno;
	pthread_sigmask(SIG_BLOCK, &all, &signals->mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &signals->cancel);
	upmu_prof_deaf++;
	upmu_prof_self = NULL;
}

void upmu_prof_restore_signals(const struct saved_signals *signals, struct thread *t)
{
	upmu_prof_self = t;
	upmu_prof_deaf--;
	pthread_setcancelstate(signals->cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &signals->mask, NULL);
	errno = signals->error;
}

/* The tool gives the file its name only once the command has started. */
static int open_profile(const char *path, uint64_t session)
{
	static char draft[PATH_MAX];
	int fd;

	snprintf(draft, sizeof(draft), "%s.%" PRIx64, path, session);
	fd = open(draft, O_RDWR | O_CLOEXEC | O_NOCTTY);
	return fd >= 0 || errno == EACCES ? fd : open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
}

/* A process with too little address space for the file may still have enough for its header. */
static void report_loss(int fd)
{
	struct prof_header *header =
		mmap(NULL, sizeof(*header), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (header == MAP_FAILED)
		return;
	prof_raise(header, PROF_UNRECORDED);
	munmap(header, sizeof(*header));
}

/* The mapping keeps the shared lock, which tells readers that the file is still being written. */
static struct prof_header *map_profile(const char *setting)
{
	struct prof_header header;
	void *map = MAP_FAILED;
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
		map = mmap(NULL, header.capacity, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (map == MAP_FAILED)
			report_loss(fd);
	}
	close(fd);
	if (map == MAP_FAILED)
		return NULL;
	madvise(map, header.capacity, MADV_DONTDUMP);
	madvise(map, header.capacity, MADV_RANDOM);
	return map;
}

static void forget_parent(void)
{
	memset(process, 0, sizeof(*process));
}

static void end_process(struct prof_process *block)
{
	if (!block->end)
		block->end = prof_now();
}

static void join(void)
{
	const char *setting = secure_getenv(PROF_ENVIRONMENT);
	struct prof_header *file = setting ? map_profile(setting) : NULL;

	if (file)
		process = mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!file || process == MAP_FAILED) {
		process = NULL;
		upmu_prof_inert = true;
		return;
	}
	/* Unlike a fork handler, this also covers _Fork() and a bare clone(). */
	if (madvise(process, sizeof(*process), MADV_WIPEONFORK))
		pthread_atfork(NULL, NULL, forget_parent);
	if (file->pid == (uint32_t)getpid() && file->first_process)
		end_process(prof_at(file, file->first_process));
	profile = file;
}

/* Of two threads that race here, one leaves a block that no tree refers to. */
static void record_process(void)
{
	struct prof_process *block = upmu_prof_allocate(profile, sizeof(*block)), *none = NULL;

	if (!block)
		return;
	block->pid = getpid();
	prof_publish(&block->block, PROF_PROCESS);
	upmu_prof_unloaded();
	if (__atomic_compare_exchange_n(&process->block, &none, block, false, __ATOMIC_RELEASE,
					__ATOMIC_RELAXED) &&
	    block->pid == profile->pid)
		profile->first_process = prof_offset(profile, block);
}

struct process *upmu_prof_process(struct prof_header **file)
{
	pthread_once(&once, join);
	if (!profile)
		return NULL;
	if (!__atomic_load_n(&process->block, __ATOMIC_ACQUIRE))
		record_process();
	if (!process->block)
		prof_raise(profile, PROF_UNRECORDED);
	*file = profile;
	return process->block ? process : NULL;
}

void upmu_prof_unloaded(void)
{
	if (profile)
		__atomic_store_n(&process->epoch,
				 __atomic_add_fetch(&last_epoch, 1, __ATOMIC_RELAXED),
				 __ATOMIC_RELEASE);
}

/* Before main() can change the environment, the user or the root folder. */
__attribute__((constructor)) static void start(void)
{
	int error = errno;

	upmu_prof_deaf++;
	pthread_once(&once, join);
	upmu_prof_deaf--;
	errno = error;
}

__attribute__((destructor)) static void stop(void)
{
	if (!profile || !process->block)
		return;
	upmu_prof_slow_path(0, 0, CALLER_SP, 0, OP_SYNC);
	end_process(process->block);
}
