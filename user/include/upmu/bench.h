/* SPDX-License-Identifier: MIT */
/*
 * libupmu-bench: the benchmark harness. It supplies main() to a program that has none.
 *
 *	UPMU_BENCH(copy, UPMU_RANGE(64, 4096, 8))
 *	{
 *		static char from[4096], to[4096];
 *		size_t size = upmu_bench_arg(b);
 *
 *		upmu_bench_bytes(b, size);
 *		UPMU_LOOP(b) {
 *			memcpy(to, from, size);
 *			upmu_keep(to);
 *		}
 *	}
 *
 * The function is called once for each sample, and only its loop is measured.
 *
 * A program that links the library forks as it starts, before its constructors run. The parent only
 * waits, and reports the results so far if the program ends in mid-run; see upmu_bench(3).
 */
#ifndef UPMU_BENCH_H
#define UPMU_BENCH_H

#include <upmu.h>
#include <upmu/keep.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A function with its hooks and arguments. It lives as long as the program. */
struct upmu_family;
/* One benchmark: a family with one of its arguments. */
struct upmu_bench;
struct CUstream_st;

typedef void upmu_bench_fn(struct upmu_bench *b);

/* UPMU_BENCH(name, properties...) { body }. In the body, b is the benchmark. */
#define UPMU_BENCH(...) UPMU_BENCH_(__VA_ARGS__, (void)upmu_family_)

/* Properties. Arguments add up, and both ends of a range are included. */
#define UPMU_RANGE(first, last, factor) upmu_family_range(upmu_family_, first, last, factor)
#define UPMU_STEPS(first, last, step) upmu_family_steps(upmu_family_, first, last, step)
#define UPMU_ARGS(...)                                                                            \
	__extension__({                                                                           \
		const int64_t upmu_args_[] = { __VA_ARGS__ };                                     \
		upmu_family_args(upmu_family_, upmu_args_, sizeof(upmu_args_) / sizeof(int64_t)); \
	})
/*
 * Benchmarks take turns. Set-up runs before each turn and tear-down after it, so only one
 * benchmark is set up at a time. A resident one is set up once, and stays so beside the others.
 */
#define UPMU_SETUP(function) upmu_family_setup(upmu_family_, function)
#define UPMU_TEARDOWN(function) upmu_family_teardown(upmu_family_, function)
#define UPMU_RESIDENT upmu_family_resident(upmu_family_)
/* Runs after every call of the body, unless --reset is none. */
#define UPMU_CLEANUP(function) upmu_family_cleanup(upmu_family_, function)

/* The measured loop. The body has exactly one, and may leave it early only to skip or fail. */
#define UPMU_LOOP(b)                                                                    \
	for (uint64_t upmu_left_ = upmu_bench_begin(b);                                 \
	     __builtin_expect(upmu_left_ != 0, 1) || UPMU_LOOP_END_(b); __extension__({ \
		     __asm__ __volatile__("" : "+r"(upmu_left_));                       \
		     upmu_left_--;                                                      \
	     }))

/* 0 if the family has no arguments. */
UPMU_API int64_t upmu_bench_arg(const struct upmu_bench *b);
/* A pointer for the set-up to hand to the body and the other hooks. */
UPMU_API void upmu_bench_set_data(struct upmu_bench *b, void *data);
UPMU_API void *upmu_bench_data(const struct upmu_bench *b);
/* What one iteration handles; reported per second. */
UPMU_API void upmu_bench_items(struct upmu_bench *b, double items);
UPMU_API void upmu_bench_bytes(struct upmu_bench *b, double bytes);
/* An untimed section inside the loop: no clock and no counter sees it. */
UPMU_API void upmu_bench_pause(struct upmu_bench *b);
UPMU_API void upmu_bench_resume(struct upmu_bench *b);
/* Before the loop: also time it on this CUDA stream. Wall time then includes the wait for it. */
UPMU_API void upmu_bench_gpu(struct upmu_bench *b, struct CUstream_st *stream);
/* From the body or a hook, which should then return. Only a failure changes the exit status. */
UPMU_API void upmu_bench_skip(struct upmu_bench *b, const char *reason);
UPMU_API void upmu_bench_fail(struct upmu_bench *b, const char *reason);

/* For a program with a main() of its own. Returns the exit status. */
UPMU_API int upmu_bench_main(int argc, char **argv);

/*
 * What the macros call; upmu_bench_add() is for names and arguments known only at run time. The
 * name is copied. A mistake in these is reported when the benchmarks are about to run.
 */
#define upmu_bench_add(name, body) upmu_family_new(name, body, upmu_bare_loop_, upmu_bare_pause_)
UPMU_API struct upmu_family *upmu_family_new(const char *name, upmu_bench_fn *body,
					     upmu_bench_fn *bare_loop, upmu_bench_fn *bare_pause);
UPMU_API void upmu_family_range(struct upmu_family *f, int64_t first, int64_t last, int64_t factor);
UPMU_API void upmu_family_steps(struct upmu_family *f, int64_t first, int64_t last, int64_t step);
UPMU_API void upmu_family_args(struct upmu_family *f, const int64_t *args, size_t count);
UPMU_API void upmu_family_setup(struct upmu_family *f, upmu_bench_fn *setup);
UPMU_API void upmu_family_teardown(struct upmu_family *f, upmu_bench_fn *teardown);
UPMU_API void upmu_family_cleanup(struct upmu_family *f, upmu_bench_fn *cleanup);
UPMU_API void upmu_family_resident(struct upmu_family *f);
UPMU_API uint64_t upmu_bench_begin(struct upmu_bench *b);
UPMU_API void upmu_bench_end(struct upmu_bench *b);

/* The barrier prevents a tail call, which would put the body's epilogue inside the measurement. */
#define UPMU_LOOP_END_(b)          \
	__extension__({            \
		upmu_bench_end(b); \
		upmu_clobber();    \
		0;                 \
	})

#define UPMU_BENCH_(name, ...)                                                              \
	static void upmu_body_##name(struct upmu_bench *b);                                 \
	static __attribute__((constructor)) void upmu_add_##name(void)                      \
	{                                                                                   \
		struct upmu_family *upmu_family_ = upmu_bench_add(#name, upmu_body_##name); \
                                                                                            \
		__VA_ARGS__;                                                                \
	}                                                                                   \
	static void upmu_body_##name(struct upmu_bench *b)

/* The harness learns its own cost from these, which are compiled as the caller's code is. */
static inline __attribute__((unused)) void upmu_bare_loop_(struct upmu_bench *b)
{
	/* With no statement at all, Clang at -O0 would add a jump that real bodies lack. */
	UPMU_LOOP(b)
		__asm__ __volatile__("");
}

static inline __attribute__((unused)) void upmu_bare_pause_(struct upmu_bench *b)
{
	UPMU_LOOP(b) {
		upmu_bench_pause(b);
		upmu_bench_resume(b);
	}
}

#ifdef __cplusplus
}
#endif

#endif
