// SPDX-License-Identifier: MIT
/* The text goes to the assembler's standard input: no shell sees it, and no file is left behind. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "assemble.h"
#include "child.h"
#include "lib/error.h"

#define NOT_RUN 127
/* A line such as ".fill 1 << 40" must not fill the machine's memory. */
#define MAX_OUTPUT (16UL << 20)
#define MAX_MEMORY (1UL << 30)

#ifdef __x86_64__
#define TARGET_OPTION "--64"
#else
#define TARGET_OPTION "-march=all"
#endif

enum {
	SOURCE,
	MESSAGES,
	OBJECT,
	FILES
};

struct asm_job {
	const struct asm_assembler *assembler;
	int fd[FILES];
};

static int run_assembler(void *data)
{
	const struct asm_job *job = data;
	const char *program = job->assembler->program;
	char object[32];

	/* A duplicate stays open across exec. */
	snprintf(object, sizeof(object), "/proc/self/fd/%d", dup(job->fd[OBJECT]));
	dup2(job->fd[SOURCE], STDIN_FILENO);
	dup2(job->fd[MESSAGES], STDERR_FILENO);
	/* Its messages are taken apart below. */
	setenv("LC_ALL", "C", 1);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MAX_OUTPUT, MAX_OUTPUT });
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MAX_MEMORY, MAX_MEMORY });
	/* Warnings are of truncated constants and guessed sizes: other code than was meant. */
	execlp(program, program, TARGET_OPTION, "--fatal-warnings", "-o", object, NULL);
	fputs(strerror(errno), stderr);
	return NOT_RUN;
}

static void remove_first(char *text, const char *word)
{
	char *at = strstr(text, word);

	if (at)
		memmove(at, at + strlen(word), strlen(at + strlen(word)) + 1);
}

/* The first message, as "line 2: no such instruction"; text holds it. */
static const char *first_message(int fd, char *text, size_t size)
{
	static const char heading[] = "Assembler messages:\n";
	ssize_t got = pread(fd, text, size - 1, 0);
	char *message;

	text[got > 0 ? got : 0] = '\0';
	message = strstr(text, heading);
	message = message ? message + strlen(heading) : text + strspn(text, "\n");
	message[strcspn(message, "\n")] = '\0';
	if (!strncmp(message, "line:", strlen("line:")))
		message[strlen("line")] = ' ';
	remove_first(message, "{standard input}: ");
	remove_first(message, "Error: ");
	for (char *c = message; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = ' ';
	return *message ? message : "the assembler gave no reason";
}

static int explain_ending(const struct asm_job *job, int status, const char *what)
{
	char text[512];
	const char *message = first_message(job->fd[MESSAGES], text, sizeof(text));

	if (status == ASM_HUNG)
		return upmu_fail(ETIMEDOUT,
				 "the assembler spent %g s on %s; shorten it, or raise --timeout",
				 job->assembler->timeout, what);
	if (status < 0)
		return status;
	if (WTERMSIG(status) == SIGXFSZ)
		return upmu_fail(E2BIG, "%s makes megabytes of output; shorten it", what);
	if (WIFSIGNALED(status))
		return upmu_fail(EIO, "the assembler died on %s (%s); simplify it", what,
				 strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status) == NOT_RUN)
		return upmu_fail(
			ENOENT,
			"cannot run the assembler '%s' (%s); install binutils, or give machine code with --code",
			job->assembler->program, message);
	return upmu_fail(
		EINVAL,
		"%s does not assemble: %s; write it for GNU as, where ';' starts the next instruction",
		what, message);
}

static enum asm_syntax syntax_of(const char *text, const struct asm_assembler *assembler)
{
	if (strcmp(ASM_ARCHITECTURE, "x86-64") != 0)
		return ASM_SYNTAX_ARM64;
	return assembler->syntax ? assembler->syntax : asm_guess_syntax(text);
}

static int assemble_job(struct asm_code *code, const char *text, const char *what,
			struct asm_job *job)
{
	const struct asm_child child = { run_assembler, job, job->assembler->timeout, NULL };
	enum asm_syntax syntax = syntax_of(text, job->assembler);
	int err = asm_dialect_check(text, syntax, what);
	int status;

	if (err)
		return err;
	/* The line marker makes messages read "line:2: ...", counted from the user's first line. */
	if (dprintf(job->fd[SOURCE], "%s\n# 1 \"line\"\n\t%s\n",
		    syntax == ASM_SYNTAX_INTEL ? ".intel_syntax noprefix" : "", text) < 0)
		return upmu_fail(errno, "cannot store %s (%s); free some memory", what,
				 strerror(errno));
	lseek(job->fd[SOURCE], 0, SEEK_SET);
	status = asm_child_run(&child);
	if (status)
		return explain_ending(job, status, what);
	return asm_code_from_object(code, job->fd[OBJECT], what);
}

int asm_code_assemble(struct asm_code *code, const char *text, const char *what,
		      const struct asm_assembler *assembler)
{
	struct asm_job job = { .assembler = assembler };
	int made = 0, err;

	while (made < FILES && (job.fd[made] = memfd_create("upmu-asm", MFD_CLOEXEC)) >= 0)
		made++;
	if (made == FILES)
		err = assemble_job(code, text, what, &job);
	else
		err = upmu_fail(errno, "cannot make a file in memory (%s); check 'ulimit -n'",
				strerror(errno));
	while (made--)
		close(job.fd[made]);
	return err;
}
