// SPDX-License-Identifier: MIT
/* Usage: report-paths DEPTH PROCESSES. Each process makes 10^DEPTH paths of calls, and a ninth. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void branch(int depth);

#define DIGITS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DEFINE(n)                                                 \
	__attribute__((noinline)) static void digit##n(int depth) \
	{                                                         \
		branch(depth - 1);                                \
	}
#define CALL(n) digit##n(depth);

DIGITS(DEFINE)

__attribute__((no_instrument_function)) static void branch(int depth)
{
	if (depth) {
		DIGITS(CALL)
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
		if (!fork()) {
			branch((int)strtol(argv[1], NULL, 10));
			return 0;
		}
		wait(NULL);
	}
	return 0;
}
