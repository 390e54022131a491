#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: tests/perf/harness.sh [RUNS]
#
# Nine workloads under Google Benchmark and under the harness, both with default settings, RUNS (10)
# times each and in turn. Targets:
#  - the three that allocate, and the mean of the one with a rare cost, are within 15% of Google
#    Benchmark's time, by the median over the runs. That is its CPU time, which other programs on
#    the machine do not add to;
#  - the other five have a run-to-run spread that is no larger. A workload's spread is the standard
#    deviation of its wall times over their mean, and the figure that counts is the mean of the five;
#  - a run takes at most a fifth of the time.
# Then 100,000 families against 10,000: the start and each report take at most 15 times as long, and
# JSON needs at most 1.5 times the memory of CSV.
set -euo pipefail
# shellcheck source=tests/perf/workloads/build.bash
. tests/perf/workloads/build.bash
runs=${1:-10} status=0

if ! pkg-config --exists benchmark; then
	echo 'Google Benchmark is missing; install libbenchmark-dev.' >&2
	exit 77
fi
harness=(-Iuser/include -L"$build/lib" "-Wl,-rpath,$build/lib")
build_upmu "$work/upmu"
c++ -O2 -std=c++17 -Iuser/include -c tests/perf/workloads/allocating.cc -o "$work/allocating.o"
objects=("$work/upmu.o" "$work/allocating.o")
cc -O2 -DWITH_ALLOCATING "${harness[@]}" tests/perf/workloads/upmu.c "${objects[@]}" -lupmu-bench -lstdc++ -o "$work/upmu"
c++ -O2 -std=c++17 tests/perf/workloads/google.cc "${objects[@]}" -lbenchmark -lpthread -o "$work/google"
cc -O2 -D_GNU_SOURCE "${harness[@]}" tests/harness/endings.c -lupmu-bench -lpthread -o "$work/many"

# once HARNESS: one line of JSON with the run's seconds, and each workload's time and wall time.
once() {
	local start=$EPOCHREALTIME end
	rm -f "$work/run.json"
	"$work/$1" "--benchmark_out=$work/run.json" >/dev/null 2>&1
	end=$EPOCHREALTIME
	jq -c --arg harness "$1" "{\$harness, seconds: ($end - $start)}"' + (.benchmarks | map({
		(.name): (if .metrics then .metrics.real_time[if .name == "rare" then "mean" else "median" end] else .cpu_time end),
		(.name + " wall"): .real_time}) | add)' "$work/run.json"
}

# judge FILE PROGRAM: prints the lines that jq's PROGRAM makes; fails on a miss, or with no verdict.
judge() {
	jq -rs --argjson runs "$runs" '
		def mean: add / length;
		def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
		def spread: mean as $m | (map(. - $m | . * .) | add) / (length - 1) | sqrt / $m * 100;
		def show: . * 100 | round / 100;
		def verdict(held): if held then "held" else "MISSED" end;'"$2" "$1" | expand -t 30,48,60,68,82 | tee "$work/verdicts"
	grep -q ' held$' "$work/verdicts" && ! grep -q MISSED "$work/verdicts"
}

show_load
for ((i = 0; i < runs; i++)); do
	once google
	once upmu
done >"$work/times.json"
# shellcheck disable=SC2016
judge "$work/times.json" '
	def of($harness; $key): map(select(.harness == $harness)[$key] | select(. > 0)) |
		if length == $runs then . else error("\($harness) gave no \($key)") end;
	["hash", "sort", "copy", "chase", "matrix"] as $plain | . as $all |
	def mean_spread($harness): $plain | map(. as $name | $all | of($harness; $name + " wall") | spread) | mean;
	def row($what; ours; theirs): [$what, (ours | show), (theirs | show), (ours / theirs | show)];
	def time_row($name): row("\($name), ns"; of("upmu"; $name) | median; of("google"; $name) | median);
	["figure", "upmu", "Google", "ratio", "target"],
	time_row($plain[]),
	(time_row("vector", "map", "fresh", "rare") | . + ["0.85 to 1.15", verdict(.[3] >= 0.85 and .[3] <= 1.15)]),
	(row("spread of the first five, %"; mean_spread("upmu"); mean_spread("google")) | . + [1, verdict(.[3] <= 1)]),
	(row("a run, s"; of("upmu"; "seconds") | mean; of("google"; "seconds") | mean) | . + [0.2, verdict(.[3] <= 0.2)]) | @tsv' || status=1

# scale WHAT FAMILIES OPTION...: the least seconds of three runs, and the memory in KiB.
scale() {
	local start end
	for _ in 1 2 3; do
		start=$EPOCHREALTIME
		FAMILIES=$2 /usr/bin/time -f %M -o "$work/memory" "$work/many" -n 1 --samples 1 --warmup 0 "${@:3}" \
			>"$work/report" 2>/dev/null
		end=$EPOCHREALTIME
		grep -q "many_$(($2 - 1))" "$work/report"
		jq -nc "{what: \"$1\", families: $2, seconds: ($end - $start), memory: $(<"$work/memory")}"
	done | jq -sc 'if length == 3 then min_by(.seconds) else error("no report") end'
}

for families in 10000 100000; do
	scale start $families --list
	scale table $families
	scale csv $families --csv
	scale json $families --json
	scale html $families --html
done >"$work/scale.json"
rm "$work/report"
echo
# shellcheck disable=SC2016
judge "$work/scale.json" '
	def of($what; $families): first(.[] | select(.what == $what and .families == $families));
	["figure", "10,000 families", "100,000", "ratio", "target"],
	(("start", "table", "csv", "json", "html") as $what | [of($what; 10000, 100000).seconds] |
		["\($what), ms", (.[] * 1000 | round), (.[1] / .[0] | show), 15, verdict(.[1] <= 15 * .[0])]),
	(of("json"; 100000).memory / of("csv"; 100000).memory |
		["memory, json over csv", "-", "-", show, 1.5, verdict(. <= 1.5)]) | @tsv' || status=1
exit $status
