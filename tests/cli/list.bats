#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# upmu list, in what holds on any machine. The guests check its verdicts.
# shellcheck disable=SC2154

load common

setup() {
	upmu=${UPMU_BUILD:-$PWD/build}/bin/upmu
}

@test "list: the table and the JSON have the same events, each once" {
	run -0 --separate-stderr "$upmu" list --all
	[[ ${lines[0]} == EVENT*GROUP*COUNTS*DESCRIPTION ]]
	table=$(awk 'NR > 1 { print $1 }' <<<"$output")
	[[ $table == "$("$upmu" list --all --json | jq -r '.events[].name')" ]]
	[[ -z $(sort <<<"$table" | uniq -d) ]]
}

@test "list: generic events are always shown, and others only if they may count" {
	"$upmu" list --json | jq_true '.version == 1'
	"$upmu" list --json | jq_true '.events |
		(map(select(.group == "hardware")) | length == 10) and
		any(.name == "page-faults" and .countable == "yes") and
		all(.countable != "no" or .group == "hardware" or .group == "software")'
}

@test "list: a word picks by name, group or spelling" {
	"$upmu" list --json 'L1 dcache load' | jq_true 'any(.events[]; .name == "L1-dcache-load-misses")'
	"$upmu" list --json software | jq_true '[.events[].group] | index("software") == 0'
	"$upmu" list --json PERF_COUNT_HW_BRANCH_MISSES |
		jq_true '.events | length == 1 and .[0].name == "branch-misses" and .[0].on[0].config == "0x5"'
}

@test "list: no match is a failure, with a suggestion" {
	run -1 --separate-stderr "$upmu" list --json cylces
	[[ -z $output && $stderr == "upmu: "*"did you mean 'cycles'?" ]]
}

@test "list: help and usage errors" {
	run -0 "$upmu" list --help
	[[ $output == "Usage: upmu list"* ]]
	run -2 "$upmu" list cache misses
	run -2 "$upmu" list cycles,instructions
	run -2 "$upmu" list --bogus
}
