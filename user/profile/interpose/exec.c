// SPDX-License-Identifier: MIT
/* The runtime reaches a new program through its environment, which a set-uid one ignores. */
#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "interpose.h"
#include "profile/format/program.h"
#include "profile/runtime/file.h"

INTERPOSE(int, execve, const char *, char *const *, char *const *);
INTERPOSE(int, execvpe, const char *, char *const *, char *const *);
INTERPOSE(int, fexecve, int, char *const *, char *const *);
INTERPOSE(int, execv, const char *, char *const *);
INTERPOSE(int, execvp, const char *, char *const *);
INTERPOSE(int, system, const char *);
INTERPOSE(FILE *, popen, const char *, const char *);

static const char *find_setting(char *const *environment, const char *start)
{
	for (; environment && *environment; environment++) {
		if (!strncmp(*environment, start, strlen(start)))
			return *environment + strlen(start);
	}
	return "";
}

/* name is NULL if it is not known. */
static void check_new_program(const char *name, char *const *environment)
{
	int error;

	/* A clone with foreign thread-local storage has no errno. */
	if (!upmu_prof_file || upmu_prof_task()->foreign_tls)
		return;
	error = errno;
	if (!strchr(find_setting(environment, PROF_ENVIRONMENT "="), ':') ||
	    !strstr(find_setting(environment, "LD_PRELOAD="), "libupmu-profile"))
		prof_raise(upmu_prof_file, PROF_EXEC_LOST);
	else if (!upmu_prof_file_in_reach())
		prof_raise(upmu_prof_file, PROF_OUT_OF_REACH);
	if (name)
		upmu_prof_check_program(upmu_prof_file, name);
	errno = error;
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

int own_system(const char *command)
{
	check_new_program(NULL, environ);
	return REAL(system)(command);
}

FILE *own_popen(const char *command, const char *mode)
{
	check_new_program(NULL, environ);
	return REAL(popen)(command, mode);
}

/* With the NULL that ends them. */
static size_t count_arguments(const char *first, va_list rest)
{
	size_t count = 1;
	va_list copy;

	va_copy(copy, rest);
	for (const char *argument = first; argument; argument = va_arg(copy, const char *))
		count++;
	va_end(copy);
	return count;
}

static int execute_list(int (*execute)(const char *, char *const *, char *const *),
			bool has_environment, const char *name, const char *first, va_list rest)
{
	char **arguments = alloca(count_arguments(first, rest) * sizeof(*arguments));

	arguments[0] = (char *)first;
	for (size_t i = 0; arguments[i]; i++)
		arguments[i + 1] = va_arg(rest, char *);
	return execute(name, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

/* A list of arguments cannot be passed on, so these end in the function that takes an array. */
#define INTERPOSE_LIST(name, execute, has_environment)                                    \
	UPMU_API int own_##name(const char *path, const char *first, ...) __asm__(#name); \
	int own_##name(const char *path, const char *first, ...)                          \
	{                                                                                 \
		va_list rest;                                                             \
		int result;                                                               \
                                                                                          \
		va_start(rest, first);                                                    \
		result = execute_list(execute, has_environment, path, first, rest);       \
		va_end(rest);                                                             \
		return result;                                                            \
	}

INTERPOSE_LIST(execl, own_execve, false)
INTERPOSE_LIST(execle, own_execve, true)
INTERPOSE_LIST(execlp, own_execvpe, false)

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
