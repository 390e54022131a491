// SPDX-License-Identifier: MIT
/* Raw events, and those that the kernel describes in a PMU's events/ and format/ folders. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/perf_event.h>

#include "../error.h"
#include "../sysfs.h"
#include "names.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
/* USR, OS, INT and EN of an x86 event select. Tools print them, as in r5301c2; perf drops them. */
#define X86_CONTROL_BITS 0x530000ULL

struct pmu {
	const char *root, *name;
};

/* Some bits of config, config1 or config2. */
struct field {
	unsigned int word;
	uint64_t mask;
};

struct named_field {
	const char *name;
	struct field field;
};

static const struct named_field whole_words[] = {
	{ "config", { 0, UINT64_MAX } },
	{ "config1", { 1, UINT64_MAX } },
	{ "config2", { 2, UINT64_MAX } },
};

/* For a machine with no PMU, so that a raw event is missing there and not a mistake. */
static const struct named_field usual_fields[] = {
#ifdef __x86_64__
	{ "event", { 0, 0xf000000ff } }, { "umask", { 0, 0xff00 } },	 { "edge", { 0, 1 << 18 } },
	{ "inv", { 0, 1 << 23 } },	 { "cmask", { 0, 0xff000000 } },
#else
	{ "event", { 0, 0xffff } },
#endif
};

static struct pmu pmu_of(const struct upmu_topology *topology, int type)
{
	return (struct pmu){ topology->root, topology->type[type].name };
}

static DIR *open_folder(struct pmu pmu, const char *folder)
{
	char path[PATH_MAX];

	if (!pmu.name[0])
		return NULL;
	snprintf(path, sizeof(path), "%s" UPMU_SYSFS_PMUS "/%s/%s", pmu.root, pmu.name, folder);
	return opendir(path);
}

/* Names with a dot are an event's scale and unit. Closes the folder at its end. */
static const char *next_file(DIR *dir)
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

static bool read_file(struct pmu pmu, const char *folder, const char *file, char *line)
{
	return upmu_sysfs_line(line, UPMU_MAX_SPELLING, "%s" UPMU_SYSFS_PMUS "/%s/%s/%s", pmu.root,
			       pmu.name, folder, file);
}

/* Reads the file that name spells, and gives its own spelling too if file is not NULL. */
static bool look_up(struct pmu pmu, const char *folder, const char *name, char *line, char *file)
{
	DIR *dir = open_folder(pmu, folder);
	const char *entry;

	while ((entry = next_file(dir))) {
		if (!upmu_name_equal(name, entry) || !read_file(pmu, folder, entry, line))
			continue;
		if (file)
			snprintf(file, UPMU_MAX_NAME, "%s", entry);
		closedir(dir);
		return true;
	}
	return false;
}

static bool find_among(const struct named_field *fields, size_t count, const char *name,
		       struct field *field)
{
	for (size_t i = 0; i < count; i++) {
		if (upmu_name_equal(name, fields[i].name)) {
			*field = fields[i].field;
			return true;
		}
	}
	return false;
}

/* "config:0-7,32-35". A list of bits reads like a list of CPUs. */
static bool parse_field(char *line, struct field *field)
{
	const char *word = strsep(&line, ":");
	struct upmu_cpus bits;

	if (!line || !find_among(whole_words, ARRAY_SIZE(whole_words), word, field) ||
	    upmu_cpus_parse(&bits, line))
		return false;
	field->mask = 0;
	for (unsigned int bit = 0; bit < 64; bit++)
		field->mask |= (uint64_t)upmu_cpus_has(&bits, bit) << bit;
	return true;
}

static bool find_field(struct pmu pmu, const char *name, struct field *field)
{
	char line[UPMU_MAX_SPELLING];

	if (find_among(whole_words, ARRAY_SIZE(whole_words), name, field))
		return true;
	if (!pmu.name[0])
		return find_among(usual_fields, ARRAY_SIZE(usual_fields), name, field);
	return look_up(pmu, "format", name, line, NULL) && parse_field(line, field);
}

/* The bits of config that mean something; all, if the kernel does not say. */
static uint64_t config_bits(struct pmu pmu)
{
	DIR *dir = open_folder(pmu, "format");
	char line[UPMU_MAX_SPELLING];
	struct field field;
	const char *file;
	uint64_t mask = 0;

	while ((file = next_file(dir)))
		if (read_file(pmu, "format", file, line) && parse_field(line, &field) &&
		    !field.word)
			mask |= field.mask;
	return mask ? mask : UINT64_MAX;
}

/* Spreads value over the field's bits, lowest first: AMD's event 0x1c2 has its 1 in bit 32. */
static bool deposit(struct upmu_encoding *encoding, struct field field, uint64_t value)
{
	uint64_t *words[] = { &encoding->config, &encoding->config1, &encoding->config2 };
	uint64_t *word = words[field.word];

	*word &= ~field.mask;
	for (uint64_t mask = field.mask; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			*word |= mask & -mask;
	return !value;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
	if (text[0] == '0' && upmu_name_lower(text[1]) == 'x') {
		text += 2;
		base = 16;
	}
	if (!*text || text[strspn(text, base == 16 ? HEX_DIGITS : "0123456789")])
		return false;
	errno = 0;
	*number = strtoull(text, NULL, base);
	return !errno;
}

/* "rcb" is raw, but "read" is a word. */
static bool parse_raw(const char *text, uint64_t *config)
{
	return upmu_name_lower(text[0]) == 'r' &&
	       (strlen(text) <= 3 || strpbrk(text, "0123456789")) &&
	       parse_number(text + 1, 16, config);
}

/* 1 if done, 0 if the PMU has no such field. */
static int set_field(struct pmu pmu, const char *name, const char *text,
		     struct upmu_encoding *encoding)
{
	struct field field;
	uint64_t value = 1;

	if (!find_field(pmu, name, &field))
		return 0;
	if (text && !parse_number(text, 10, &value))
		return upmu_fail(
			EINVAL,
			"the term %s has '%s' for a value; give a decimal or 0x number of up to 64 bits",
			name, text);
	if (!deposit(encoding, field, value))
		return upmu_fail(
			EINVAL,
			"%s=%s does not fit in that field's %d bits; check the CPU's manual", name,
			text, __builtin_popcountll(field.mask));
	return 1;
}

/* The terms of a file in events/. A value of "?" is for the user to give. */
static bool set_event(struct pmu pmu, char *terms, struct upmu_encoding *encoding)
{
	char *value;

	while ((value = strsep(&terms, ","))) {
		const char *name = strsep(&value, "=");

		if (!(value && !strcmp(value, "?")) && set_field(pmu, name, value, encoding) <= 0)
			return false;
	}
	return true;
}

static int set_term(struct pmu pmu, const char *name, const char *value,
		    struct upmu_encoding *encoding)
{
	char line[UPMU_MAX_SPELLING];
	int done = set_field(pmu, name, value, encoding);

	if (done)
		return done;
	if (value)
		return upmu_name_equal(name, "name"); /* perf's label, which changes no count */
	if (look_up(pmu, "events", name, line, NULL))
		return set_event(pmu, line, encoding);
	return parse_raw(name, &encoding->config);
}

/* The kernel would drop bits that are in no field, and count some other event. */
static int finish(struct pmu pmu, struct upmu_encoding *encoding)
{
	uint64_t bits = config_bits(pmu);

	if (!(bits & X86_CONTROL_BITS) && (bits & 0xff000000))
		encoding->config &= ~X86_CONTROL_BITS;
	if (encoding->config & ~bits)
		return upmu_fail(EINVAL,
				 "the raw event r%04" PRIx64 " sets bits (0x%" PRIx64
				 ") that the PMU %s does not have; check the CPU's manual",
				 encoding->config, encoding->config & ~bits, pmu.name);
	encoding->known = true;
	encoding->type = PERF_TYPE_RAW;
	return 1;
}

static int encode_terms(struct pmu pmu, const char *terms, struct upmu_encoding *encoding)
{
	char copy[UPMU_MAX_SPELLING], *rest = copy, *value;

	snprintf(copy, sizeof(copy), "%s", terms);
	while ((value = strsep(&rest, ","))) {
		const char *name = strsep(&value, "=");
		int done = set_term(pmu, name, value, encoding);

		if (done < 0)
			return done;
		if (!done)
			return upmu_fail(
				EINVAL,
				"'%s' is not a term of this PMU; the terms are the files in " UPMU_SYSFS_PMUS
				"/%s/format",
				name, pmu.name[0] ? pmu.name : "cpu");
	}
	return finish(pmu, encoding);
}

/* By its numbers if they are the same on every core type, else by its terms. */
static int name_raw(const struct upmu_topology *topology, const char *terms,
		    struct upmu_event *event)
{
	const struct upmu_encoding *on = event->on;
	int err;

	for (int i = 0; i < topology->count; i++) {
		if (on[i].known && upmu_encoding_equal(&on[i], on))
			continue;
		err = upmu_event_set_name(event, strpbrk(terms, ",=") ? "cpu/%s/" : "%s", terms);
		for (char *c = event->name; *c; c++)
			*c = upmu_name_lower(*c);
		return err;
	}
	if (!on->config1 && !on->config2)
		return upmu_event_set_name(event, "r%04" PRIx64, on->config);
	return upmu_event_set_name(event,
				   on->config2 ? "cpu/config=0x%" PRIx64 ",config1=0x%" PRIx64
						 ",config2=0x%" PRIx64 "/" :
						 "cpu/config=0x%" PRIx64 ",config1=0x%" PRIx64 "/",
				   on->config, on->config1, on->config2);
}

/* Terms that only some core types have make an event that only those have. */
int upmu_terms_find(const struct upmu_topology *topology, const char *name,
		    struct upmu_event *event)
{
	bool found = false;
	int err = 0;

	for (int i = 0; i < topology->count; i++) {
		struct upmu_encoding encoding = { 0 };

		err = encode_terms(pmu_of(topology, i), name, &encoding);
		if (err > 0)
			event->on[i] = encoding;
		found |= err > 0;
	}
	return found ? name_raw(topology, name, event) : err;
}

int upmu_raw_find(const struct upmu_topology *topology, const char *name, struct upmu_event *event)
{
	uint64_t config;

	return parse_raw(name, &config) ? upmu_terms_find(topology, name, event) : 0;
}

int upmu_sysfs_find(const struct upmu_topology *topology, const char *name,
		    struct upmu_event *event)
{
	bool found = false;

	for (int i = 0; i < topology->count; i++) {
		struct upmu_encoding encoding = { .known = true, .type = PERF_TYPE_RAW };
		struct pmu pmu = pmu_of(topology, i);
		char line[UPMU_MAX_SPELLING];

		if (!look_up(pmu, "events", name, line, event->name) || strchr(line, '?') ||
		    !set_event(pmu, line, &encoding))
			continue;
		event->on[i] = encoding;
		found = true;
	}
	return found;
}

void upmu_sysfs_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context)
{
	for (int i = 0; i < topology->count; i++) {
		struct pmu pmu = pmu_of(topology, i);
		DIR *dir = open_folder(pmu, "events");
		char line[UPMU_MAX_SPELLING];
		const char *file;

		while ((file = next_file(dir)))
			if (read_file(pmu, "events", file, line))
				visit(&(struct upmu_name){ file, "sysfs", line, "" }, context);
	}
}
