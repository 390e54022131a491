// SPDX-License-Identifier: MIT
/* A plug-in with plug-ins of its own, which come to lie at the same address. */
#include <dlfcn.h>

__attribute__((visibility("default"))) void entry(void);

void entry(void)
{
	for (int i = 0; i < 2; i++) {
		void *plugin = dlopen(i ? "second.so" : "first.so", RTLD_NOW | RTLD_DEEPBIND);

		((void (*)(void))dlsym(plugin, "entry"))();
		dlclose(plugin);
	}
}
