// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cpus.h"
#include "error.h"

#define SPACES " \t\n\v\f\r"

/* "FIRST-LAST:STEP", as taskset has it. */
struct cpu_range {
	unsigned int first, last, step;
};

int upmu_cpus_common(const struct upmu_cpus *a, const struct upmu_cpus *b)
{
	int count = 0;

	for (size_t i = 0; i < sizeof(a->bits); i++)
		count += __builtin_popcount(a->bits[i] & b->bits[i]);
	return count;
}

unsigned int upmu_cpus_first(const struct upmu_cpus *cpus)
{
	unsigned int cpu = 0;

	while (cpu < UPMU_MAX_CPUS && !upmu_cpus_has(cpus, cpu))
		cpu++;
	return cpu;
}

void upmu_cpus_allowed(struct upmu_cpus *cpus)
{
	if (sched_getaffinity(0, sizeof(*cpus), (cpu_set_t *)(void *)cpus))
		memset(cpus, 0xff, sizeof(*cpus));
}

static bool take_mark(const char **at, char mark)
{
	if (**at != mark)
		return false;
	(*at)++;
	return true;
}

/* A number that is too large comes out as UPMU_MAX_CPUS, never wrapped. */
static bool take_number(const char **at, unsigned int *number)
{
	unsigned long value;
	char *end;

	*at += strspn(*at, SPACES);
	if (!isdigit((unsigned char)**at))
		return false;
	value = strtoul(*at, &end, 10);
	*number = MIN(value, UPMU_MAX_CPUS);
	*at = end + strspn(end, SPACES);
	return true;
}

static bool take_range(const char **at, struct cpu_range *range)
{
	if (!take_number(at, &range->first))
		return false;
	range->last = range->first;
	range->step = 1;
	if (!take_mark(at, '-'))
		return true;
	if (!take_number(at, &range->last))
		return false;
	return !take_mark(at, ':') || (take_number(at, &range->step) && range->step);
}

/* How much of a list fits in a sentence of one line. */
static int quotable_length(const char *list)
{
	int length = 0;

	while (length < 200 && list[length] >= ' ' && list[length] <= '~')
		length++;
	return length;
}

int upmu_cpus_parse(struct upmu_cpus *cpus, const char *list)
{
	struct upmu_cpus found = { 0 };
	const char *at = list;
	struct cpu_range range;

	do {
		if (!take_range(&at, &range) || (*at && *at != ','))
			return upmu_fail(
				EINVAL,
				"'%.*s' is not a list of CPUs; write numbers and ranges, as in 0,2-5",
				quotable_length(list), list);
		if (range.first >= UPMU_MAX_CPUS || range.last >= UPMU_MAX_CPUS)
			return upmu_fail(
				EINVAL,
				"'%.*s' names a CPU above %d; lscpu shows this machine's numbers",
				quotable_length(list), list, UPMU_MAX_CPUS - 1);
		if (range.first > range.last)
			return upmu_fail(EINVAL, "the CPU range %u-%u runs backwards; write %u-%u",
					 range.first, range.last, range.last, range.first);
		for (unsigned int cpu = range.first; cpu <= range.last; cpu += range.step)
			upmu_cpus_add(&found, cpu);
	} while (take_mark(&at, ','));
	*cpus = found;
	return 0;
}

static int cannot_read(const char *path, int code)
{
	return upmu_fail(code, "cannot read %s (%s); check that sysfs is mounted", path,
			 strerror(code));
}

int upmu_cpus_read(struct upmu_cpus *cpus, const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;
	ssize_t length;
	int err = 0;

	if (!file)
		return cannot_read(path, errno);
	length = getline(&line, &size, file);
	if (length < 0 && !feof(file))
		err = cannot_read(path, errno);
	/* An unallocated mask, such as nohz_full's, prints as "(null)". */
	else if (length <= 0 || line[0] == '\n' || strstr(line, "(null)"))
		memset(cpus, 0, sizeof(*cpus));
	else
		err = upmu_cpus_parse(cpus, line);
	free(line);
	fclose(file);
	return err;
}

/* A list that does not fit ends in "...", so that it is never taken for a shorter one. */
const char *upmu_cpus_format(const struct upmu_cpus *cpus, char *text, size_t size)
{
	size_t used = 0;

	if (!size)
		return text;
	text[0] = '\0';
	for (unsigned int cpu = 0; cpu < UPMU_MAX_CPUS && used < size; cpu++) {
		unsigned int first = cpu;

		if (!upmu_cpus_has(cpus, cpu))
			continue;
		while (upmu_cpus_has(cpus, cpu + 1))
			cpu++;
		used += snprintf(text + used, size - used, cpu > first ? "%s%u-%u" : "%s%u",
				 used ? "," : "", first, cpu);
	}
	if (used >= size) {
		size_t dots = MIN(size - 1, 3);

		memset(text + size - 1 - dots, '.', dots);
	}
	return text;
}

int upmu_cpus_pin(pid_t pid, const struct upmu_cpus *cpus)
{
	/* The kernel's mask is laid out alike on a little-endian machine. */
	return sched_setaffinity(pid, sizeof(cpus->bits),
				 (const cpu_set_t *)(const void *)cpus->bits);
}

int upmu_cpu_pin(pid_t pid, unsigned int cpu)
{
	struct upmu_cpus only = { 0 };

	upmu_cpus_add(&only, cpu);
	return upmu_cpus_pin(pid, &only);
}
