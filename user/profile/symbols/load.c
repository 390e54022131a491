// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/error.h"
#include "profile/read/decode.h"
#include "profile/read/merge.h"
#include "profile/read/notes.h"
#include "binaries.h"
#include "load.h"

static const char *why_no_calls(const struct profile *profile, uint32_t flags)
{
	if (flags & PROF_FULL)
		return lack_of_room(flags);
	if (flags & (PROF_UNRECORDED | PROF_UNMAPPED))
		return "the program could not map it; lower --max-size, or raise 'ulimit -v'";
	if ((flags & PROF_FILTERED) && profile->nr_threads)
		return "--only and --skip chose no function that ran; 'upmu profile --list' shows "
		       "what can be chosen";
	if (flags & PROF_STATIC_LOST)
		return "the instrumented program is static; link it with libupmu-profile";
	if (flags & PROF_OUT_OF_REACH)
		return "a program could not open it, as in a container or as another user, and no "
		       "other is instrumented; profile that program there";
	if (flags & PROF_EXEC_LOST)
		return "a program is set-uid or was started without UPMU_PROFILE or LD_PRELOAD, and "
		       "no other is instrumented; profile that program directly";
	if (flags & PROF_BOUND_LATE)
		return "no instrumented code ran, unless dlmopen() or RTLD_DEEPBIND kept it from the "
		       "profiler; compile with -finstrument-functions, and give dlmopen() a path";
	return "no instrumented code ran; compile the program with -finstrument-functions, and "
	       "link a static one with libupmu-profile";
}

int profile_load(struct profile *profile, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), err;
	struct binaries binaries = { 0 };
	struct profile_file file;

	*profile = (struct profile){ 0 };
	if (fd < 0)
		return upmu_fail(errno, PROFILE_UNREADABLE, path, strerror(errno));
	err = profile_file_read(&file, fd, path);
	close(fd);
	if (!err)
		err = profile_decode(profile, &file);
	if (!err && profile->nr_paths == 1)
		err = upmu_fail(ENODATA, "'%s' has no calls, since %s", path,
				why_no_calls(profile, file.header->flags));
	if (!err && file.header->state == PROF_LIVE)
		binaries_name(&binaries, profile, &file);
	if (!err)
		profile_label(profile);
	binaries_free(&binaries);
	profile_file_free(&file);
	return err;
}
