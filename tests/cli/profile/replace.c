// SPDX-License-Identifier: MIT
/*
 * Usage: replace STEP...
 *
 * A step is "open FILE" or "hold FILE" (which opens it through a descriptor) to load a plug-in,
 * "call" for its entry(), "close", or else a command for the shell.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	void *plugin = NULL;
	char path[64];

	for (int i = 1; i < argc; i++) {
		if (!strncmp(argv[i], "open ", 5)) {
			plugin = dlopen(argv[i] + 5, RTLD_NOW);
		} else if (!strncmp(argv[i], "hold ", 5)) {
			snprintf(path, sizeof(path), "/proc/self/fd/%d",
				 open(argv[i] + 5, O_RDONLY));
			plugin = dlopen(path, RTLD_NOW);
		} else if (!strcmp(argv[i], "call")) {
			((void (*)(void))dlsym(plugin, "entry"))();
		} else if (plugin && !strcmp(argv[i], "close")) {
			dlclose(plugin);
		} else if (system(argv[i])) { /* NOLINT(cert-env33-c) */
			return 1;
		}
	}
	return 0;
}
