// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "lib/macros.h"
#include "runner.h"
#include "sample.h"

static struct asm_fault *fault;

/* The snippet may have wrecked the thread pointer, on which these two instrumentations rely. */
__attribute__((no_stack_protector, no_sanitize("address", "undefined"))) static void
on_fault(int signal, siginfo_t *info, void *context)
{
	const mcontext_t *registers = &((const ucontext_t *)context)->uc_mcontext;

	fault->code = info->si_code;
	fault->address = (uintptr_t)info->si_addr;
#ifdef __x86_64__
	fault->pc = registers->gregs[REG_RIP];
	fault->sp = registers->gregs[REG_RSP];
#else
	fault->pc = registers->pc;
	fault->sp = registers->sp;
#endif
	fault->signal = signal;
	_exit(1);
}

static void catch_faults(struct asm_fault *into)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };
	/* Room for the largest vector and matrix registers. */
	static char stack[256 << 10];
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	fault = into;
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
}

static int pin_to_cpu(unsigned int cpu)
{
	cpu_set_t set[UPMU_MAX_CPUS / CPU_SETSIZE + 1] = { 0 };

	CPU_SET_S(cpu, sizeof(set), set);
	if (sched_setaffinity(0, sizeof(set), set))
		return upmu_fail(errno, "cannot run on CPU %u; name one that is online with -C",
				 cpu);
	return 0;
}

/* One run, so that a fault is put down to the right code and happens once. */
static int try_once(struct asm_runner *runner, size_t copies, const char *what)
{
	const struct asm_request *request = runner->request;
	struct asm_program program = { 0 };
	pid_t self = getpid();
	int err = asm_program_build(&program, &request->init, &request->snippet, copies);

	if (err)
		return err;
	runner->what = what;
	asm_execute(runner, &program, 1, NULL, NULL);
	if (getpid() != self)
		_exit(0);
	if (waitpid(-1, NULL, WNOHANG | __WALL) >= 0)
		return upmu_fail(EINVAL,
				 "%s starts a process, and would start thousands; remove that call",
				 what);
	return 0;
}

int asm_runner_main(void *data)
{
	struct asm_runner *runner = data;
	int err = pin_to_cpu(runner->request->cpu);

	catch_faults(&runner->fault);
	if (!err)
		err = asm_memory_map(&runner->memory);
	if (!err)
		err = try_once(runner, 0, "the init code");
	if (!err)
		err = try_once(runner, 1, "the snippet");
	runner->err = err ? err : asm_sample(runner);
	snprintf(runner->error, sizeof(runner->error), "%s", upmu_error());
	runner->finished = true;
	return 0;
}
