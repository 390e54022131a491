// SPDX-License-Identifier: MIT
/* Usage: starts FUNCTION keep|clear. Has a shell print "ONE TWO", with or without an environment. */
#include <stdio.h>

#include "scene.h"

#define SHELL "sh", "-c", "echo $0 $1", "ONE", "TWO", NULL

int main(int argc, char **argv)
{
	static char *nothing[1];
	char **environment = argc == 3 && !strcmp(argv[2], "keep") ? environ : nothing;

	if (!strcmp(argv[1], "execle"))
		return execle("/bin/sh", SHELL, environment);
	environ = environment;
	if (!strcmp(argv[1], "execl"))
		return execl("/bin/sh", SHELL);
	if (!strcmp(argv[1], "execlp"))
		return execlp("sh", SHELL);
	if (!strcmp(argv[1], "system"))
		return system("echo ONE TWO"); /* NOLINT(cert-env33-c) */
	return pclose(popen("echo ONE TWO", "w")); /* NOLINT(cert-env33-c) */
}
