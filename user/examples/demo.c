// SPDX-License-Identifier: MIT
/*
 * A small benchmark that runs on whatever source there is: sorts an array, then sleeps, and prints
 * what was counted and what could not be. Usage: demo [EVENTS]
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <upmu.h>

#define EVENTS "cycles,instructions,ticks,task-clock,page-faults,context-switches"
#define NUMBERS 2000
#define SLEEPS 50
#define TRIES 9

static int compare(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void measure_sort(struct upmu *u, struct upmu_sample *s)
{
	static int numbers[NUMBERS];

	for (int i = 0; i < NUMBERS; i++)
		numbers[i] = i * 7919 % NUMBERS;
	upmu_start(u, s);
	qsort(numbers, NUMBERS, sizeof(*numbers), compare);
	upmu_stop(u, s);
}

static void measure_sleeps(struct upmu *u, struct upmu_sample *s)
{
	upmu_start(u, s);
	for (int i = 0; i < SLEEPS; i++)
		usleep(1000);
	upmu_stop(u, s);
}

static void print_event(const struct upmu *u, const struct upmu_sample *s, int i)
{
	const char *filter = upmu_event_filter(u, i), *unit = upmu_event_unit(u, i);

	if (s->value[i] == UPMU_INVALID)
		printf("%16s", "not counted");
	else
		printf("%16" PRIu64, s->value[i]);
	printf(" %s%s%s", upmu_event_name(u, i), *filter ? ":" : "", filter);
	if (*unit == 'n')
		printf(" (%s)", unit);
	else if (*unit)
		printf(" (at %.0f MHz; not core cycles)", upmu_tick_rate() / 1e6);
	if (s->invalid >> i & 1 && !upmu_event_missing(u, i))
		for (uint32_t flag = UPMU_F_MISSING << 1; flag; flag <<= 1)
			if (s->flags & flag)
				printf(" [%s]", upmu_flag_name(flag));
	putchar('\n');
}

static void print_sample(const struct upmu *u, const struct upmu_sample *s)
{
	for (int i = 0; i < upmu_event_count(u); i++)
		print_event(u, s, i);
}

int main(int argc, char **argv)
{
	struct upmu_options options = { .size = sizeof(options), .flags = UPMU_ALLOW_MISSING };
	struct upmu_sample s;
	struct upmu *u;

	if (argc > 2)
		errx(2, "too many arguments; give one list of events, with commas");
	if (upmu_open(&u, argc > 1 ? argv[1] : EVENTS, &options) < 0)
		errx(1, "%s", upmu_error());
	printf("source: %s, scope: %s, filter: after each event (:u is user mode only)\n",
	       upmu_source_name(upmu_source(u)), upmu_scope_name(upmu_scope(u)));

	/* The first run warms up. After that, take the first sample that nothing disturbed. */
	for (int try = 0; try < TRIES; try++) {
		measure_sort(u, &s);
		if (try && !(s.flags & ~UPMU_F_MISSING))
			break;
	}
	printf("\nsorting %d numbers:\n", NUMBERS);
	print_sample(u, &s);

	measure_sleeps(u, &s);
	printf("\nsleeping %d times:\n", SLEEPS);
	print_sample(u, &s);

	for (int i = 0, said = 0; i < upmu_event_count(u); i++)
		if (upmu_event_missing(u, i))
			printf("%scould not count %s: %s\n", said++ ? "" : "\n",
			       upmu_event_name(u, i), upmu_event_missing(u, i));
	upmu_close(u);
	return 0;
}
