#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: tests/perf/compare.sh [COUNT [whole]]
#
# "upmu compare --run", with default settings, COUNT (100) times on a copy of a program and as often
# on one that does 10% more work. Targets: a change in at most 5% of the first, and "slower" in at
# least 95% of the second. Each comparison takes the next of five workloads; with "whole" it takes
# all five and must find all five, which lasts several times as long.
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
	hits=$(jq -s "map(select(.rows | $3)) | length" "$work/$1.json")
	jq -rs --arg head "$2 in $hits of $count" --arg seconds $((SECONDS - start)) '
		def median: sort | .[length / 2 | floor];
		[.[].rows[] | select(.metric == "real_time")] as $times |
		"\($head); \($times | map(select(.verdict == "inconclusive")) | length) of \($times | length)"
		+ " times inconclusive; median change \($times | map(.change) | median * 1000 | round / 10)%;"
		+ " median of \(map(.old.runs) | median) pairs; \($seconds) s in all."' "$work/$1.json"
}

report old 'Unchanged program: a change' 'any(.verdict | IN("slower", "faster", "more", "fewer"))'
alarms=$hits
report slower '10% more work: found' 'map(select(.metric == "real_time")) | all(.verdict == "slower")'
echo 'Targets: at most 5%, and at least 95%.'
((100 * alarms <= 5 * count && 100 * hits >= 95 * count))
