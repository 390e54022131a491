// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "disturb.h"
#include "peer.h"

#define EVENTS "cycles,instructions"
#define TRIES 4
#define QUIET_TRIES 50
#define IDLE_US 20000 /* long enough for a deep idle state */
#define LONG_ROUND 32 /* instructions */
#define LONG_ROUNDS ((1ULL << 32) / LONG_ROUND * 17 / 16)

#ifdef __x86_64__
#define LOOP_END "dec %0; jnz 1b"
#else
#define LOOP_END "subs %0, %0, #1; b.ne 1b"
#endif

/* Returns how many rounds of the known loop it is worth. */
typedef uint64_t disturbance(const struct trial *trial);

/* Ends the trial if a value is wrong. A value that is flagged PREEMPTED may only be too high. */
static enum known_verdict judge_sample(struct trial *trial, const struct upmu *u,
				       const struct upmu_sample *sample, uint64_t rounds)
{
	for (int i = 0; i < upmu_event_count(u); i++) {
		enum known_event event = known_event_of(upmu_event_name(u, i));
		bool at_least = sample->flags || strchr(upmu_event_filter(u, i), 'k');
		enum known_verdict verdict = known_judge(event, sample->value[i], rounds, at_least);

		/* The long loop has fewer branches and cycles than its instructions suggest. */
		if (rounds > UINT32_MAX / 2 && event != KNOWN_INSTRUCTIONS)
			continue;
		if (verdict == KNOWN_ZERO || verdict == KNOWN_WRONG) {
			trial_end(trial, TRIAL_WRONG,
				  "%s reads %" PRIu64 " over %" PRIu64
				  " instructions, with flags %#x",
				  upmu_event_name(u, i), sample->value[i], 2 * rounds,
				  sample->flags);
			return KNOWN_WRONG;
		}
	}
	return sample->flags ? KNOWN_FLAGGED : KNOWN_RIGHT;
}

static enum known_verdict count_across(struct trial *trial, struct upmu *u, disturbance *disturb)
{
	uint64_t rounds = 2 * KNOWN_ROUNDS;
	struct upmu_sample sample;

	upmu_start(u, &sample);
	upmu_known_loop(KNOWN_ROUNDS);
	if (disturb)
		rounds += disturb(trial);
	upmu_known_loop(KNOWN_ROUNDS);
	upmu_stop(u, &sample);
	return judge_sample(trial, u, &sample, rounds);
}

/* Counts regions with the disturbance inside, and then needs a quiet one to be right. */
static void check_across(struct trial *trial, struct upmu *u, disturbance *disturb, int tries)
{
	enum known_verdict verdict = KNOWN_FLAGGED;
	int flagged = 0;

	for (int try = 0; try < tries; try++) {
		verdict = count_across(trial, u, disturb);
		if (verdict == KNOWN_WRONG)
			return;
		if (verdict == KNOWN_FLAGGED)
			flagged++;
	}
	upmu_cpu_pin(0, trial->cpu);
	verdict = KNOWN_FLAGGED;
	for (int try = 0; try < QUIET_TRIES && verdict == KNOWN_FLAGGED; try++)
		verdict = count_across(trial, u, NULL);
	if (verdict == KNOWN_FLAGGED)
		trial_end(trial, TRIAL_WRONG, "afterwards, every sample is flagged");
	else if (verdict == KNOWN_RIGHT)
		trial_end(trial, flagged == tries ? TRIAL_MARKED : TRIAL_RIGHT,
			  "%d of %d samples flagged", flagged, tries);
}

static void check_disturbance(struct trial *trial, disturbance *disturb)
{
	struct upmu *u;

	if (!trial_open(trial, EVENTS, &u))
		return;
	/* The dynamic linker's work at a first call is no part of the known count. */
	disturb(trial);
	upmu_cpu_pin(0, trial->cpu);
	check_across(trial, u, disturb, TRIES);
}

static uint64_t go_idle(const struct trial *trial __attribute__((unused)))
{
	usleep(IDLE_US);
	return 0;
}

void check_idle(struct trial *trial)
{
	check_disturbance(trial, go_idle);
}

static sem_t rival_start, rival_done;

static void *run_rival(void *unused)
{
	while (!sem_wait(&rival_start)) {
		upmu_known_loop(KNOWN_ROUNDS);
		sem_post(&rival_done);
	}
	return unused;
}

static uint64_t let_rival_run(const struct trial *trial __attribute__((unused)))
{
	sem_post(&rival_start);
	sem_wait(&rival_done);
	return 0;
}

void check_switches(struct trial *trial)
{
	pthread_t rival;

	sem_init(&rival_start, 0, 0);
	sem_init(&rival_done, 0, 0);
	/* The rival inherits the CPU. */
	upmu_cpu_pin(0, trial->cpu);
	if (pthread_create(&rival, NULL, run_rival, NULL))
		trial_end(trial, TRIAL_SKIPPED, "no thread could be started; check 'ulimit -u'");
	else
		check_disturbance(trial, let_rival_run);
}

static uint64_t change_cpu(const struct trial *trial)
{
	bool at_home = (unsigned int)sched_getcpu() == trial->cpu;

	upmu_cpu_pin(0, at_home ? trial->other_cpu : trial->cpu);
	return 0;
}

void check_migration(struct trial *trial)
{
	if (trial->other_cpu == trial->cpu)
		trial_end(trial, TRIAL_SKIPPED, "there is no other CPU to move to");
	else
		check_disturbance(trial, change_cpu);
}

static uint64_t run_perf(const struct trial *trial)
{
	int fd = peer_open(trial->cpu, false);

	upmu_known_loop(KNOWN_ROUNDS);
	close(fd);
	return KNOWN_ROUNDS;
}

void check_perf_run(struct trial *trial)
{
	int fd = peer_open(trial->cpu, false);

	if (fd < 0) {
		trial_end(trial, TRIAL_SKIPPED, "this process may not open perf events");
		return;
	}
	close(fd);
	check_disturbance(trial, run_perf);
}

/* Padded, so that even a slow core passes 2^32 instructions in a second or two. */
static uint64_t pass_32_bits(const struct trial *trial __attribute__((unused)))
{
	uint64_t rounds = LONG_ROUNDS;

	__asm__ __volatile__("1: .rept %c1; nop; .endr; " LOOP_END
			     : "+r"(rounds)
			     : "i"(LONG_ROUND - 2)
			     : "cc");
	return LONG_ROUNDS * LONG_ROUND / 2;
}

/* perf hides the width, but only Arm has such counters. */
static bool may_have_32_bits(const struct trial *trial, const struct upmu *u)
{
	if (!trial_uses_module(trial))
		return !strncmp(trial->type->name, "arm", 3);
	for (int i = 0; i < upmu_event_count(u); i++) {
		if (upmu_delta(u, i, 1, 0) <= UINT32_MAX)
			return true;
	}
	return false;
}

void check_wrap(struct trial *trial)
{
	struct upmu *u;

	if (!trial_open(trial, EVENTS, &u))
		return;
	if (may_have_32_bits(trial, u))
		check_across(trial, u, pass_32_bits, 1);
	else
		trial_end(trial, TRIAL_SKIPPED, "a wrap of these counters takes too long");
}
