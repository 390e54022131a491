// SPDX-License-Identifier: MIT
/* Unloads ./plugin.so, and then does what would run into anything that it left behind. */
#include <dlfcn.h>
#include <err.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *plugin;

static void *call(void *name)
{
	int (*function)(void) = dlsym(plugin, name);

	if (!function || function())
		errx(1, "%s failed", (char *)name);
	return NULL;
}

static void in_thread(void *(*run)(void *), const char *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, (void *)argument) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static void load_and_open(void)
{
	plugin = dlopen("./plugin.so", RTLD_NOW);
	if (!plugin)
		errx(1, "%s", dlerror());
	call("plugin_open");
}

static void unload(void)
{
	if (dlclose(plugin) || dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD))
		errx(1, "the plug-in stays loaded");
}

static void *close_elsewhere(void *unused)
{
	load_and_open();
	in_thread(call, "plugin_close");
	unload();
	return unused;
}

static void *reload_often(void *unused)
{
	for (int n = 0; n <= PTHREAD_KEYS_MAX; n++) {
		load_and_open();
		call("plugin_close");
		unload();
	}
	return unused;
}

int main(void)
{
	int status;

	in_thread(close_elsewhere, NULL);
	in_thread(reload_often, NULL);
	if (!fork())
		_exit(0);
	if (wait(&status) < 0 || status)
		errx(1, "the child died");
	puts("survived");
	return 0;
}
