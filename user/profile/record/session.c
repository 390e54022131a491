// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/outfile.h"
#include "cli/cli.h"
#include "profile/read/decode.h"
#include "profile/format/store.h"
#include "session.h"

static struct prof_strings *add_strings(struct prof_header *file, enum prof_type type,
					const char *const *strings, int count, char between)
{
	struct prof_strings *block;
	size_t size = 1;
	char *at;

	for (int i = 0; i < count; i++)
		size += strlen(strings[i]) + 1;
	block = upmu_prof_allocate(file, sizeof(*block) + size);
	if (!block)
		return NULL;
	at = block->text;
	for (int i = 0; i < count; i++) {
		if (i)
			*at++ = between;
		at = stpcpy(at, strings[i]);
	}
	prof_publish(&block->block, type);
	return block;
}

static void add_events(struct prof_header *file, const struct upmu *u)
{
	const struct prof_strings *list;
	char *counted[PROF_MAX_EVENTS];
	uint32_t count = 0;

	for (int i = 0; i < upmu_event_count(u); i++) {
		const char *name = upmu_event_name(u, i), *filter = upmu_event_filter(u, i);
		const char *missing = upmu_event_missing(u, i);
		const char *fields[] = { name, filter, upmu_event_unit(u, i), missing ?: "" };

		add_strings(file, PROF_EVENT, fields, 4, '\0');
		if (!missing)
			counted[count++] =
				upmu_xasprintf("%s%s%s", name, *filter ? ":" : "", filter);
	}
	list = add_strings(file, PROF_SCRATCH, (const char *const *)counted, count, ',');
	file->open_events = list ? prof_offset(file, list->text) : 0;
	file->counters = count;
	for (uint32_t i = 0; i < count; i++)
		free(counted[i]);
}

static void hold_attendant_lock(struct prof_header *file)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init((pthread_mutex_t *)file->server_lock, &kind);
	pthread_mutex_lock((pthread_mutex_t *)file->server_lock);
}

/* The file has its full size from the start, and takes room on the disk only as it is used. */
static int create_file(struct session *s, const char *path)
{
	struct prof_header header = {
		.version = PROF_VERSION,
		.state = PROF_LIVE,
		.used = sizeof(header),
		.capacity = s->capacity,
		.tick_rate = upmu_tick_rate(),
		.session = upmu_ticks() ^ (uint64_t)getpid() << 40,
		.flags = (s->choice.nr_only || s->choice.nr_skip ? PROF_FILTERED : 0) |
			 (upmu_ticks_invariant() ? 0 : PROF_UNSTEADY),
	};
	struct stat old;
	void *map;

	memcpy(header.magic, PROF_MAGIC, sizeof(header.magic));
	s->draft = upmu_xasprintf("%s.%" PRIx64, s->path, header.session);
	s->fd = open(s->draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (s->fd < 0 || write(s->fd, &header, sizeof(header)) != sizeof(header) ||
	    ftruncate(s->fd, s->capacity))
		return cli_fail("cannot write '%s' (%s); choose another file with -o", path,
				strerror(errno));
	/* The runtime opens it again, for writing. */
	if (!stat(s->path, &old))
		fchmod(s->fd, (old.st_mode & 0777) | 0600);
	map = mmap(NULL, s->capacity, PROT_READ | PROT_WRITE, MAP_SHARED, s->fd, 0);
	if (map == MAP_FAILED)
		return cli_fail("cannot map '%s' (%s); lower --max-size, or choose a local file "
				"system with -o",
				path, strerror(errno));
	madvise(map, s->capacity, MADV_RANDOM);
	flock(s->fd, LOCK_SH);
	s->file = map;
	hold_attendant_lock(s->file);
	return CLI_OK;
}

/* Why the file at path must not be replaced, or NULL. */
static const char *reason_to_keep(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const char *reason = NULL;
	char magic[4];

	if (fd < 0)
		return NULL;
	if (read(fd, magic, sizeof(magic)) == sizeof(magic) && !memcmp(magic, "\177ELF", 4))
		reason = "is a program or library";
	else if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		reason = "is still being recorded";
	close(fd);
	return reason;
}

int session_create(struct session *s, const char *path, char *const *command,
		   const struct upmu *counters, uint32_t flags)
{
	const char *reason;
	struct stat st;
	int words = 0;

	s->path = realpath(path, NULL) ?: upmu_outfile_locate(path);
	if (!*path || !strcmp(path, "-") || !strcmp(s->path, "-") ||
	    (!lstat(s->path, &st) && !S_ISREG(st.st_mode)))
		return cli_fail(
			"'%s' is not a regular file, and a profile must be; name one with -o",
			path);
	reason = reason_to_keep(path);
	if (reason)
		return cli_fail("'%s' %s; choose another file with -o", path, reason);
	if (create_file(s, path) != CLI_OK)
		return CLI_FAILED;
	while (command[words])
		words++;
	add_strings(s->file, PROF_COMMAND, (const char *const *)command, words, ' ');
	if (counters)
		add_events(s->file, counters);
	s->file->open_flags = flags;
	if (s->file->flags & PROF_FULL)
		return cli_fail("there is no room in '%s'; free some disk, or raise --max-size",
				path);
	return CLI_OK;
}

int session_publish(struct session *s)
{
	if (rename(s->draft, s->path))
		return cli_fail("cannot write '%s' (%s); choose another file with -o", s->path,
				strerror(errno));
	return CLI_OK;
}

static int write_sealed(FILE *out, const void *data)
{
	const struct prof_header *header = data;

	fwrite(header, 1, header->used, out);
	return 0;
}

static int seal(struct session *s, struct snapshot *snapshot, const struct prof_symbols *names)
{
	uint32_t used = snapshot->header->used, size = names->block.size;
	struct prof_header *header =
		upmu_xalloc_check(realloc(snapshot->header, (size_t)used + size));

	snapshot->header = header;
	memcpy(prof_at(header, used), names, size);
	header->used = header->capacity = used + size;
	header->state = PROF_SEALED;
	memset(&header->open_flags, 0, sizeof(*header) - offsetof(struct prof_header, open_flags));
	header->checksum = profile_checksum(header);
	return upmu_outfile_write(s->path, write_sealed, header) ? cli_library_failed() : CLI_OK;
}

static void leave_live(struct session *s, const struct prof_symbols *names)
{
	struct prof_block *block = upmu_prof_allocate(s->file, names->block.size);

	if (!block)
		return;
	memcpy(block + 1, &names->block + 1, names->block.size - sizeof(*block));
	prof_publish(block, PROF_SYMBOLS);
}

int session_finish(struct session *s, int wait_status)
{
	struct profile profile = { 0 };
	struct prof_symbols *names;
	struct snapshot snapshot;
	const char *fault;
	int status;

	s->file->status = wait_status;
	s->file->end = prof_now();
	attendant_stop(s);
	status = snapshot_read(&snapshot, s->fd, s->path);
	fault = status == CLI_OK ? profile_decode(&profile, &snapshot) : NULL;
	if (fault)
		status = cli_fail("the command wrote over the profile, so '%s' %s", s->path, fault);
	if (status == CLI_OK) {
		if (snapshot.now)
			binaries_add_uncalled(&s->binaries, &profile, snapshot.header);
		names = binaries_name(&s->binaries, &profile, snapshot.header);
		if (snapshot.now && profile.nr_threads)
			leave_live(s, names);
		else
			status = seal(s, &snapshot, names);
		free(names);
	}
	profile_free(&profile);
	free(snapshot.header);
	return status;
}

void session_close(struct session *s)
{
	attendant_stop(s);
	if (s->file) {
		pthread_mutex_unlock((pthread_mutex_t *)s->file->server_lock);
		munmap(s->file, s->capacity);
	}
	if (s->draft && s->fd >= 0) {
		close(s->fd);
		unlink(s->draft);
	}
	binaries_free(&s->binaries);
	free(s->draft);
	free(s->path);
}
