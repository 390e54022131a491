// SPDX-License-Identifier: MIT
/*
 * Shared chunks are successive pieces of one sparse file. The program may close any descriptor, so
 * it keeps none: it has the file's next page mapped, and mremap() stretches that into a chunk and
 * the page after it. Thus only what is in use counts against 'ulimit -v', or is locked by mlockall().
 */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "arena.h"
#include "util/alloc.h"

#define FILE_SIZE (1ULL << 40)
#define LEAST_CHUNK (32UL << 10)
/* Each is at least half as large again as the last, so these are more than any machine can fill. */
#define MOST_CHUNKS 64
#define ALIGNMENT 16

struct arena_chunk {
	char *start;
	size_t size;
	off_t offset; /* in the file, or -1 for private memory */
};

struct arena_state {
	pid_t pid;
	void *root;
	struct arena_chunk chunk[MOST_CHUNKS];
	size_t chunks, used; /* bytes, of the last chunk */
	char *next_page; /* NULL if there is no file */
	size_t next_offset, file_size;
};

static struct arena_state private_state, *state = &private_state;
static pthread_mutex_t arena_lock = PTHREAD_MUTEX_INITIALIZER;
static int arena_fd;
static char *first_page;

int upmu_arena_share(void)
{
	struct arena_state *shared = MAP_FAILED;
	struct rlimit limit = { 0 };
	char *page = MAP_FAILED;
	size_t size;

	getrlimit(RLIMIT_FSIZE, &limit);
	size = MIN(limit.rlim_cur, FILE_SIZE);
	arena_fd = memfd_create("upmu-bench", MFD_CLOEXEC);
	if (arena_fd < 0)
		return -errno;
	if (!ftruncate(arena_fd, (off_t)size))
		page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd, 0);
	if (page != MAP_FAILED)
		shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED) {
		close(arena_fd);
		return -ENOMEM;
	}
	state = shared;
	state->next_page = first_page = page;
	state->file_size = size;
	return 0;
}

void upmu_arena_inherit(void)
{
	close(arena_fd);
	state->pid = getpid();
}

int upmu_arena_recover(void **root)
{
	int error = 0;

	*root = state->root;
	/* The child's first chunk may have grown where this page lies. */
	munmap(first_page, getpagesize());
	state->next_page = NULL;
	for (size_t i = 0; *root && !error && i < state->chunks; i++) {
		const struct arena_chunk *chunk = &state->chunk[i];

		if (chunk->offset < 0 ||
		    mmap(chunk->start, chunk->size, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED_NOREPLACE, arena_fd, chunk->offset) != chunk->start)
			error = -ENOMEM;
	}
	/* If standard output was closed, this has its number. */
	close(arena_fd);
	return error;
}

void upmu_arena_open(void)
{
	/* A process that the program forked runs its benchmarks on its own. */
	if (state->pid != getpid()) {
		state = &private_state;
		*state = (struct arena_state){ .pid = getpid() };
	}
	upmu_arena_close();
}

void upmu_arena_set_root(void *root)
{
	state->root = root;
}

void *upmu_arena_root(void)
{
	return state->pid == getpid() ? state->root : NULL;
}

void upmu_arena_close(void)
{
	state->root = NULL;
	while (state->chunks) {
		const struct arena_chunk *chunk = &state->chunk[--state->chunks];

		if (chunk->offset >= 0)
			madvise(chunk->start, chunk->size, MADV_REMOVE);
		munmap(chunk->start, chunk->size);
	}
}

static bool add_chunk(size_t least)
{
	size_t page = getpagesize();
	size_t last = state->chunks ? state->chunk[state->chunks - 1].size : 0;
	struct arena_chunk chunk = { MAP_FAILED,
				     roundup(MAX(least, LEAST_CHUNK + last + last / 2), page),
				     (off_t)state->next_offset };

	if (state->next_page && state->next_offset + chunk.size <= state->file_size)
		chunk.start = mremap(state->next_page, page, chunk.size + page, MREMAP_MAYMOVE);
	if (chunk.start != MAP_FAILED) {
		state->next_page = chunk.start + chunk.size;
		state->next_offset += chunk.size;
	} else {
		chunk.offset = -1;
		chunk.start = mmap(NULL, chunk.size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	if (chunk.start == MAP_FAILED)
		return false;
	state->chunk[state->chunks] = chunk;
	__atomic_store_n(&state->chunks, state->chunks + 1, __ATOMIC_RELEASE);
	state->used = 0;
	return true;
}

void *upmu_arena_calloc(size_t count, size_t size)
{
	size_t bytes = roundup(count * size, ALIGNMENT);
	void *memory = NULL;

	/* Any thread may call upmu_bench_fail(). */
	pthread_mutex_lock(&arena_lock);
	if ((state->chunks && bytes <= state->chunk[state->chunks - 1].size - state->used) ||
	    add_chunk(bytes)) {
		memory = state->chunk[state->chunks - 1].start + state->used;
		state->used += bytes;
	}
	pthread_mutex_unlock(&arena_lock);
	return upmu_xalloc_check(memory);
}

char *upmu_arena_strdup(const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(upmu_arena_calloc(1, size), text, size);
}

char *upmu_arena_adopt(char *text)
{
	char *copy = upmu_arena_strdup(text);

	free(text);
	return copy;
}

void *upmu_arena_grow(void *array, size_t count, size_t size)
{
	if (!count)
		return upmu_arena_calloc(1, size);
	/* The room is the next power of two. */
	if (count & (count - 1))
		return array;
	return memcpy(upmu_arena_calloc(2 * count, size), array, count * size);
}
