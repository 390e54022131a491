// SPDX-License-Identifier: MIT
/* Reads a profile file, finished or not. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <upmu.h>

#include "cli/cli.h"
#include "profile/read/decode.h"
#include "profile/format/store.h"
#include "symbols.h"

static bool read_start(int fd, void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)buffer + done, size - done, done);

		if (got <= 0) {
			errno = got ? errno : ENODATA;
			return false;
		}
		done += got;
	}
	return true;
}

static int cannot_read(const char *path)
{
	return cli_fail("cannot read '%s' (%s); name a file that 'upmu profile' wrote", path,
			strerror(errno));
}

/* A copy, since a live file changes. It is read in order, so no block refers to an unread one. */
int snapshot_read(struct snapshot *snapshot, int fd, const char *path)
{
	struct prof_header header = { 0 };
	const char *fault;
	struct stat st;
	bool running;

	upmu_memory_cure = "raise 'ulimit -v', or record fewer functions with --only or --skip";
	*snapshot = (struct snapshot){ 0 };
	if (fstat(fd, &st))
		return cannot_read(path);
	if (!S_ISREG(st.st_mode))
		return cli_fail("'%s' is not a regular file; name one that 'upmu profile' wrote",
				path);
	if (!read_start(fd, &header,
			(size_t)st.st_size < sizeof(header) ? (size_t)st.st_size : sizeof(header)))
		return cannot_read(path);
	fault = check_header(&header, st.st_size);
	if (fault)
		return cli_fail("'%s' %s", path, fault);
	running = header.state == PROF_LIVE && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	snapshot->header = upmu_xalloc_check(malloc(header.used));
	if (!read_start(fd, snapshot->header, header.used))
		return cannot_read(path);
	*snapshot->header = header;
	snapshot->now = running ? prof_now() : 0;
	return CLI_OK;
}

static int hint(const struct profile *profile, const char *path, uint32_t flags)
{
	if (flags & PROF_UNRECORDED)
		return cli_fail("'%s' has no calls, since the program could not map it; lower "
				"--max-size, or raise 'ulimit -v'",
				path);
	if (profile->filtered && profile->nr_threads)
		return cli_fail("'%s' has no calls, since --only and --skip chose no function that "
				"ran; 'upmu profile --list' shows what can be chosen",
				path);
	return cli_fail(
		"'%s' has no calls, since no instrumented code ran; compile the program with "
		"-finstrument-functions, and link a static one with libupmu-profile",
		path);
}

int profile_load(struct profile *profile, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), status;
	struct binaries binaries = { 0 };
	struct snapshot snapshot;
	const char *fault;

	*profile = (struct profile){ 0 };
	if (fd < 0)
		return cannot_read(path);
	status = snapshot_read(&snapshot, fd, path);
	close(fd);
	fault = status == CLI_OK && snapshot.header ? profile_decode(profile, &snapshot) : NULL;
	if (fault)
		status = cli_fail("'%s' %s", path, fault);
	else if (status == CLI_OK && profile->nr_paths == 1)
		status = hint(profile, path, snapshot.header ? snapshot.header->flags : 0);
	if (status == CLI_OK && snapshot.header && snapshot.header->state == PROF_LIVE)
		free(binaries_name(&binaries, profile, snapshot.header));
	if (status == CLI_OK)
		profile_label(profile);
	binaries_free(&binaries);
	free(snapshot.header);
	return status;
}
