#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: tests/perf/harness.sh
#
# Five workloads under Google Benchmark and under the harness, both with default settings, ten
# times each and in turn. Targets: a run-to-run spread that is no larger, in at most a fifth of the
# time. A workload's spread is the standard deviation of its ten wall times over their mean, and
# the figure that counts is the mean of the five.
set -euo pipefail
# shellcheck source=tests/perf/workloads/build.bash
. tests/perf/workloads/build.bash

if ! pkg-config --exists benchmark; then
	echo 'Google Benchmark is missing; install libbenchmark-dev.' >&2
	exit 77
fi
build_upmu "$work/upmu"
c++ -O2 -std=c++17 tests/perf/workloads/google.cc "$work/upmu.o" -lbenchmark -lpthread -o "$work/google"

# once HARNESS: prints "HARNESS WORKLOAD WALL CPU" for each, and the program's own seconds.
once() {
	local start=$EPOCHREALTIME end
	"$work/$1" "--benchmark_out=$work/run.json" >/dev/null 2>&1
	end=$EPOCHREALTIME
	jq -r --arg h "$1" '.benchmarks[] | "\($h) \(.name) \(.real_time) \(.cpu_time)"' "$work/run.json"
	echo "$1 - $start $end"
}

show_load
for _ in {1..10}; do
	once google
	once upmu
done | awk '
	function add(key, value) { n[key]++; sum[key] += value; squares[key] += value * value }
	function spread(key, mean) {
		mean = sum[key] / n[key]
		return 100 * sqrt((squares[key] - n[key] * mean * mean) / (n[key] - 1)) / mean
	}
	$2 == "-" { seconds[$1] += ($4 - $3) / 10; next }
	!($2 in seen) { seen[$2]; names[++count] = $2 }
	{ add($1 " wall " $2, $3); add($1 " cpu " $2, $4) }
	END {
		printf "%-10s %21s %31s\n", "", "mean wall time, ns", "run-to-run spread"
		printf "%-10s %10s %10s %9s %9s %11s\n", "workload", "upmu", "Google", "upmu", "Google", "Google, CPU"
		for (i = 1; i <= count; i++) {
			ours = "upmu wall " names[i]; theirs = "google wall " names[i]; cpu = "google cpu " names[i]
			printf "%-10s %10.0f %10.0f %8.2f%% %8.2f%% %10.2f%%\n", names[i], sum[ours] / n[ours],
				sum[theirs] / n[theirs], spread(ours), spread(theirs), spread(cpu)
			a += spread(ours) / count; b += spread(theirs) / count; c += spread(cpu) / count
		}
		printf "%-32s %8.2f%% %8.2f%% %10.2f%%\n", "mean", a, b, c
		time = seconds["upmu"] / seconds["google"]
		printf "Spread: %.2f of Google Benchmark'\''s (target 1).%s\n", a / b, a <= b ? "" : " MISSED"
		printf "Time: %.2f s against %.2f s a run, or %.2f of it (target 0.2).%s\n", seconds["upmu"],
			seconds["google"], time, time <= 0.2 ? "" : " MISSED"
		exit !(count == 5 && a <= b && time <= 0.2)
	}'
