// SPDX-License-Identifier: MIT
/*
 * A loop of N copies and a loop of 2N run in turn. All else in them is the same, so the difference
 * is the cost of the added copies alone. With no cycle counter, a chain of adds of one cycle each
 * is timed in the same way between them, and says how long a cycle is just then.
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "minima.h"
#include "sample.h"

/* The long loop must fit the smallest cache of decoded instructions. */
#define BODY_BYTES 1536
#define MAX_UNROLL 256
/* Short runs are the likeliest to meet no interrupt, and no work on the core's other thread. */
#define RUN_SECONDS 10e-6
#define RUN_TICKS 500
/* A clock moves in steps, so samples of a smaller difference agree without being right. */
#define LEAST_SECONDS 1e-6
#define LEAST_TICKS 100
/* Of the most time: samples can agree with each other while a neighbour slows them all. */
#define LEAST_SHARE 0.2
#define LEAST_ROUNDS 8

/* Of two registers: some cores add constants while they rename, in no time. */
static const struct asm_code add_code =
#ifdef __x86_64__
	{ .size = 3, .bytes = { 0x48, 0x01, 0xf8 } }; /* add rax, rdi */
#else
	{ .size = 4, .bytes = { 0x42, 0x00, 0x00, 0x8b } }; /* add x2, x2, x0 */
#endif

struct asm_loop {
	const struct asm_code *init, *code;
	unsigned long unroll, passes;
	struct asm_program program[ASM_LENGTHS];
	struct asm_minima ticks;
};

/* The events that are counted together. */
struct asm_group {
	struct upmu *u;
	char list[UPMU_MAX_EVENTS * (UPMU_MAX_NAME + 4)]; /* for upmu_open() */
	int count;
	int event[UPMU_MAX_EVENTS]; /* indexes into the request */
	struct asm_minima minima[UPMU_MAX_EVENTS];
	uint32_t flags; /* of all its samples */
};

static const struct upmu_options options = { .size = sizeof(options), .flags = UPMU_ALLOW_MISSING };

static double added_copies(const struct asm_loop *loop)
{
	return (double)loop->unroll * (double)loop->passes;
}

static double quickest_run(struct asm_runner *runner, const struct asm_loop *loop, uint64_t passes)
{
	double least = INFINITY;

	for (int i = 0; i < 3; i++)
		least = fmin(least, (double)asm_execute(runner, &loop->program[ASM_LONG], passes,
							NULL, NULL));
	return least;
}

static int build_loop(struct asm_loop *loop, unsigned long unroll)
{
	int err = 0;

	loop->unroll = unroll;
	for (int length = 0; !err && length < ASM_LENGTHS; length++)
		err = asm_program_build(&loop->program[length], loop->init, loop->code,
					unroll << length);
	return err;
}

/* Grows the loop, copies first, until it outlasts the clock's step and the init code. */
static int size_loop(struct asm_runner *runner, struct asm_loop *loop, unsigned long unroll,
		     unsigned long passes)
{
	unsigned long most = (unsigned long)fmin(MAX_UNROLL, BODY_BYTES / (double)loop->code->size);
	double fixed, enough;
	int err = build_loop(loop, 0);

	if (err)
		return err;
	fixed = quickest_run(runner, loop, 1);
	enough = fixed + 2 * fmax(fixed, fmax(RUN_TICKS, RUN_SECONDS * upmu_tick_rate()));
	err = build_loop(loop, unroll ? unroll : 1);
	while (!err && !unroll && loop->unroll < most && quickest_run(runner, loop, 1) < enough)
		err = build_loop(loop, 2 * loop->unroll < most ? 2 * loop->unroll : most);
	loop->passes = passes ? passes : 1;
	while (!err && !passes && quickest_run(runner, loop, loop->passes) < enough)
		loop->passes += (loop->passes + 1) / 2;
	return err;
}

static void take_sample(struct asm_runner *runner, struct asm_loop *loop, struct asm_group *group,
			enum asm_length length)
{
	const struct asm_program *program = &loop->program[length];
	struct upmu_sample sample;
	uint64_t ticks;

	/* The other loops have run since, and taken its place in the caches and predictors. */
	asm_execute(runner, program, loop->passes, NULL, NULL);
	ticks = asm_execute(runner, program, loop->passes, group ? group->u : NULL, &sample);
	asm_minima_add(&loop->ticks, length, ticks);
	if (!group)
		return;
	for (int i = 0; i < group->count; i++)
		if (!(sample.invalid >> i & 1))
			asm_minima_add(&group->minima[i], length, sample.value[i]);
	group->flags |= sample.flags;
	if (sample.flags & ~UPMU_F_MISSING)
		runner->result.dropped++;
}

/* Of the cycles: counted if there is no chain. Other groups have only the time to go by. */
static bool is_steady(const struct asm_loop *loop, const struct asm_loop *chain,
		      const struct asm_group *group)
{
	if (chain)
		return asm_minima_steady(&loop->ticks, 1) && asm_minima_steady(&chain->ticks, 1);
	if (group && group->event[0] == 0 && !upmu_event_missing(group->u, 0))
		return asm_minima_steady(&group->minima[0], 1);
	return asm_minima_steady(&loop->ticks, 1);
}

static bool take_rounds(struct asm_runner *runner, struct asm_loop *loop, struct asm_loop *chain,
			struct asm_group *group)
{
	uint64_t start = upmu_monotonic_ns();

	memset(&loop->ticks, 0, sizeof(loop->ticks));
	for (int round = 1;; round++) {
		double seconds;
		bool steady;

		for (int length = 0; length < ASM_LENGTHS; length++) {
			take_sample(runner, loop, group, length);
			runner->result.samples++;
			if (chain)
				take_sample(runner, chain, NULL, length);
		}
		seconds = (double)(upmu_monotonic_ns() - start) / 1e9;
		steady = is_steady(loop, chain, group);
		if (round >= LEAST_ROUNDS &&
		    seconds >= runner->request->max_time * (steady ? LEAST_SHARE : 1))
			return steady;
	}
}

static void list_events(const struct upmu_events *events, const int *pass, int wanted,
			struct asm_group *group)
{
	char *end = group->list;

	for (int i = 0; i < events->count; i++) {
		const struct upmu_event *event = &events->event[i];

		if (pass[i] != wanted)
			continue;
		end += sprintf(end, "%s%s%s%s", group->count ? "," : "", event->name,
			       event->filter ? ":" : "", upmu_filter_name(event->filter));
		group->event[group->count++] = i;
	}
}

static void settle_count(struct asm_count *count, const struct asm_group *group, int i,
			 double added)
{
	const char *name = upmu_event_name(group->u, i), *missing = upmu_event_missing(group->u, i);
	uint32_t flags = group->flags & ~UPMU_F_MISSING;

	snprintf(count->unit, sizeof(count->unit), "%s", upmu_event_unit(group->u, i));
	count->value = asm_minima_per_copy(&group->minima[i], added);
	if (missing) {
		snprintf(count->missing, sizeof(count->missing), "%s", missing);
	} else if (isnan(count->value)) {
		snprintf(count->missing, sizeof(count->missing),
			 "every sample of %s was flagged (%s); see 'upmu doctor'", name,
			 upmu_flag_name(flags ? flags & -flags : UPMU_F_MISSING));
	} else if (!group->minima[i].least[ASM_LONG][0] &&
		   !strcmp(upmu_event_filter(group->u, i), "u") &&
		   (!strcmp(name, "cycles") || !strcmp(name, "instructions"))) {
		count->value = NAN;
		snprintf(count->missing, sizeof(count->missing),
			 "the counter of %s is dead: it stays at 0; see 'upmu doctor'", name);
	}
}

static int count_group(struct asm_runner *runner, struct asm_loop *loop, const int *pass,
		       int wanted)
{
	struct asm_result *result = &runner->result;
	struct asm_group group = { 0 };
	bool steady = false, any = false;
	int err;

	list_events(&runner->request->events, pass, wanted, &group);
	if (!group.count)
		return 0;
	err = upmu_open(&group.u, group.list, &options);
	if (err)
		return err;
	for (int i = 0; i < group.count; i++)
		any |= !upmu_event_missing(group.u, i);
	if (any)
		steady = take_rounds(runner, loop, NULL, &group);
	for (int i = 0; i < group.count; i++)
		settle_count(&result->count[group.event[i]], &group, i, added_copies(loop));
	if (!group.event[0]) {
		result->cycles = result->count[0].value;
		result->source = upmu_source(group.u);
		result->steady = steady;
	}
	upmu_close(group.u);
	return 0;
}

static int count_events(struct asm_runner *runner, struct asm_loop *loop)
{
	int pass[UPMU_MAX_EVENTS] = { 0 }, passes, err = 0;
	struct asm_group all = { 0 };

	list_events(&runner->request->events, pass, 0, &all);
	passes = upmu_plan_passes(all.list, &options, pass);
	if (passes < 0)
		return passes;
	/* What needs no counter goes apart, so that its system calls disturb no other event. */
	for (int wanted = -1; !err && wanted < passes; wanted++)
		err = count_group(runner, loop, pass, wanted);
	return err;
}

static int estimate_cycles(struct asm_runner *runner, struct asm_loop *loop)
{
	struct asm_result *result = &runner->result;
	struct asm_loop chain = { .code = &add_code };
	int err = size_loop(runner, &chain, MAX_UNROLL, 0);
	double cycle;

	if (err)
		return err;
	result->steady = take_rounds(runner, loop, &chain, NULL);
	result->steady &= asm_minima_per_copy(&loop->ticks, 1) >=
			  fmax(LEAST_TICKS, LEAST_SECONDS * upmu_tick_rate());
	result->source = UPMU_SOURCE_CLOCK;
	cycle = asm_minima_per_copy(&chain.ticks, added_copies(&chain));
	if (!(cycle > 0))
		return upmu_fail(
			EAGAIN,
			"the clock is too unsteady for an estimate; try on a quieter machine");
	result->cycles = asm_minima_per_copy(&loop->ticks, added_copies(loop)) / cycle;
	return 0;
}

int asm_sample(struct asm_runner *runner)
{
	const struct asm_request *request = runner->request;
	struct asm_loop loop = { .init = &request->init, .code = &request->snippet };
	struct asm_result *result = &runner->result;
	int err = size_loop(runner, &loop, request->unroll, request->loops);

	if (!err)
		err = count_events(runner, &loop);
	if (!err && isnan(result->cycles))
		err = estimate_cycles(runner, &loop);
	result->ns = asm_minima_per_copy(&loop.ticks, added_copies(&loop)) * 1e9 / upmu_tick_rate();
	result->unroll = loop.unroll;
	result->loops = loop.passes;
	return err;
}
