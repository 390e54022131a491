// SPDX-License-Identifier: MIT
/* The grammar of an event list, and the order in which the sources of names are asked. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/error.h"
#include "lib/macros.h"
#include "names.h"

#define SPACES " \t\n\v\f\r"
#define MARKS ":/=,."

/* Copies one event, with single spaces, and those only between words. */
static int tidy_spelling(char *spelling, const char *text, size_t length)
{
	size_t used = 0;

	for (size_t i = 0; i < length; i++) {
		if (strchr(SPACES, text[i]))
			continue;
		if (text[i] < ' ' || text[i] > '~')
			return upmu_fail(
				EINVAL,
				"an event's name holds the byte 0x%02x, which is not printable ASCII; type the name anew",
				(unsigned char)text[i]);
		if (used + 2 >= UPMU_MAX_SPELLING) {
			spelling[used] = '\0';
			return upmu_name_too_long(spelling);
		}
		if (used && strchr(SPACES, text[i - 1]) && !strchr(MARKS, text[i]) &&
		    !strchr(MARKS, spelling[used - 1]))
			spelling[used++] = ' ';
		spelling[used++] = text[i];
	}
	spelling[used] = '\0';
	if (!used)
		return upmu_fail(
			EINVAL,
			"an event's name is empty; write names with one comma between them, as in cycles,instructions");
	return 0;
}

/* The modes that a name asks for, and those that it turns off as libpfm4 does, with "k=0". */
struct filter_modes {
	uint32_t on, off;
};

/* Takes a word such as "uk" or "k=1" out of the text, along with the skip bytes before it. */
static bool cut_modes(char *word, size_t skip, struct filter_modes *modes)
{
	size_t letters = strspn(word, "ukUK"), length = strcspn(word, ":/");
	bool off = length == letters + 2 && !strncmp(word + letters, "=0", 2);
	bool on = length == letters || (length == letters + 2 && !strncmp(word + letters, "=1", 2));
	uint32_t *named = on ? &modes->on : &modes->off;

	if (!letters || !(on || off))
		return false;
	for (size_t i = 0; i < letters; i++)
		*named |= strchr("uU", word[i]) ? UPMU_FILTER_USER : UPMU_FILTER_KERNEL;
	memmove(word - skip, word + length, strlen(word + length) + 1);
	return true;
}

/* Cuts out every ":u", ":k" and so on, and the "u" of "cpu/.../u". */
static struct filter_modes cut_filter(char *spelling)
{
	struct filter_modes modes = { 0 };
	char *mark = spelling;

	while ((mark = strchr(mark, ':')))
		if (!cut_modes(mark + 1, 1, &modes))
			mark++;
	mark = strrchr(spelling, '/');
	if (mark && mark != strchr(spelling, '/'))
		cut_modes(mark + 1, 0, &modes);
	return modes;
}

static int set_filter(struct upmu_event *event, struct filter_modes modes)
{
	if (event->kind != UPMU_EVENT_HARDWARE && !(modes.on | modes.off))
		return 0;
	if (event->kind != UPMU_EVENT_HARDWARE)
		return upmu_fail(EINVAL,
				 "%s is not a hardware event, so it takes no filter; drop the :%s",
				 event->name, upmu_filter_name(modes.on | modes.off));
	event->filter = (modes.on ? modes.on : UPMU_FILTER_USER) & ~modes.off;
	if (!event->filter)
		return upmu_fail(EINVAL, "%s would count in no mode; use :u, :k or :uk",
				 event->name);
	return 0;
}

/* LLC_MISSES and ITLB:MISSES are Intel's events, and not perf's LLC-misses and the like. */
static int find_plain_cache(const struct upmu_topology *topology, const char *name,
			    struct upmu_event *event)
{
	if (strpbrk(name, "_:") && !upmu_name_after_any(name, "PERF_COUNT_HW_CACHE HW_CACHE"))
		return 0;
	return upmu_cache_find(topology, name, event);
}

/* libpfm4 comes late, since starting it costs more than all the rest. */
static int find_name(const struct upmu_topology *topology, const char *name,
		     struct upmu_event *event)
{
	static upmu_name_source *const sources[] = {
		upmu_generic_find, find_plain_cache, upmu_raw_find,   upmu_sysfs_find,
		upmu_apple_find,   upmu_pfm_find,    upmu_cache_find,
	};
	int found = 0;

	name = upmu_name_without(name, "perf::");
	for (size_t i = 0; i < ARRAY_SIZE(sources) && !found; i++)
		found = sources[i](topology, name, event);
	return found;
}

static int unknown_pmu(const struct upmu_topology *topology, const char *pmu)
{
	char names[UPMU_MAX_CORE_TYPES * (sizeof(topology->type[0].name) + 8)] = "cpu";
	size_t used = strlen(names);

	for (int i = 0; i < topology->count; i++)
		if (topology->type[i].name[0] && strcmp(topology->type[i].name, "cpu") != 0)
			used += snprintf(names + used, sizeof(names) - used, " or %s",
					 topology->type[i].name);
	return upmu_fail(EINVAL, "'%s' is not a core PMU of this machine; use %s", pmu, names);
}

/* A name, or else terms. */
static int find_inside(const struct upmu_topology *topology, const char *inside,
		       struct upmu_event *event)
{
	bool terms = strchr(inside, ',') || strcspn(inside, "=") < strcspn(inside, ":.");
	int found = terms ? upmu_terms_find(topology, inside, event) :
			    find_name(topology, inside, event);

	if (!found)
		return upmu_name_unknown(topology, inside);
	if (found > 0 && event->kind != UPMU_EVENT_HARDWARE)
		return upmu_fail(EINVAL, "%s is not a hardware event; name it with no PMU",
				 event->name);
	return found;
}

/* Makes an event that was found on one core type alone into one of the whole machine. */
static int confine_to_type(struct upmu_event *event, const char *pmu, int type)
{
	struct upmu_encoding encoding = event->on[0];
	char inside[UPMU_MAX_NAME];
	const char *slash = strchr(event->name, '/');

	snprintf(inside, sizeof(inside), "%s", slash ? slash + 1 : event->name);
	inside[strcspn(inside, "/")] = '\0';
	memset(event->on, 0, sizeof(event->on));
	event->on[type] = encoding;
	return upmu_event_set_name(event, "%s/%s/", pmu, inside);
}

/* "PMU/.../", where "cpu" stands for every core type. */
static int find_in_pmu(const struct upmu_topology *topology, char *spelling,
		       struct upmu_event *event)
{
	char *inside = strchr(spelling, '/') + 1, *end = strchr(inside, '/');

	if (!end || end == inside || end[1])
		return upmu_fail(
			EINVAL,
			"'%s' is not of the form PMU/TERMS/; write it as in cpu/event=0xc2,umask=1/u",
			spelling);
	inside[-1] = *end = '\0';
	if (upmu_name_equal(spelling, "cpu") || (topology->count == 1 && *spelling &&
						 upmu_name_equal(spelling, topology->type[0].name)))
		return find_inside(topology, inside, event);
	for (int i = 0; i < topology->count && *spelling; i++) {
		struct upmu_topology one = { 1, { topology->type[i] }, .root = topology->root };
		int found;

		if (!upmu_name_equal(spelling, one.type[0].name))
			continue;
		found = find_inside(&one, inside, event);
		return found < 0 ? found : confine_to_type(event, one.type[0].name, i);
	}
	return unknown_pmu(topology, spelling);
}

/* Tells a good name with one of perf's other modifiers, as in "cycles:p", from a bad name. */
static int unknown_event(const struct upmu_topology *topology, char *spelling)
{
	struct upmu_event event = { 0 };
	char *colon = strrchr(spelling, ':');

	if (colon) {
		*colon = '\0';
		if (find_name(topology, spelling, &event) > 0)
			return upmu_fail(EINVAL,
					 "':%s' after %s is not a filter; use :u, :k or :uk",
					 colon + 1, event.name);
		*colon = ':';
	}
	return upmu_name_unknown(topology, spelling);
}

static int parse_event(const struct upmu_topology *topology, char *spelling,
		       struct upmu_event *event)
{
	struct filter_modes modes = cut_filter(spelling);
	int found;

	memset(event, 0, sizeof(*event));
	found = strchr(spelling, '/') ? find_in_pmu(topology, spelling, event) :
					find_name(topology, spelling, event);
	if (found <= 0)
		return found ? found : unknown_event(topology, spelling);
	upmu_sysfs_drop_absent(topology, event);
	upmu_apple_add_branches(topology, event);
	return set_filter(event, modes);
}

/* Commas between slashes part terms, not events. */
static size_t event_span(const char *list)
{
	bool in_terms = false;
	size_t length;

	for (length = 0; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

int upmu_events_parse_on(const struct upmu_topology *topology, struct upmu_events *events,
			 const char *list)
{
	int count = 0;

	events->count = 0;
	do {
		size_t length = event_span(list);
		char spelling[UPMU_MAX_SPELLING] = "";
		int err = tidy_spelling(spelling, list, length);

		if (err)
			return err;
		if (count == UPMU_MAX_EVENTS)
			return upmu_fail(
				E2BIG,
				"the list has more than %d events; count them in several runs",
				UPMU_MAX_EVENTS);
		err = parse_event(topology, spelling, &events->event[count++]);
		if (err)
			return err;
		list += length;
	} while (*list++);
	events->count = count;
	return 0;
}

int upmu_events_parse(struct upmu_events *events, const char *list)
{
	return upmu_events_parse_on(upmu_topology(), events, list);
}

const char *upmu_filter_name(uint32_t filter)
{
	static const char *const names[] = { "", "u", "k", "uk" };

	return names[filter & (UPMU_FILTER_USER | UPMU_FILTER_KERNEL)];
}
