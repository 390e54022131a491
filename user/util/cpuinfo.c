// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"
#include "lib/macros.h"
#include "cpuinfo.h"

struct line {
	char text[32];
};

/* The first line of a file below the CPUs' folder, or an empty one. */
static __attribute__((format(printf, 2, 3))) struct line sysfs(const char *root, const char *format,
							       ...)
{
	struct line line = { "" };
	char name[128], *path;
	va_list args;
	FILE *file;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	path = upmu_xasprintf("%s/sys/devices/system/cpu/%s", root, name);
	file = fopen(path, "re");
	free(path);
	if (!file)
		return line;
	if (!fgets(line.text, sizeof(line.text), file))
		line.text[0] = '\0';
	line.text[strcspn(line.text, "\n")] = '\0';
	fclose(file);
	return line;
}

static long number(struct line line)
{
	char *end;
	long value = strtol(line.text, &end, 10);

	if (*end == 'M')
		return value * 1024 * 1024;
	return *end == 'K' ? value * 1024 : value;
}

/* Virtual machines often give every generation one name, so the numbers belong to the model. */
static void add_to_model(char *model, size_t size, const char *key, const char *value)
{
	static const char *const parts[][2] = { { "cpu family", "family " },
						{ "model", "model " },
						{ "CPU implementer", "implementer " },
						{ "CPU part", "part " } };
	char *before = upmu_xstrdup(model);
	const char *comma = *before ? ", " : "";

	if (!strcmp(key, "model name"))
		snprintf(model, size, "%s%s%s", value, comma, before);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (!strcmp(key, parts[i][0]))
			snprintf(model, size, "%s%s%s%s", before, comma, parts[i][1], value);
	}
	free(before);
}

static void read_model(struct upmu_cpuinfo *info, const char *root, int cpu)
{
	char *path = upmu_xasprintf("%s/proc/cpuinfo", root), *line = NULL;
	FILE *file = fopen(path, "re");
	long current = -1;
	size_t room = 0;

	while (file && current <= cpu && getline(&line, &room, file) > 0) {
		char *value = strchr(line, ':');

		if (!value)
			continue;
		value += strspn(value, ": ");
		value[strcspn(value, "\n")] = '\0';
		line[strcspn(line, "\t:")] = '\0';
		if (!strcmp(line, "processor"))
			current = strtol(value, NULL, 10);
		else if (current == cpu)
			add_to_model(info->model, sizeof(info->model), line, value);
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
}

static void read_caches(struct upmu_cpuinfo *info, const char *root, int cpu)
{
	for (int i = 0; i < (int)ARRAY_SIZE(info->cache); i++) {
		struct upmu_cache *cache = &info->cache[i];
		struct line type = sysfs(root, "cpu%d/cache/index%d/type", cpu, i);

		cache->size = number(sysfs(root, "cpu%d/cache/index%d/size", cpu, i));
		if (!cache->size)
			return;
		cache->level = (int)number(sysfs(root, "cpu%d/cache/index%d/level", cpu, i));
		snprintf(cache->type, sizeof(cache->type), "%.15s", type.text);
		info->caches++;
	}
}

void upmu_cpuinfo_describe(struct upmu_cpuinfo *info, const char *root, int cpu)
{
	struct line governor = sysfs(root, "cpu%d/cpufreq/scaling_governor", cpu);
	struct line no_turbo = sysfs(root, "intel_pstate/no_turbo");

	memset(info, 0, sizeof(*info));
	read_model(info, root, cpu);
	read_caches(info, root, cpu);
	snprintf(info->governor, sizeof(info->governor), "%s", governor.text);
	info->scaling = *governor.text && strcmp(governor.text, "performance") != 0 &&
			strcmp(governor.text, "userspace") != 0;
	info->boost = number(sysfs(root, "cpufreq/boost")) || !strcmp(no_turbo.text, "0");
}

static long speed(const char *root, int cpu)
{
	long capacity = number(sysfs(root, "cpu%d/cpu_capacity", cpu));

	return (capacity ? capacity : 1) *
	       (1 + number(sysfs(root, "cpu%d/cpufreq/cpuinfo_max_freq", cpu)));
}

int upmu_cpuinfo_best_cpu(const char *root, const cpu_set_t *allowed, int current)
{
	long best = speed(root, current);

	/* Cores of one kind differ by a few per cent, which is no reason to move. */
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		long other = CPU_ISSET(cpu, allowed) ? speed(root, cpu) : 0;

		if (other > best + best / 10) {
			best = other;
			current = cpu;
		}
	}
	return current;
}
