// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <upmu/gpu.h>

#include "elsewhere.h"
#include "measure.h"

/* Time off the CPU disturbs a sample from this share of it. */
#define PREEMPTED_SHARE 0.01
#define STOLEN_SHARE 0.03
/* Less than this is the skew between two clocks that are read in turn. */
#define STOLEN_LEAST_NS 5000
#define PROBE_BLOCKS 256
#define CACHE_LINE 64
/* Stands for the caches of a machine that does not describe them. */
#define ASSUMED_CACHE (32UL << 20)

struct thread_view {
	struct rusage usage;
	int cpu;
	uint64_t wall_ns, cpu_ns;
	double queued_ns; /* runnable and not running; 0 unless it is watched */
};

struct upmu_measure {
	struct upmu_reading reading;
	bool cold, watches_queue;
	struct thread_view start;
	int64_t elsewhere_ns;
	uint64_t cpu_ns, wall_ns, ticks;
	struct upmu_sample sample;
};

static void fill_evictor(struct upmu_evictor *evictor, const struct upmu_cpuinfo *machine)
{
	size_t total = 0;

	for (int i = 0; i < machine->caches; i++)
		total += machine->cache[i].size;
	evictor->size = 2 * (total ? total : ASSUMED_CACHE);
	evictor->memory = upmu_xalloc_check(malloc(evictor->size));
	/* Untouched pages would all be one page of zeros, and a hypervisor merges equal ones. */
	for (size_t i = 0; i < evictor->size; i += CACHE_LINE)
		memcpy(evictor->memory + i, &i, sizeof(i));
}

/* It only reads: dirty lines would be written back during the sample. */
static void evict_caches(const struct upmu_evictor *evictor)
{
	for (size_t i = 0; i < evictor->size; i += CACHE_LINE)
		upmu_keep(evictor->memory[i]);
}

struct upmu_measure *upmu_measure_new(struct upmu_run *run)
{
	if (run->options.reset == RESET_HEAVY)
		fill_evictor(&run->evictor, &run->machine);
	run->tick_ns = upmu_ticks_invariant() ? 1e9 / upmu_tick_rate() : 0;
	run->least_probe_ticks = INFINITY;
	return upmu_xcalloc(1, sizeof(struct upmu_measure));
}

static __attribute__((noinline)) uint64_t time_nops(uint64_t blocks)
{
	uint64_t start = upmu_ticks_ordered();

#ifdef __x86_64__
	__asm__ __volatile__(".p2align 6\n1: .rept 59\nnop\n.endr\ndec %0\njnz 1b"
			     : "+r"(blocks)
			     :
			     : "cc");
#else
	__asm__ __volatile__(".p2align 6\n1: .rept 62\nnop\n.endr\nsub %0, %0, 1\ncbnz %0, 1b"
			     : "+r"(blocks));
#endif
	return upmu_ticks_ordered() - start;
}

/*
 * A busy sibling thread, or a lower clock, slows a sample without Linux knowing. A microsecond of
 * code that needs the core's whole width shows both. Samples are then dropped by this witness and
 * never by their own time, so a body that is slow now and then stays so.
 */
static double time_probe(struct upmu_run *run)
{
	double ticks;

	time_nops(PROBE_BLOCKS / 8);
	ticks = (double)time_nops(PROBE_BLOCKS);
	run->least_probe_ticks = fmin(run->least_probe_ticks, ticks);
	return ticks;
}

static double count_faults(const struct rusage *usage)
{
	return (double)(usage->ru_minflt + usage->ru_majflt);
}

static double faults_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return count_faults(&usage);
}

/* The second number of the file. A kernel without CONFIG_SCHED_INFO has none, which gives 0. */
static double read_queued_ns(void)
{
	int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	char text[80] = "";

	if (fd < 0)
		return 0;
	if (read(fd, text, sizeof(text) - 1) < 0)
		*text = 0;
	close(fd);
	return (double)strtoull(strchrnul(text, ' '), NULL, 10);
}

static void take_view(struct thread_view *view)
{
	getrusage(RUSAGE_THREAD, &view->usage);
	view->cpu = sched_getcpu();
	view->cpu_ns = upmu_thread_cpu_ns();
	view->wall_ns = upmu_monotonic_ns();
}

/* Says what else happened between two views. The body's own threads are no disturbance. */
static uint32_t compare_views(struct upmu_reading *reading, const struct thread_view *start,
			      const struct thread_view *end)
{
	bool preempted = end->usage.ru_nivcsw != start->usage.ru_nivcsw;
	uint32_t flags = start->cpu == end->cpu ? 0 : UPMU_F_MIGRATED;
	double away;

	reading->span = (double)(end->wall_ns - start->wall_ns);
	reading->faults += count_faults(&end->usage) - count_faults(&start->usage);
	reading->slept = end->usage.ru_nvcsw != start->usage.ru_nvcsw;
	reading->switched = reading->slept || preempted;
	away = reading->span - (double)(end->cpu_ns - start->cpu_ns) - reading->elsewhere;
	if (preempted && away > reading->span * PREEMPTED_SHARE)
		flags |= UPMU_F_PREEMPTED;
	if (!reading->switched && away > fmax(reading->span * STOLEN_SHARE, STOLEN_LEAST_NS))
		flags |= POINT_STOLEN;
	/* A sleep is the body's, so then only the wait for a CPU was lost. */
	if (reading->slept)
		reading->lost = fmax(end->queued_ns - start->queued_ns - reading->elsewhere, 0);
	else if (flags)
		reading->lost = fmax(away, 0);
	return flags;
}

static void add_counts(const struct upmu_run *run, struct upmu_measure *measure)
{
	const struct upmu_sample *sample = &measure->sample;

	for (int i = 0; i < run->slots; i++) {
		int m = run->slot[i];

		if (sample->invalid >> i & 1 || sample->value[i] == UPMU_INVALID) {
			measure->reading.total[m] = NAN;
			measure->reading.flags[m] |= sample->flags & ~UPMU_F_MISSING;
		} else {
			measure->reading.total[m] += (double)sample->value[i];
		}
	}
}

static void start_gpu(struct upmu_bench *b)
{
	if (upmu_gpu_start(b->gpu, b->stream) < 0)
		upmu_bench_fail(b, upmu_error());
}

static double stop_gpu(struct upmu_bench *b)
{
	double ns = 0;

	if (upmu_gpu_stop(b->gpu) < 0 || upmu_gpu_elapsed(b->gpu, &ns) < 0)
		upmu_bench_fail(b, upmu_error());
	return ns;
}

static __attribute__((noinline)) void start_section(struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;
	struct upmu_measure *measure = run->measure;

	/* What untimed code left on the stream would otherwise be waited for on the CPU's clocks. */
	if (b->gpu) {
		start_gpu(b);
		stop_gpu(b);
	}
	b->state = LOOP_TIMED;
	measure->reading.sections++;
	measure->cpu_ns = upmu_thread_cpu_ns();
	/* The system's clock may retry, which would change the counts if it were inside them. */
	if (!run->tick_ns)
		measure->wall_ns = upmu_monotonic_ns();
	if (run->counters)
		upmu_start(run->counters, &measure->sample);
	measure->ticks = upmu_ticks_ordered();
	if (b->gpu)
		start_gpu(b);
}

static __attribute__((noinline)) void stop_section(struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;
	struct upmu_measure *measure = run->measure;
	double *total = measure->reading.total;
	uint64_t ticks;

	if (b->gpu)
		total[METRIC_GPU] += stop_gpu(b);
	ticks = upmu_ticks_ordered();
	if (run->counters)
		upmu_stop(run->counters, &measure->sample);
	total[METRIC_WALL] += run->tick_ns ? (double)(ticks - measure->ticks) * run->tick_ns :
					     (double)(upmu_monotonic_ns() - measure->wall_ns);
	total[METRIC_CPU] += (double)(upmu_thread_cpu_ns() - measure->cpu_ns);
	add_counts(run, measure);
	b->state = LOOP_PAUSED;
}

uint64_t upmu_bench_begin(struct upmu_bench *b)
{
	struct upmu_measure *measure = b->run->measure;

	if (b->state != LOOP_BEFORE)
		upmu_bench_fail(b, "it has a second UPMU_LOOP; make that a benchmark of its own");
	if (b->reason)
		return 0;
	measure->elsewhere_ns = upmu_elsewhere_most();
	measure->start.queued_ns = measure->watches_queue ? read_queued_ns() : 0;
	if (measure->cold) {
		evict_caches(&b->run->evictor);
		/* Brings the harness back into the caches, as it was when its cost was taken. */
		start_section(b);
		stop_section(b);
	}
	measure->reading = (struct upmu_reading){ .total[METRIC_GPU] = b->gpu ? 0 : NAN,
						  .iterations = measure->reading.iterations,
						  .probe_ticks = time_probe(b->run) };
	take_view(&measure->start);
	start_section(b);
	return measure->reading.iterations;
}

/* Since the last call, or the loop's start. */
static double take_elsewhere_ns(struct upmu_measure *measure)
{
	int64_t ns = upmu_elsewhere_least() - measure->elsewhere_ns;

	if (ns <= 0)
		return 0;
	measure->elsewhere_ns += ns;
	return (double)ns;
}

void upmu_bench_end(struct upmu_bench *b)
{
	struct upmu_measure *measure = b->run->measure;
	struct upmu_reading *reading = &measure->reading;
	struct thread_view end;
	uint32_t flags;

	if (b->state == LOOP_TIMED)
		stop_section(b);
	else if (b->takes_faults)
		reading->faults -= faults_so_far();
	b->state = LOOP_AFTER;
	take_view(&end);
	reading->probe_ticks = fmax(reading->probe_ticks, time_probe(b->run));
	end.queued_ns = measure->watches_queue ? read_queued_ns() : 0;
	reading->elsewhere = take_elsewhere_ns(measure);
	flags = compare_views(reading, &measure->start, &end);
	for (int m = 0; m < METRICS; m++)
		reading->flags[m] |= flags;
}

void upmu_bench_pause(struct upmu_bench *b)
{
	if (b->state != LOOP_TIMED) {
		upmu_bench_fail(
			b, "it paused twice, or outside UPMU_LOOP; pair each pause with a resume");
		return;
	}
	stop_section(b);
	if (b->takes_faults)
		b->run->measure->reading.faults += faults_so_far();
}

void upmu_bench_resume(struct upmu_bench *b)
{
	if (b->state != LOOP_PAUSED) {
		upmu_bench_fail(b, "it resumed without a pause; pair each resume with one");
		return;
	}
	if (b->takes_faults)
		b->run->measure->reading.faults -= faults_so_far();
	start_section(b);
}

void upmu_bench_gpu(struct upmu_bench *b, struct CUstream_st *stream)
{
	struct upmu_run *run = b->run;
	char **missing = &run->metric[METRIC_GPU].missing;
	int error;

	if (b->state == LOOP_TIMED || b->state == LOOP_PAUSED) {
		upmu_bench_fail(b, "it calls upmu_bench_gpu() inside UPMU_LOOP; call it before");
		return;
	}
	b->wants_gpu = true;
	b->stream = stream;
	if (b->gpu || *missing)
		return;
	error = upmu_gpu_open(&b->gpu);
	if (error < 0)
		b->gpu = NULL;
	if (error == -ENODEV)
		*missing = upmu_arena_strdup(upmu_error());
	else if (error < 0)
		upmu_bench_fail(b, upmu_error());
	else if (!run->gpu_name)
		run->gpu_name = upmu_arena_strdup(upmu_gpu_name(b->gpu));
}

struct upmu_reading upmu_measure_call(struct upmu_bench *b, upmu_bench_fn *body,
				      uint64_t iterations, bool cold)
{
	struct upmu_measure *measure = b->run->measure;

	measure->reading.iterations = iterations;
	measure->cold = cold;
	measure->watches_queue = b->sleeps || (b->batch && iterations > b->batch);
	b->state = LOOP_BEFORE;
	body(b);
	measure->reading.elsewhere_late = take_elsewhere_ns(measure);
	measure->reading.elsewhere += measure->reading.elsewhere_late;
	b->sleeps |= measure->reading.slept;
	b->takes_faults |= measure->reading.faults > 0;
	if (b->state == LOOP_BEFORE)
		upmu_bench_fail(
			b, "it returned before UPMU_LOOP; add the loop, or call upmu_bench_skip()");
	else if (b->state != LOOP_AFTER)
		upmu_bench_fail(b, "it left UPMU_LOOP early; let every iteration run");
	b->state = LOOP_AFTER;
	return measure->reading;
}
