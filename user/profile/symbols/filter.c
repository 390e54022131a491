// SPDX-License-Identifier: MIT
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "filter.h"

/* Going backwards, the depth in brackets after c. */
static int depth_after(int depth, char c, const char *closing, const char *opening)
{
	if (strchr(closing, c))
		return depth + 1;
	return strchr(opening, c) ? depth - 1 : depth;
}

/* "void ns::f<int>(int) const" becomes "ns::f<int>", and but for a zone, "f.avx2" becomes "f". */
static char *bare_name(const char *name, bool zone)
{
	const char *end = strrchr(name, ')'), *start;
	int depth = 0;

	for (; end && end > name; end--) {
		depth = depth_after(depth, *end, ")", "(");
		if (!depth)
			break;
	}
	if (!end && !zone)
		return upmu_xalloc_check(strndup(name, strcspn(name, ".")));
	if (!end || end == name)
		return upmu_xstrdup(name);
	/* Only a template's name has its result in front. */
	for (start = end; end[-1] == '>' && start > name && (depth || start[-1] != ' '); start--)
		depth = depth_after(depth, start[-1], ">)", "<(");
	if (start == end)
		start = name;
	return upmu_xalloc_check(strndup(start, end - start));
}

bool glob_matches_name(const char *glob, const char *name, bool zone)
{
	char *bare;
	bool matches;

	if (!strcmp(glob, name) || !fnmatch(glob, name, 0))
		return true;
	bare = bare_name(name, zone);
	matches = !fnmatch(glob, bare, 0);
	free(bare);
	return matches;
}

/* Only these can, so that "sort*" does not choose all of sorts.c. */
static bool may_mean_file(const char *glob)
{
	return strpbrk(glob, "./");
}

/* The glob may leave out leading folders. */
static bool glob_matches_source(const char *glob, const char *source)
{
	if (!may_mean_file(glob) || !*source)
		return false;
	while (fnmatch(glob, source, 0)) {
		source = strchr(source, '/');
		if (!source)
			return false;
		source++;
	}
	return true;
}

static bool any_matches(const struct upmu_option_list *globs, const char *name, const char *source,
			bool zone)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (glob_matches_name(globs->text[i], name, zone) ||
		    glob_matches_source(globs->text[i], source))
			return true;
	}
	return false;
}

bool filter_chooses(const struct profile_filter *filter, const char *name, const char *source,
		    bool zone)
{
	return (!filter->only.count || any_matches(&filter->only, name, source, zone)) &&
	       !any_matches(&filter->skip, name, source, zone);
}

bool filter_names_files(const struct profile_filter *filter)
{
	bool any = false;

	for (size_t i = 0; i < filter->only.count; i++)
		any = any || may_mean_file(filter->only.text[i]);
	for (size_t i = 0; i < filter->skip.count; i++)
		any = any || may_mean_file(filter->skip.text[i]);
	return any;
}
