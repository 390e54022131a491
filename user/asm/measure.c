// SPDX-License-Identifier: MIT
/* The parent's side of a measurement: it starts the child, and explains its death. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "child.h"
#include "execute.h"
#include "runner.h"

static bool is_within(uintptr_t address, const uint8_t *from, const uint8_t *to)
{
	return address >= (uintptr_t)from && address < (uintptr_t)to;
}

static bool is_near(uintptr_t address, const uint8_t *middle, size_t reach)
{
	return is_within(address, middle - reach, middle + reach);
}

static int stack_clobbered(const struct asm_runner *runner)
{
	return upmu_fail(EFAULT, "%s clobbers the stack pointer; it must leave that as it found it",
			 runner->what);
}

static int explain_access(const struct asm_runner *runner, const char *where)
{
	const struct asm_fault *fault = &runner->fault;

	if (fault->code == SI_KERNEL)
		return upmu_fail(
			EFAULT,
			"%s (SIGSEGV): a privileged instruction, a misaligned vector operand or an impossible address; set the registers with --init",
			where);
	if (is_near(fault->address, runner->memory.scratch, ASM_SCRATCH_REACH + ASM_GUARD))
		return upmu_fail(
			EFAULT,
			"%s (SIGSEGV): it ran off the scratch buffer, which reaches 1 MiB each way; wrap the offset, or lower --loops",
			where);
	return upmu_fail(EFAULT,
			 "%s (SIGSEGV): it may not use address %#" PRIxPTR
			 "; use the scratch buffer, to which " ASM_SCRATCH_REGISTERS " point",
			 where, fault->address);
}

static int explain_signal(const struct asm_runner *runner, const char *where)
{
	static const char *const causes[NSIG] = {
		[SIGILL] =
			"(SIGILL): this CPU lacks the instruction, or keeps it for the kernel; use another",
		[SIGFPE] =
			"(SIGFPE): a division by zero, or a result that does not fit; set the operands with --init",
		[SIGBUS] = "(SIGBUS): a misaligned or impossible address; correct it",
		[SIGTRAP] = "(SIGTRAP): a breakpoint or a trap; remove it",
		[SIGSYS] = "(SIGSYS): that system call is forbidden here; remove it",
	};
	int signal = runner->fault.signal;

	if (signal == SIGSEGV)
		return explain_access(runner, where);
	return upmu_fail(signal == SIGILL ? ENOTSUP : EFAULT, "%s %s", where, causes[signal]);
}

static int explain_fault(const struct asm_runner *runner)
{
	const struct asm_program *program = &runner->running;
	const struct asm_fault *fault = &runner->fault;
	bool after =
		fault->signal == SIGTRAP && fault->code == SI_KERNEL; /* as x86 reports a trap */
	uintptr_t pc = after ? fault->pc - 1 : fault->pc;
	char where[64];

	if (!program->entry)
		return upmu_fail(
			EFAULT,
			"the measuring process crashed between runs (%s); check that %s changes no memory but the scratch buffer, and no thread register",
			strsignal(fault->signal), runner->what);
	if (is_within(pc, program->init, program->init + runner->request->init.size))
		snprintf(where, sizeof(where), "the init code crashed at byte %zu",
			 pc - (uintptr_t)program->init);
	else if (is_within(pc, program->body, program->end))
		snprintf(where, sizeof(where), "the snippet crashed at byte %zu",
			 (pc - (uintptr_t)program->body) % runner->request->snippet.size);
	else if (is_within(pc, program->entry, program->init) &&
		 fault->sp != (uintptr_t)runner->memory.stack)
		return stack_clobbered(runner);
	else
		return upmu_fail(
			EFAULT,
			"%s crashed after it left its own code (%s); it must run to its end, with no return and no jump elsewhere",
			runner->what, strsignal(fault->signal));
	if (!is_near(fault->sp, runner->memory.stack, ASM_STACK_REACH - 16))
		return stack_clobbered(runner);
	return explain_signal(runner, where);
}

static int explain_ending(const struct asm_runner *runner, int status)
{
	if (runner->finished)
		return runner->err ? upmu_fail(-runner->err, "%s", runner->error) : 0;
	if (runner->stack_moved)
		return stack_clobbered(runner);
	if (runner->fault.signal)
		return explain_fault(runner);
	if (status == ASM_HUNG)
		return upmu_fail(
			ETIMEDOUT,
			"%s hangs: one run did not end in %g s; look for an endless loop, or raise --timeout",
			runner->what, runner->request->timeout);
	if (status < 0)
		return status;
	if (WIFSIGNALED(status))
		return upmu_fail(EINTR, "%s was killed (%s); check what sends that signal",
				 runner->what, strsignal(WTERMSIG(status)));
	return upmu_fail(EINVAL, "%s ended its process, with status %d; it must run to its end",
			 runner->what, WEXITSTATUS(status));
}

int asm_measure(const struct asm_request *request, struct asm_result *result)
{
	struct asm_child child = { .run = asm_runner_main, .timeout = request->timeout };
	struct asm_runner *runner;
	int err;

	if (!request->snippet.size)
		return upmu_fail(EINVAL, "the snippet has no instructions; give at least one");
	if (request->snippet.alignment && request->snippet.size % request->snippet.alignment)
		return upmu_fail(
			EINVAL,
			"the snippet aligns to %zu bytes, which holds only in its first copy since it has %zu; end it with '.balign %zu', or align nothing",
			request->snippet.alignment, request->snippet.size,
			request->snippet.alignment);
	if (2 * request->unroll * request->snippet.size > ASM_MAX_BODY)
		return upmu_fail(E2BIG, "the copies would take more than %lu MiB; lower --unroll",
				 ASM_MAX_BODY >> 20);
	runner = mmap(NULL, sizeof(*runner), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (runner == MAP_FAILED)
		return upmu_fail(ENOMEM, "out of memory for the result; free some and try again");
	runner->request = request;
	runner->what = "the snippet";
	child.data = runner;
	child.progress = &runner->progress;
	/* Found here once, for every child. */
	upmu_tick_rate();
	err = explain_ending(runner, asm_child_run(&child));
	*result = runner->result;
	munmap(runner, sizeof(*runner));
	return err;
}
