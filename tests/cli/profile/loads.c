// SPDX-License-Identifier: MIT
/* Usage: loads WAY FIRST SECOND. Opens two plug-ins in that way, and calls them 5 and 3 times. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "scene.h"

UNSEEN void *open_from_memory(const char *name)
{
	int file = open(name, O_RDONLY), memory = memfd_create(basename(name), 0);
	char path[64];
	void *plugin;

	sendfile(memory, file, NULL, 1 << 30);
	close(file);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", memory);
	plugin = dlopen(path, RTLD_NOW);
	close(memory);
	return plugin;
}

UNSEEN void *open_plugin(const char *way, const char *name)
{
	int flags = strstr(way, "lazy") ? RTLD_LAZY : RTLD_NOW;

	if (strstr(way, "deep"))
		flags |= RTLD_DEEPBIND;
	if (strstr(way, "global"))
		flags |= RTLD_GLOBAL;
	if (strstr(way, "memfd"))
		return open_from_memory(name);
	return strstr(way, "apart") ? dlmopen(LM_ID_NEWLM, name, flags) : dlopen(name, flags);
}

int main(int argc, char **argv)
{
	int folder = open(".", O_RDONLY);

	for (int n = 2; n < argc; n++) {
		void *plugin = open_plugin(argv[1], argv[n]);

		if (!plugin)
			return !!puts(dlerror());
		if (strstr(argv[1], "removed"))
			unlink(argv[n]);
		if (chdir("/"))
			return 1;
		for (int i = 0; i < 9 - 2 * n; i++)
			((void (*)(void))dlsym(plugin, "entry"))();
		if (fchdir(folder))
			return 1;
		if (!strstr(argv[1], "global"))
			dlclose(plugin);
	}
	return 0;
}
