// SPDX-License-Identifier: MIT
/* Which functions the globs of --only, --skip, --callers and --callees mean. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "symbols.h"

/* "void ns::f<int>(int) const" becomes "ns::f<int>". */
static char *bare_name(const char *name)
{
	const char *end = strrchr(name, ')'), *start;
	int depth = 0;

	for (; end && end > name; end--) {
		depth += (*end == ')') - (*end == '(');
		if (!depth)
			break;
	}
	if (!end || end == name)
		return upmu_xstrdup(name);
	/* Only a template's name has its result in front. */
	for (start = end; end[-1] == '>' && start > name && (depth || start[-1] != ' '); start--)
		depth += !!strchr(">)", start[-1]) - !!strchr("<(", start[-1]);
	if (start == end)
		start = name;
	return upmu_xalloc_check(strndup(start, end - start));
}

bool glob_matches_name(const char *glob, const char *name)
{
	char *bare;
	bool matches;

	if (!strcmp(glob, name) || !fnmatch(glob, name, 0))
		return true;
	bare = bare_name(name);
	matches = !fnmatch(glob, bare, 0);
	free(bare);
	return matches;
}

/*
 * Only a glob with a dot or a slash can mean a file, so that "sort*" does not choose all of
 * sorts.c. It may leave out leading folders.
 */
static bool glob_matches_source(const char *glob, const char *source)
{
	if (!strpbrk(glob, "./") || !*source)
		return false;
	for (; source; source = strchr(source, '/') ? strchr(source, '/') + 1 : NULL) {
		if (!fnmatch(glob, source, 0))
			return true;
	}
	return false;
}

static bool any_matches(const char *const *globs, uint32_t count, const char *name,
			const char *source)
{
	for (uint32_t i = 0; i < count; i++) {
		if (glob_matches_name(globs[i], name) || glob_matches_source(globs[i], source))
			return true;
	}
	return false;
}

bool is_chosen(const struct choice *choice, const char *name, const char *source)
{
	return (!choice->nr_only || any_matches(choice->only, choice->nr_only, name, source)) &&
	       !any_matches(choice->skip, choice->nr_skip, name, source);
}
