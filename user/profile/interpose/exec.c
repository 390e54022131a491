// SPDX-License-Identifier: MIT
/* The runtime reaches a new program through its environment, which a set-uid one ignores. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "interpose.h"

INTERPOSE(int, execve, const char *, char *const *, char *const *);
INTERPOSE(int, execvpe, const char *, char *const *, char *const *);
INTERPOSE(int, fexecve, int, char *const *, char *const *);
INTERPOSE(int, execv, const char *, char *const *);
INTERPOSE(int, execvp, const char *, char *const *);

static bool has_setting(char *const *environment, const char *start, const char *part)
{
	for (; environment && *environment; environment++) {
		if (!strncmp(*environment, start, strlen(start)) && strstr(*environment, part))
			return true;
	}
	return false;
}

static bool changes_identity(const char *path)
{
	struct stat st;

	if (!strchr(path, '/') || stat(path, &st))
		return false;
	return (st.st_mode & S_ISUID && st.st_uid != getuid()) ||
	       (st.st_mode & S_ISGID && st.st_gid != getgid());
}

static void check_new_program(const char *path, char *const *environment)
{
	if (!upmu_prof_file)
		return;
	if (!has_setting(environment, PROF_ENVIRONMENT "=", ":") ||
	    !has_setting(environment, "LD_PRELOAD=", "libupmu-profile") ||
	    (path && changes_identity(path)))
		prof_raise(upmu_prof_file, PROF_EXEC_LOST);
}

int own_execve(const char *path, char *const *arguments, char *const *environment)
{
	check_new_program(path, environment);
	return REAL(execve)(path, arguments, environment);
}

int own_execvpe(const char *name, char *const *arguments, char *const *environment)
{
	check_new_program(name, environment);
	return REAL(execvpe)(name, arguments, environment);
}

int own_fexecve(int fd, char *const *arguments, char *const *environment)
{
	check_new_program(NULL, environment);
	return REAL(fexecve)(fd, arguments, environment);
}

int own_execv(const char *path, char *const *arguments)
{
	check_new_program(path, environ);
	return REAL(execv)(path, arguments);
}

int own_execvp(const char *name, char *const *arguments)
{
	check_new_program(name, environ);
	return REAL(execvp)(name, arguments);
}

#define INTERPOSE_SPAWN(name)                                                                     \
	INTERPOSE(int, name, pid_t *, const char *, const void *, const void *, char *const *,    \
		  char *const *);                                                                 \
	int own_##name(pid_t *pid, const char *path, const void *actions, const void *attributes, \
		       char *const *arguments, char *const *environment)                          \
	{                                                                                         \
		check_new_program(path, environment);                                             \
		return REAL(name)(pid, path, actions, attributes, arguments, environment);        \
	}

INTERPOSE_SPAWN(posix_spawn)
INTERPOSE_SPAWN(posix_spawnp)
