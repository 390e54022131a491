// SPDX-License-Identifier: MIT
/* Model-specific names, from libpfm4. It has its own perf_event.h, which clashes with Linux's. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include <perfmon/pfmlib_perf_event.h>

#include "../error.h"
#include "names.h"

/* Newer than the headers' PFM_PMU_MAX, the library may know more. */
#define MAX_PMU_ID 2048
#define MAX_CORE_PMUS 128

/* The tables that describe one core type: the model's, then Intel's architectural one. */
struct tables {
	int count;
	const pfm_pmu_info_t *pmu[2];
};

struct result {
	struct upmu_encoding encoding;
	uint32_t filter;
	char full[2 * UPMU_MAX_SPELLING]; /* with every unit mask and modifier */
};

/* libpfm4 does not promise to be thread-safe. Recursive, since a visitor may parse a name. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pfm_pmu_info_t core_pmus[MAX_CORE_PMUS];
static int nr_core_pmus = -1;

/*
 * libpfm4 encodes for a PMU that it did not detect only if this variable is set when it starts.
 * setenv() could free what another thread is reading, so lend it a copy that is never freed.
 */
static int initialize_for_any_model(void)
{
	static char **lent;
	char **own = environ;
	size_t count = 0;
	int err;

	while (own && own[count])
		count++;
	lent = calloc(count + 2, sizeof(*lent));
	if (!lent)
		return PFM_ERR_NOMEM;
	lent[0] = (char *)"LIBPFM_ENCODE_INACTIVE=1";
	for (size_t i = 0; i < count; i++)
		lent[i + 1] = own[i];
	environ = lent;
	err = pfm_initialize();
	if (environ == lent)
		environ = own;
	return err;
}

static void start(const struct upmu_topology *topology)
{
	if (nr_core_pmus >= 0)
		return;
	nr_core_pmus = 0;
	if (topology->type[0].model[0] ? initialize_for_any_model() : pfm_initialize())
		return;
	for (int id = 0; id < MAX_PMU_ID && nr_core_pmus < MAX_CORE_PMUS; id++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (!pfm_get_pmu_info(id, &info) && info.type == PFM_PMU_TYPE_CORE)
			core_pmus[nr_core_pmus++] = info;
	}
}

/* On hybrid Intel parts libpfm4 detects every core type, and names each as in "adl_glc". */
static bool describes(const pfm_pmu_info_t *pmu, const struct upmu_core_type *type)
{
	const char *core = strrchr(pmu->name, '_');

	if (type->model[0])
		return !strcmp(pmu->name, type->model);
	if (!pmu->is_present || pmu->pmu == PFM_PMU_INTEL_X86_ARCH)
		return false;
	if (!strcmp(type->name, "cpu_core"))
		return core && strstr("_glc _rwc _lnc", core);
	if (!strcmp(type->name, "cpu_atom"))
		return core && strstr("_grt _cmt _skt", core);
	return strncmp(type->name, "cpu_", 4) != 0;
}

static struct tables tables_of(const struct upmu_core_type *type)
{
	struct tables tables = { 0 };

	for (int i = 0; i < nr_core_pmus && !tables.count; i++)
		if (describes(&core_pmus[i], type))
			tables.pmu[tables.count++] = &core_pmus[i];
	for (int i = 0; i < nr_core_pmus && !type->model[0]; i++)
		if (core_pmus[i].pmu == PFM_PMU_INTEL_X86_ARCH && core_pmus[i].is_present)
			tables.pmu[tables.count++] = &core_pmus[i];
	return tables;
}

static int encode(const pfm_pmu_info_t *pmu, const char *name, struct result *result)
{
	struct perf_event_attr attr = { 0 };
	char text[3 * UPMU_MAX_SPELLING], *full = NULL;
	pfm_perf_encode_arg_t arg = { .attr = &attr, .fstr = &full, .size = sizeof(arg) };
	int err;

	snprintf(text, sizeof(text), "%s::%s", pmu->name, name);
	err = pfm_get_os_event_encoding(text, PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
	if (err)
		return err;
	result->encoding = (struct upmu_encoding){ true, PERF_TYPE_RAW, attr.config, attr.config1,
						   attr.config2 };
	result->filter = (attr.exclude_user ? 0 : UPMU_FILTER_USER) |
			 (attr.exclude_kernel ? 0 : UPMU_FILTER_KERNEL);
	snprintf(result->full, sizeof(result->full), "%s", strstr(full, "::") + 2);
	free(full);
	return result->filter ? PFM_SUCCESS : PFM_ERR_FEATCOMB;
}

/* Whether a word of libpfm4's full name is a privilege level, which is no part of upmu's names. */
static bool is_level(const char *word)
{
	static const char *const levels[] = { "u", "k", "h", "hv", "mg", "mh" };
	size_t length = strcspn(word, "=:");

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (length == strlen(levels[i]) && !strncasecmp(word, levels[i], length))
			return true;
	return false;
}

enum keep {
	KEEP_MASKS,
	KEEP_SET_MODIFIERS,
	KEEP_MODIFIERS
};

/* Returns whether it dropped a privilege level. */
static bool shorten(char *name, size_t size, const char *full, enum keep keep)
{
	size_t used = 0, length;
	bool level = false;

	name[0] = '\0';
	for (const char *word = full; *word && used < size; word += length + !!word[length]) {
		const char *value;

		length = strcspn(word, ":");
		value = memchr(word, '=', length);
		if (used && is_level(word)) {
			level = true;
			continue;
		}
		if (value && (keep == KEEP_MASKS ||
			      (keep == KEEP_SET_MODIFIERS && !strtoull(value + 1, NULL, 0))))
			continue;
		used += snprintf(name + used, size - used, "%s%.*s", used ? ":" : "", (int)length,
				 word);
	}
	return level;
}

/* Asks each core type's tables, or only the one named. Returns libpfm4's most telling error. */
static int encode_all(const struct upmu_topology *topology, const char *only, const char *name,
		      struct upmu_encoding *on, struct result *first)
{
	int worst = PFM_ERR_NOTFOUND;
	bool found = false;

	for (int i = 0; i < topology->count; i++) {
		struct tables tables = tables_of(&topology->type[i]);
		int err = PFM_ERR_NOTFOUND;
		struct result result;

		for (int j = 0; j < tables.count && err == PFM_ERR_NOTFOUND; j++)
			if (!only || !strcasecmp(only, tables.pmu[j]->name))
				err = encode(tables.pmu[j], name, &result);
		on[i] = err ? (struct upmu_encoding){ 0 } : result.encoding;
		if (!err && !found)
			*first = result;
		if (err != PFM_ERR_NOTFOUND)
			worst = err;
		found |= !err;
	}
	return found ? PFM_SUCCESS : worst;
}

static bool means(const struct upmu_topology *topology, const char *only, const char *name,
		  const struct upmu_event *event)
{
	struct upmu_encoding on[UPMU_MAX_CORE_TYPES];
	struct upmu_event other = { 0 };
	struct result result;

	if (strlen(name) >= UPMU_MAX_NAME || encode_all(topology, only, name, on, &result))
		return false;
	/* Without a PMU's name in front, the sources that are asked first must not take it. */
	if (!only && upmu_generic_find(topology, name, &other))
		return false;
	if (!only && upmu_sysfs_find(topology, name, &other) > 0)
		memcpy(on, other.on, sizeof(on));
	for (int i = 0; i < topology->count; i++)
		if (!upmu_encoding_equal(&on[i], &event->on[i]))
			return false;
	return true;
}

/* The shortest of libpfm4's own spellings that comes to the same event on every core type. */
static int name_event(const struct upmu_topology *topology, const char *only, const char *given,
		      const char *full, struct upmu_event *event)
{
	char name[2 * UPMU_MAX_SPELLING];

	for (enum keep keep = KEEP_MASKS; keep <= KEEP_MODIFIERS; keep++) {
		shorten(name, sizeof(name), keep == KEEP_MODIFIERS ? given : full, keep);
		if (means(topology, NULL, name, event))
			return upmu_event_set_name(event, "%s", name);
		if (only && means(topology, only, name, event))
			return upmu_event_set_name(event, "%s::%s", only, name);
	}
	return upmu_name_too_long(given);
}

static int refuse(const char *name, int err)
{
	int length = (int)strcspn(name, ":");

	return upmu_fail(EINVAL, "the event '%s' has %s; 'upmu list %.*s' shows its forms", name,
			 err == PFM_ERR_UMASK ? "no unit mask, and needs one" :
			 err == PFM_ERR_ATTR  ? "an unknown unit mask or modifier" :
			 err == PFM_ERR_ATTR_VAL ?
					       "a modifier with a bad value" :
					       "unit masks or modifiers that do not go together",
			 length, name);
}

static int find_locked(const struct upmu_topology *topology, char *text, struct upmu_event *event)
{
	char *name = strstr(text, "::"), bare[2 * UPMU_MAX_SPELLING];
	const char *only = name ? text : NULL;
	struct result first;
	int err;

	if (name) {
		for (char *c = text; c < name; c++)
			*c = upmu_name_lower(*c);
		*name = '\0';
	}
	name = name ? name + 2 : text;
	if (!*name || *name == ':' || strstr(name, "::") || name[strlen(name) - 1] == ':')
		return 0;
	start(topology);
	err = encode_all(topology, only, name, event->on, &first);
	if (err == PFM_ERR_NOTFOUND || err == PFM_ERR_NOTSUPP)
		return 0;
	if (err)
		return refuse(name, err);
	if (shorten(bare, sizeof(bare), name, KEEP_MODIFIERS))
		event->filter = first.filter;
	return name_event(topology, only, name, first.full, event);
}

int upmu_pfm_find(const struct upmu_topology *topology, const char *name, struct upmu_event *event)
{
	char text[UPMU_MAX_SPELLING];
	int found;

	snprintf(text, sizeof(text), "%s", name);
	for (char *c = text; *c; c++) {
		if (upmu_name_is_gap(*c))
			*c = '_';
		else if (*c == '.')
			*c = ':';
	}
	pthread_mutex_lock(&lock);
	found = find_locked(topology, text, event);
	pthread_mutex_unlock(&lock);
	return found;
}

static void visit_event(int index, upmu_name_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool masks = false;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event))
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char name[UPMU_MAX_SPELLING];

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		masks = true;
		snprintf(name, sizeof(name), "%s:%s", event.name, mask.name);
		visit(&(struct upmu_name){ name, "libpfm4", mask.desc, "" }, context);
	}
	if (!masks)
		visit(&(struct upmu_name){ event.name, "libpfm4", event.desc, "" }, context);
}

void upmu_pfm_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context)
{
	pthread_mutex_lock(&lock);
	start(topology);
	for (int i = 0; i < topology->count; i++) {
		struct tables tables = tables_of(&topology->type[i]);

		for (int j = 0; j < tables.count; j++)
			for (int index = tables.pmu[j]->first_event; index >= 0;
			     index = pfm_get_event_next(index))
				visit_event(index, visit, context);
	}
	pthread_mutex_unlock(&lock);
}
