#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: tests/perf/compare.sh [COUNT [whole]]
#
# "upmu compare --run", with default settings, COUNT (100) times on a copy of a program and as often
# on one that does 10% more work. Targets: a change in at most 5% of the first, and "slower" in at
# least 95% of the second. Each comparison takes the next of five workloads; with "whole" it takes
# all five and must find all five, which lasts several times as long. Also: ten times the appended runs,
# or the benchmarks, take at most 15 times as long to compare.
set -euo pipefail
# shellcheck source=tests/perf/workloads/build.bash
. tests/perf/workloads/build.bash
count=${1:-100}

build_upmu "$work/old"
build_upmu "$work/slower" -DREPEATS=11
mapfile -t filters < <("$work/old" --list)
[[ ${2:-} != whole ]] || filters=(.)

# compare_with PROGRAM: a new copy each time, since where a file's pages lie is part of the noise.
compare_with() {
	local i
	for ((i = 0; i < count; i++)); do
		cp --remove-destination "$work/$1" "$work/new"
		"$build/bin/upmu" compare --run --json --filter "${filters[i % ${#filters[@]}]}" \
			"$work/old" "$work/new" || return
	done >"$work/$1.json"
}

# report PROGRAM TITLE TEST: prints how many comparisons pass jq's TEST, and sets $hits.
report() {
	local start=$SECONDS
	show_load
	compare_with "$1"
	if [[ $(jq -s 'map(select(.rows | any(.metric == "real_time"))) | length' "$work/$1.json") != "$count" ]]; then
		echo "compare: not all of the $count comparisons gave a result" >&2
		exit 1
	fi
	hits=$(jq -s "map(select(.rows | $3)) | length" "$work/$1.json")
	jq -rs --arg head "$2 in $hits of $count" --arg seconds $((SECONDS - start)) '
		def median: sort | .[length / 2 | floor];
		[.[].rows[] | select(.metric == "real_time")] as $times |
		"\($head); \($times | map(select(.verdict == "inconclusive")) | length) of \($times | length)"
		+ " times inconclusive; median change \($times | map(.change) | median * 1000 | round / 10)%;"
		+ " median of \(map(.old.runs) | median) pairs; \($seconds) s in all."' "$work/$1.json"
}

# least_time RUNS BENCHMARKS: the least of three comparisons of such a file, in microseconds.
least_time() {
	local start
	jq -nc --argjson runs "$1" --argjson benchmarks "$2" 'range($runs) as $run | {benchmarks: [
		range($benchmarks) | {name: "b/\(.)", real_time: (100 + $run / 1e4), cpu_time: 100, time_unit: "ns"}]}' \
		>"$work/runs.json"
	for _ in 1 2 3; do
		start=${EPOCHREALTIME//[.,]/}
		"$build/bin/upmu" compare --json "$work/runs.json" "$work/runs.json" >"$work/scale.json" 2>/dev/null
		echo $((${EPOCHREALTIME//[.,]/} - start))
	done | sort -n | sed -n 1p
	[[ $(jq -r '"\(.new.runs) \(.rows | length / 2)"' "$work/scale.json") == "$1 $2" ]]
}

# scales TITLE RUNS BENCHMARKS MORE-RUNS MORE-BENCHMARKS
scales() {
	local small large
	small=$(least_time "$2" "$3") && large=$(least_time "$4" "$5") || return
	awk -v title="$1" -v small="$small" -v large="$large" 'BEGIN {
		printf "%s: %.0f and %.0f ms, %.1f times as long; target at most 15.\n",
			title, small / 1000, large / 1000, large / small
		exit large > 15 * small
	}'
}

status=0
scales '2,000 and 20,000 appended runs' 2000 3 20000 3 || status=1
scales '2,000 and 20,000 benchmarks' 2 2000 2 20000 || status=1
report old 'Unchanged program: a change' 'any(.verdict | IN("slower", "faster", "more", "fewer"))'
alarms=$hits
report slower '10% more work: found' 'map(select(.metric == "real_time")) | all(.verdict == "slower")'
echo 'Targets: at most 5%, and at least 95%.'
((count > 0 && 100 * alarms <= 5 * count && 100 * hits >= 95 * count)) || status=1
exit $status
