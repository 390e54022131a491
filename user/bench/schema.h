/* SPDX-License-Identifier: MIT */
/* What marks a results file as the harness's. Added keys do not change the version. */
#ifndef UPMU_BENCH_SCHEMA_H
#define UPMU_BENCH_SCHEMA_H

#define RESULTS_FORMAT "upmu-bench"
#define RESULTS_VERSION 1

/*
 * A run that ended early has this key at the top, and no other run has. It holds an object with a
 * "reason" and, if one is to blame, the name of a "benchmark". Those that were not measured are in
 * "skipped"; those in "benchmarks" are sound, but may have few samples.
 */
#define RESULTS_INCOMPLETE "incomplete"

/*
 * Each entry of "benchmarks" has this key: an array of the codes below, mostly empty. For each code
 * there is an entry in "warnings" with that "code", the "benchmark" and a "message". Each of its
 * "metrics" has the key too, with those of the codes that bear on that metric. Files of earlier
 * releases have none, and say "threads" in "warnings" for MARK_ELSEWHERE on the whole run.
 */
#define RESULTS_MARKS "marks"
/*
 * Other threads or child processes worked during the loop. CPU time and counts are the calling
 * thread's alone, and so partial; "elsewhere_time" is the CPU time of the rest, per iteration.
 * Wall time has the mark only if the loop did not wait for that work.
 */
#define MARK_ELSEWHERE "elsewhere"
/* There is a cost that few samples or only long loops meet. The "mean" holds it; the "median" does not. */
#define MARK_RARE_COST "rare-cost"
/* The samples take page faults that the same body in a plain loop does not. */
#define MARK_PAGE_FAULTS "page-faults"
/* The body costs no more than an empty loop. */
#define MARK_OPTIMISED_AWAY "optimised-away"
/* Nearly every sample was disturbed; the "status" of such a metric is "flagged" too. */
#define MARK_FLAGGED "flagged"

/* Options that come before the command line's; it is how "upmu compare --run" passes its own. */
#define OPTIONS_VARIABLE "UPMU_BENCH_OPTIONS"

#endif
