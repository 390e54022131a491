// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include <upmu.h>

#include "format.h"

struct upmu_word upmu_word(const char *format, ...)
{
	struct upmu_word word;
	va_list args;

	va_start(args, format);
	vsnprintf(word.text, sizeof(word.text), format, args);
	va_end(args);
	return word;
}

static int decimals(double value, int digits)
{
	if (value == 0)
		return 0;
	return (int)fmin(fmax(digits - 1 - floor(log10(fabs(value))), 0), 15);
}

int upmu_format_unit(double ns)
{
	if (ns < 1e3)
		return UPMU_NS;
	if (ns < 1e6)
		return UPMU_US;
	return ns < 1e9 ? UPMU_MS : UPMU_S;
}

struct upmu_word upmu_format_time(double ns, int unit)
{
	double value;

	if (!isfinite(ns))
		return upmu_word("-");
	if (unit < 0)
		unit = upmu_format_unit(ns);
	value = upmu_ns_to(ns, unit);
	return upmu_word("%.*f %s", decimals(value, value < 1 ? 3 : 4), value,
			 upmu_unit_name(unit));
}

struct upmu_word upmu_format_time_fixed(double ns, int unit)
{
	int places = unit == UPMU_S ? 6 : 3;

	if (!isfinite(ns))
		return upmu_word("-");
	if (unit < 0) {
		unit = upmu_format_unit(round(fabs(ns)));
		places = 2;
	}
	return upmu_word("%.*f %s", unit == UPMU_NS ? 0 : places, upmu_ns_to(ns, unit),
			 upmu_unit_name(unit));
}

struct upmu_word upmu_format_count(double count)
{
	if (!isfinite(count))
		return upmu_word("-");
	if (count == round(count))
		return upmu_word("%.0f", count);
	if (count < 1)
		return upmu_word("%.*f", decimals(count, 2), count);
	return upmu_word("%.*f", count < 1000 ? 2 : 1, count);
}

struct upmu_word upmu_format_rate(double per_second, const char *unit)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
	int prefix = 0;

	if (!isfinite(per_second))
		return upmu_word("-");
	for (; per_second >= 1000 && prefix < 5; prefix++)
		per_second /= 1000;
	return upmu_word("%.*f %s%s/s", decimals(per_second, 3), per_second, prefixes[prefix],
			 unit);
}

struct upmu_word upmu_format_index(uint32_t index)
{
	return upmu_word(index < UPMU_INDEX_APPLE ? "%u" : "%#x", index);
}

struct upmu_word upmu_format_register(enum upmu_pmu_family family, uint32_t index)
{
	if (family == UPMU_FAMILY_PMUV3 && index == UPMU_INDEX_ARM_CYCLES)
		return upmu_word("PMCCNTR_EL0");
	if (family == UPMU_FAMILY_PMUV3)
		return upmu_word("PMEVCNTR%u_EL0", index);
	if (family == UPMU_FAMILY_APPLE)
		return upmu_word("PMC%u", index - UPMU_INDEX_APPLE);
	if (family == UPMU_FAMILY_AMD)
		return upmu_word("PERF_CTR%u", index);
	if (index >= UPMU_INDEX_INTEL_FIXED)
		return upmu_word("FIXED_CTR%u", index - UPMU_INDEX_INTEL_FIXED);
	return upmu_word("PMC%u", index);
}
