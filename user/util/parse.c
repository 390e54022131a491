// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/error.h"
#include "parse.h"

int upmu_parse_whole(const char *option, const char *text, uint64_t least, uint64_t most,
		     uint64_t *value)
{
	char *end;

	*value = strtoull(text, &end, 10);
	if (isdigit((unsigned char)*text) && !*end && *value >= least && *value <= most)
		return 0;
	return upmu_fail(EINVAL,
			 "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			 option, least, most, text);
}

int upmu_parse_percent(const char *option, const char *text, double *fraction)
{
	char *end;

	*fraction = strtod(text, &end) / 100;
	if (end != text && (!*end || !strcmp(end, "%")) && isfinite(*fraction) && *fraction >= 0)
		return 0;
	return upmu_fail(EINVAL, "%s takes a percentage such as 2.5%%, not '%s'", option, text);
}

int upmu_parse_filter(const char *pattern, regex_t *filter)
{
	int error = regcomp(filter, pattern ? pattern : "^", REG_EXTENDED | REG_NOSUB);
	char why[128];

	if (!error)
		return 0;
	regerror(error, filter, why, sizeof(why));
	return upmu_fail(EINVAL, "--filter takes an extended regular expression, not '%s' (%s)",
			 pattern, why);
}
