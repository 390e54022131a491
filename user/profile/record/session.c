// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/error.h"
#include "util/outfile.h"
#include "profile/read/decode.h"
#include "profile/read/notes.h"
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

static void hold_server_lock(struct prof_header *file)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init((pthread_mutex_t *)file->server_lock, &kind);
	pthread_mutex_lock((pthread_mutex_t *)file->server_lock);
}

static int cannot_write(const char *path)
{
	return upmu_fail(errno ?: EIO, "cannot write '%s' (%s); choose another file with -o", path,
			 strerror(errno));
}

/* Returns the PROF_CAP_* that stands in the way of a larger one, or 0. */
static uint32_t choose_capacity(uint64_t mebibytes, uint32_t *capacity)
{
	uint32_t cap = mebibytes == PROF_MAX_MIB ? PROF_CAP_FORMAT : 0;
	struct rlimit limit;

	*capacity = mebibytes << 20;
	/* Half of the limit leaves room for the names. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur / 2 <= *capacity) {
		*capacity = prof_round(limit.rlim_cur / 2 + sizeof(struct prof_header));
		cap = PROF_CAP_FILE_SIZE;
	}
	/* It is mapped, and the address space is the command's first. */
	if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur / 8 <= *capacity) {
		*capacity = prof_round(limit.rlim_cur / 8);
		cap = PROF_CAP_ADDRESS_SPACE;
	}
	return cap;
}

/* The file has its full size from the start, and takes room on the disk only as it is used. */
static int create_file(struct session *s, const char *path)
{
	const struct profile_filter *filter = &s->server.filter;
	uint32_t cap = choose_capacity(s->max_size, &s->server.capacity);
	struct prof_header header = {
		.version = PROF_VERSION,
		.state = PROF_LIVE,
		.used = sizeof(header),
		.capacity = s->server.capacity,
		.tick_rate = upmu_tick_rate(),
		.session = upmu_ticks() ^ (uint64_t)getpid() << 40,
		.flags = cap | (filter->only.count || filter->skip.count ? PROF_FILTERED : 0) |
			 (upmu_ticks_invariant() ? 0 : PROF_UNSTEADY),
	};
	struct stat old;
	void *map;

	memcpy(header.magic, PROF_MAGIC, sizeof(header.magic));
	s->draft = upmu_xasprintf("%s.%" PRIx64, s->path, header.session);
	s->fd = open(s->draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (s->fd < 0 || write(s->fd, &header, sizeof(header)) != sizeof(header) ||
	    ftruncate(s->fd, s->server.capacity))
		return cannot_write(path);
	/* The runtime opens it again, for writing. */
	if (!stat(s->path, &old))
		fchmod(s->fd, (old.st_mode & 0777) | 0600);
	map = mmap(NULL, s->server.capacity, PROT_READ | PROT_WRITE, MAP_SHARED, s->fd, 0);
	if (map == MAP_FAILED)
		return upmu_fail(errno,
				 "cannot map '%s' (%s); lower --max-size, or choose a local file "
				 "system with -o",
				 path, strerror(errno));
	madvise(map, s->server.capacity, MADV_RANDOM);
	flock(s->fd, LOCK_SH);
	s->server.file = map;
	hold_server_lock(s->server.file);
	return 0;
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
	int words = 0, err;

	s->path = realpath(path, NULL) ?: upmu_outfile_locate(path);
	if (!*path || !strcmp(path, "-") || !strcmp(s->path, "-") ||
	    (!lstat(s->path, &st) && !S_ISREG(st.st_mode)))
		return upmu_fail(
			EEXIST,
			"'%s' is not a regular file, and a profile must be; name one with -o",
			path);
	reason = reason_to_keep(path);
	if (reason)
		return upmu_fail(EEXIST, "'%s' %s; choose another file with -o", path, reason);
	err = create_file(s, path);
	if (err)
		return err;
	while (command[words])
		words++;
	add_strings(s->server.file, PROF_COMMAND, (const char *const *)command, words, ' ');
	if (counters)
		add_events(s->server.file, counters);
	s->server.file->open_flags = flags;
	if (s->server.file->flags & PROF_FULL)
		return upmu_fail(ENOSPC, "there is no room in '%s', since %s", path,
				 lack_of_room(s->server.file->flags));
	return 0;
}

int session_publish(struct session *s)
{
	return rename(s->draft, s->path) ? cannot_write(s->path) : 0;
}

static size_t pack_name(char *record, const struct function *f)
{
	return upmu_prof_pack_symbol(record,
				     (struct prof_symbol){ f->module_number, f->address, f->line },
				     f->name, f->source);
}

static struct prof_symbols *pack_names(const struct profile *profile)
{
	const struct function *end = profile->functions + profile->nr_functions;
	size_t size = sizeof(struct prof_symbols), at = 0;
	struct prof_symbols *block;

	for (const struct function *f = profile->functions; f < end; f++)
		size += f->name && !f->zone ? pack_name(NULL, f) : 0;
	block = upmu_xcalloc(1, prof_round(size));
	block->block = (struct prof_block){ prof_round(size), PROF_SYMBOLS };
	for (const struct function *f = profile->functions; f < end; f++) {
		if (f->name && !f->zone) {
			at += pack_name(block->records + at, f);
			block->count++;
		}
	}
	return block;
}

static int write_sealed(FILE *out, const void *data)
{
	const struct prof_header *header = data;

	fwrite(header, 1, header->used, out);
	return 0;
}

static int seal_file(struct session *s, struct profile_file *file, const struct prof_symbols *names)
{
	uint32_t used = file->header->used, size = names->block.size;
	struct prof_header *header = upmu_xalloc_check(realloc(file->header, (size_t)used + size));

	file->header = header;
	memcpy(prof_at(header, used), names, size);
	header->used = header->capacity = used + size;
	header->state = PROF_SEALED;
	memset(&header->open_flags, 0, sizeof(*header) - offsetof(struct prof_header, open_flags));
	header->checksum = profile_checksum(header);
	return upmu_outfile_write(s->path, write_sealed, header);
}

static void leave_live(struct session *s, const struct prof_symbols *names)
{
	struct prof_block *block = upmu_prof_allocate(s->server.file, names->block.size);

	if (!block)
		return;
	memcpy(block + 1, &names->block + 1, names->block.size - sizeof(*block));
	prof_publish(block, PROF_SYMBOLS);
}

static int store_names(struct session *s, struct profile *profile, struct profile_file *file)
{
	struct prof_symbols *names;
	int err = 0;

	if (file->now)
		binaries_add_uncalled(&s->server.binaries, profile, file);
	if (!binaries_name(&s->server.binaries, profile, file)) {
		/* Either the mapped file is kept, or the copy. */
		prof_raise(s->server.file, PROF_LINES_LOST);
		prof_raise(file->header, PROF_LINES_LOST);
	}
	names = pack_names(profile);
	if (file->now && profile->nr_threads)
		leave_live(s, names);
	else
		err = seal_file(s, file, names);
	free(names);
	return err;
}

int session_finish(struct session *s, int wait_status)
{
	struct profile profile = { 0 };
	struct profile_file file;
	int err;

	/* If the command cut the file short, touching the header would raise SIGBUS. */
	if (ftruncate(s->fd, s->server.capacity))
		return cannot_write(s->path);
	s->server.file->status = wait_status;
	s->server.file->end = prof_now();
	symbol_server_stop(&s->server);
	err = profile_file_read(&file, s->fd, s->path);
	if (!err && profile_decode(&profile, &file))
		err = upmu_fail(EBADMSG, "the command wrote over the profile, so %s", upmu_error());
	if (!err)
		err = store_names(s, &profile, &file);
	profile_free(&profile);
	profile_file_free(&file);
	return err;
}

void session_close(struct session *s)
{
	symbol_server_stop(&s->server);
	if (s->server.file) {
		pthread_mutex_unlock((pthread_mutex_t *)s->server.file->server_lock);
		munmap(s->server.file, s->server.capacity);
	}
	if (s->draft && s->fd >= 0) {
		close(s->fd);
		unlink(s->draft);
	}
	binaries_free(&s->server.binaries);
	free(s->draft);
	free(s->path);
}
