#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: tests/perf/report.sh [functions|paths|processes|memory]...
#
# How 'upmu report' grows. Targets: at ten times the functions, call paths or processes, each report
# takes at most 15 times the CPU time (the least of 3 rounds); and JSON needs at most 1.5 times the
# memory of CSV. A report counts only if it is as long as its input demands.
set -euo pipefail
export LC_ALL=C
top=$(realpath "$(dirname "$0")/../..")
PATH=${UPMU_BUILD:-$top/build}/bin:$PATH
ROUNDS=${R:-3}
status=0

# record PART SCALE: makes PART-SCALE, where the scale is 1 or 10.
record() {
	local command
	[[ ! -e $1-$2 ]] || return 0
	case $1 in
	functions)
		"$top/tests/cli/profile/many-functions" $((10000 * $2)) | cc -xassembler - -o many
		command=(./many)
		;;
	paths) command=(./paths $((4 + ${#2})) 1) ;;
	processes) command=(./paths 2 $((300 * $2))) ;;
	esac
	upmu profile --clock-only --quiet -o "$1-$2" -- "${command[@]}"
}

# report PROFILE LINES OPTION...: writes at least that many lines, and prints its ms and KiB.
report() {
	local profiles=("$1") TIMEFORMAT='%3U %3S' lines
	[[ $3 != --diff ]] || profiles+=("$1")
	{ time command time -f %M -o peak upmu report "${@:3}" "${profiles[@]}" 2>errors; } 2>seconds |
		wc -l >lines || return
	lines=$(<lines)
	if ((lines < $2)); then
		echo "report ${*:3} $1 wrote $lines lines, and not $2 or more" >&2
		return 1
	fi
	awk -v peak="$(<peak)" '{ print 1000 * ($1 + $2), peak }' seconds
}

# least FIELD PROFILE LINES OPTION...
least() {
	for ((round = 0; round < ROUNDS; round++)); do
		report "${@:2}" || return
	done >rounds
	cut -d' ' -f"$1" rounds | sort -g | sed -n 1p
}

# verdict TITLE FIRST SECOND UNIT MOST
verdict() {
	awk -v title="$1" -v a="$2" -v b="$3" -v unit="$4" -v most="$5" 'BEGIN {
		held = a > 0 && b > 0 && b <= most * a
		printf "%-44s %8d %8d %-3s %6.2f%s\n", title, a, b, unit, a ? b / a : 0, held ? "" : "  MISSED"
		exit !held
	}' || status=1
}

# grows PART LINES OPTION...: LINES is an expression of the scale.
grows() {
	local scale ms=()
	for scale in 1 10; do
		record "$1" $scale
		ms[scale]=$(least 1 "$1-$scale" $(($2)) "${@:3}")
	done
	verdict "$1 x10: ${*:3}" "${ms[1]}" "${ms[10]}" ms 15
}

# weighs PART LINES OPTION...
weighs() {
	local csv json
	record "$1" 10
	csv=$(ROUNDS=1 least 2 "$1-10" "${@:2}" --csv)
	json=$(ROUNDS=1 least 2 "$1-10" "${@:2}" --json)
	verdict "$1, CSV and JSON: ${*:3}" "$csv" "$json" KiB 1.5
}

work=$(mktemp -d -t upmu-report.XXXXXX)
trap 'rm -rf "$work"' EXIT
cd "$work"
cc -O1 -finstrument-functions "$top/tests/perf/report-paths.c" -o paths

(($#)) || set -- functions paths processes memory
for part; do
	case $part in
	functions)
		for form in --lines --csv --json --tree --diff --folded --callgrind; do
			grows functions '10000 * scale' $form
		done
		grows functions '10000 * scale' --html --top 100001
		grows functions '10000 * scale' --callers '*'
		grows functions '10000 * scale' --callees '*' --json
		;;
	paths)
		grows paths '100000 * scale' --tree
		grows paths '100000 * scale' --tree --csv
		grows paths '100000 * scale' --tree --json
		grows paths '100000 * scale' --folded
		grows paths 100 --callers '*'
		grows paths 100 --callgrind
		grows paths 100 --html
		;;
	processes)
		grows processes '3000 * scale' --threads
		grows processes '30000 * scale' --threads --tree --csv
		grows processes '30000 * scale' --threads --callers '*' --json
		;;
	memory)
		weighs paths 1000000 --tree
		weighs functions 100000 --callers '*'
		weighs functions 100000 --diff
		weighs processes 30000 --threads
		;;
	*)
		echo "report: there is no part '$part'; see the usage in $0" >&2
		exit 2
		;;
	esac
done
exit $status
