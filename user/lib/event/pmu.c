// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lib/macros.h"
#include "lib/sysfs.h"
#include "pmu.h"

/*
 * The whole words come first. The rest are for a machine with no PMU, so that a raw event is
 * missing there and not a mistake.
 */
static const struct {
	const char *name;
	struct upmu_field field;
} known_fields[] = {
	{ "config", { 0, UINT64_MAX } },  { "config1", { 1, UINT64_MAX } },
	{ "config2", { 2, UINT64_MAX } },
#ifdef __x86_64__
	{ "event", { 0, 0xf000000ff } },  { "umask", { 0, 0xff00 } },
	{ "edge", { 0, 1 << 18 } },	  { "inv", { 0, 1 << 23 } },
	{ "cmask", { 0, 0xff000000 } },
#else
	{ "event", { 0, 0xffff } },
#endif
};

#define WHOLE_WORDS 3

struct upmu_pmu upmu_pmu_of(const struct upmu_topology *topology, int type)
{
	return (struct upmu_pmu){ topology->root, topology->type[type].name };
}

DIR *upmu_pmu_open(struct upmu_pmu pmu, const char *folder)
{
	char path[PATH_MAX];

	if (!pmu.name[0])
		return NULL;
	snprintf(path, sizeof(path), "%s" UPMU_SYSFS_PMUS "/%s/%s", pmu.root, pmu.name, folder);
	return opendir(path);
}

const char *upmu_pmu_next(DIR *dir)
{
	const struct dirent *entry;

	if (!dir)
		return NULL;
	while ((entry = readdir(dir)))
		if (!strchr(entry->d_name, '.') && strlen(entry->d_name) < UPMU_MAX_NAME)
			return entry->d_name;
	closedir(dir);
	return NULL;
}

bool upmu_pmu_read(struct upmu_pmu pmu, const char *folder, const char *file, char *line)
{
	return upmu_sysfs_line(line, UPMU_MAX_SPELLING, "%s" UPMU_SYSFS_PMUS "/%s/%s/%s", pmu.root,
			       pmu.name, folder, file);
}

bool upmu_pmu_look_up(struct upmu_pmu pmu, const char *folder, const char *name, char *line,
		      char *file)
{
	DIR *dir = upmu_pmu_open(pmu, folder);
	const char *entry;

	while ((entry = upmu_pmu_next(dir))) {
		if (!upmu_name_equal(name, entry) || !upmu_pmu_read(pmu, folder, entry, line))
			continue;
		if (file)
			snprintf(file, UPMU_MAX_NAME, "%s", entry);
		closedir(dir);
		return true;
	}
	return false;
}

static bool find_known(size_t count, const char *name, struct upmu_field *field)
{
	for (size_t i = 0; i < count; i++) {
		if (upmu_name_equal(name, known_fields[i].name)) {
			*field = known_fields[i].field;
			return true;
		}
	}
	return false;
}

/* "config:0-7,32-35". A list of bits reads like a list of CPUs. */
static bool parse_field(char *line, struct upmu_field *field)
{
	const char *word = strsep(&line, ":");
	struct upmu_cpus bits;

	if (!line || !find_known(WHOLE_WORDS, word, field) || upmu_cpus_parse(&bits, line))
		return false;
	memcpy(&field->mask, bits.bits, sizeof(field->mask));
	return true;
}

bool upmu_pmu_field(struct upmu_pmu pmu, const char *name, struct upmu_field *field)
{
	char line[UPMU_MAX_SPELLING];

	if (find_known(pmu.name[0] ? WHOLE_WORDS : ARRAY_SIZE(known_fields), name, field))
		return true;
	return upmu_pmu_look_up(pmu, "format", name, line, NULL) && parse_field(line, field);
}

uint64_t upmu_pmu_config_bits(struct upmu_pmu pmu)
{
	DIR *dir = upmu_pmu_open(pmu, "format");
	char line[UPMU_MAX_SPELLING];
	struct upmu_field field;
	const char *file;
	uint64_t mask = 0;

	while ((file = upmu_pmu_next(dir)))
		if (upmu_pmu_read(pmu, "format", file, line) && parse_field(line, &field) &&
		    !field.word)
			mask |= field.mask;
	return mask ? mask : UINT64_MAX;
}
