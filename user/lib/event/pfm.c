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

#include "lib/error.h"
#include "lib/macros.h"
#include "names.h"

/* Newer than the headers' PFM_PMU_MAX, the library may know more. */
#define MAX_PMU_ID 2048
#define MAX_CORE_PMUS 128

/* The tables that describe one core type: the model's, then Intel's architectural one. */
struct pfm_tables {
	int count;
	const pfm_pmu_info_t *pmu[2];
};

/* libpfm4 does not promise to be thread-safe. Recursive, since a visitor may parse a name. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pfm_pmu_info_t core_pmus[MAX_CORE_PMUS];
static int nr_core_pmus;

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

static void start_libpfm(const struct upmu_topology *topology)
{
	pfm_pmu_info_t any = { .size = sizeof(any) };

	/* The program may use libpfm4 too, and have called pfm_terminate() since. */
	if (nr_core_pmus && pfm_get_pmu_info(core_pmus[0].pmu, &any) != PFM_ERR_NOINIT)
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
static bool table_describes(const pfm_pmu_info_t *pmu, const struct upmu_core_type *type)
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

static struct pfm_tables tables_of(const struct upmu_core_type *type)
{
	struct pfm_tables tables = { 0 };

	for (int i = 0; i < nr_core_pmus && !tables.count; i++)
		if (table_describes(&core_pmus[i], type))
			tables.pmu[tables.count++] = &core_pmus[i];
	for (int i = 0; i < nr_core_pmus && !type->model[0]; i++)
		if (core_pmus[i].pmu == PFM_PMU_INTEL_X86_ARCH && core_pmus[i].is_present)
			tables.pmu[tables.count++] = &core_pmus[i];
	return tables;
}

static int encode_name(const pfm_pmu_info_t *pmu, const char *name, struct upmu_encoding *encoding)
{
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t arg = { .attr = &attr, .size = sizeof(arg) };
	char text[2 * UPMU_MAX_SPELLING];
	int err;

	snprintf(text, sizeof(text), "%s::%s", pmu->name, name);
	err = pfm_get_os_event_encoding(text, PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
	if (!err)
		*encoding = (struct upmu_encoding){ true, PERF_TYPE_RAW, attr.config, attr.config1,
						    attr.config2 };
	return err;
}

/* Asks each core type's tables, or only the one named. Returns libpfm4's most telling error. */
static int encode_all(const struct upmu_topology *topology, const char *only, const char *name,
		      struct upmu_encoding *on)
{
	int worst = PFM_ERR_NOTFOUND;
	bool found = false;

	for (int i = 0; i < topology->count; i++) {
		struct pfm_tables tables = tables_of(&topology->type[i]);
		int err = PFM_ERR_NOTFOUND;

		for (int j = 0; j < tables.count && err == PFM_ERR_NOTFOUND; j++)
			if (!only || !strcasecmp(only, tables.pmu[j]->name))
				err = encode_name(tables.pmu[j], name, &on[i]);
		if (err != PFM_ERR_NOTFOUND)
			worst = err;
		found |= !err;
	}
	return found ? PFM_SUCCESS : worst;
}

/*
 * Gives a lower-case "event:mask:modifier" libpfm4's letter case. False for an empty word, and for
 * a privilege level that no filter can express.
 */
static bool respell_name(char *name)
{
	for (char *word = name;; word++) {
		int length = (int)strcspn(word, "=:");
		char key[UPMU_MAX_SPELLING + 2];
		bool modifier;

		snprintf(key, sizeof(key), ":%.*s:", length, word);
		if (!length || strstr(":u:k:h:hv:g:mg:mh:", key))
			return false;
		modifier = word[length] == '=' || strstr(":e:i:t:intx:intxcp:", key) ||
			   !strncmp(word, "0x", 2);
		for (; *word && *word != ':'; word++)
			if (!modifier && *word >= 'a' && *word <= 'z')
				*word += 'A' - 'a';
		if (!*word)
			return true;
	}
}

static const char *describe_error(int err)
{
	switch (err) {
	case PFM_ERR_UMASK:
		return "no unit mask, and needs one";
	case PFM_ERR_ATTR:
		return "an unknown unit mask or modifier";
	case PFM_ERR_ATTR_VAL:
		return "a modifier with a bad value";
	default:
		return "unit masks or modifiers that do not go together";
	}
}

/* Where libpfm4 4.13 contradicts Intel's lists. Its r0200, for one, would count cycles. */
static const struct mistake {
	const char *event, *mask;
	uint16_t wrong;
	const char *right;
} mistakes[] = {
	{ "TOPDOWN:", ":BACKEND_BOUND_SLOTS:", 0x0200, "r02a4" },
	{ "TOPDOWN:", ":BAD_SPEC_SLOTS:", 0x0400, "r04a4" },
	{ "TOPDOWN:", ":BR_MISPREDICT_SLOTS:", 0x0800, "r08a4" },
	{ "TOPDOWN:", ":MEMORY_BOUND_SLOTS:", 0x1000, "r10a4" },
	{ "CPU_CLK_UNHALTED:", ":CORE_P:", 0x0000, "r003c" },
	{ "CPU_CLK_UNHALTED:", ":REF:", 0x0100, "r013c" },
	{ "MEM_LOAD_MISC_RETIRED:", ":", 0x04c4, "r04d4" },
	{ "MEM_TRANS_RETIRED:", ":STORE_SAMPLE:", 0x03cd, "r02cd" },
	{ "UOPS_RETIRED:", ":MS:", 0x08c2, "cpu/r04c2,frontend=8/" },
	{ "INT_MISC:", ":UNKNOWN_BRANCH_CYCLES:", 0x07ad, "cpu/r40ad,frontend=7/" },
};

static int refuse_mistakes(const char *name, const struct upmu_encoding *encoding)
{
	char words[UPMU_MAX_SPELLING + 1];

	snprintf(words, sizeof(words), "%s:", name);
	for (const struct mistake *it = mistakes; it < mistakes + ARRAY_SIZE(mistakes); it++) {
		if (encoding->known && (uint16_t)encoding->config == it->wrong &&
		    !strncmp(words, it->event, strlen(it->event)) && strstr(words, it->mask))
			return upmu_fail(EINVAL,
					 "this libpfm4 encodes '%s' as another event; use %s", name,
					 it->right);
	}
	return 0;
}

/* text is "[TABLE::]NAME". Aliases keep their names, which mean more than what they stand for. */
static int find_locked(const struct upmu_topology *topology, char *text, struct upmu_event *event)
{
	char *colons = strstr(text, "::"), *name = colons ? colons + 2 : text;
	const char *only = colons ? text : NULL;
	int err;

	if (colons)
		*colons = '\0';
	if (!respell_name(name))
		return 0;
	start_libpfm(topology);
	err = encode_all(topology, only, name, event->on);
	if (err == PFM_ERR_NOTFOUND || err == PFM_ERR_NOTSUPP)
		return 0;
	if (err)
		return upmu_fail(EINVAL, "the event '%s' has %s; 'upmu list %.*s' shows its forms",
				 name, describe_error(err), (int)strcspn(name, ":"), name);
	for (int i = 0; i < topology->count; i++)
		if (refuse_mistakes(name, &event->on[i]))
			return -EINVAL;
	return upmu_event_set_name(event, "%s%s%s", only ? only : "", only ? "::" : "", name);
}

int upmu_pfm_find(const struct upmu_topology *topology, const char *name, struct upmu_event *event)
{
	char text[UPMU_MAX_SPELLING];
	int found;

	snprintf(text, sizeof(text), "%s", name);
	for (char *c = text; *c; c++) {
		if (strchr(UPMU_NAME_GAPS, *c))
			*c = '_';
		else if (*c == '.')
			*c = ':';
		else
			*c = upmu_name_lower(*c);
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
	start_libpfm(topology);
	for (int i = 0; i < topology->count; i++) {
		struct pfm_tables tables = tables_of(&topology->type[i]);

		for (int j = 0; j < tables.count; j++)
			for (int index = tables.pmu[j]->first_event; index >= 0;
			     index = pfm_get_event_next(index))
				visit_event(index, visit, context);
	}
	pthread_mutex_unlock(&lock);
}
