// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"
#include "format.h"

void compare_say(json_t *sentences, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = upmu_xvasprintf(format, args);
	va_end(args);
	upmu_json_append(sentences, upmu_json_text(text));
	free(text);
}

struct upmu_word compare_percent(double fraction)
{
	double percent = 100 * fraction;

	if (isnan(percent))
		return upmu_word("-");
	if (isinf(percent))
		return upmu_word("%cinf%%", percent > 0 ? '+' : '-');
	if (percent == 0)
		return upmu_word("0%%");
	if (fabs(percent) < 0.01)
		return upmu_word("%+.1g%%", percent);
	return upmu_word("%+.*f%%", fabs(percent) < 10 ? 2 : 1, percent);
}

size_t compare_event_length(const char *metric)
{
	const char *colon = strrchr(metric, ':');

	if (colon && (!strcmp(colon, ":u") || !strcmp(colon, ":k") || !strcmp(colon, ":uk")))
		return colon - metric;
	return strlen(metric);
}
