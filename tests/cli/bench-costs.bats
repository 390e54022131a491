#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Costs that the harness must not add, lose or leave unmarked. The bodies work by their own CPU
# clock, so their right times are known on any machine.
# shellcheck disable=SC2016,SC2154

load common

setup() {
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_stack_use_after_return=0
	build=${UPMU_BUILD:-$PWD/build}
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	[[ -z ${hog-} ]] || kill "$hog" 2>/dev/null || true
}

# measure ARG...: every format, with the table in $output.
measure() {
	run -0 --separate-stderr "$build/tests/harness/costs" --json out.json --csv out.csv --html out.html "$@"
	echo "$output$stderr"
}

# of NAME FILTER: jq's FILTER is true of that benchmark.
of() {
	jq_true --arg name "$1" ".benchmarks[] | select(.name == \$name) | $2" out.json
}

# marked NAME CODE: in every format, with a warning.
marked() {
	of "$1" ".marks | index(\"$2\")"
	jq_true --arg name "$1" --arg code "$2" 'any(.warnings[]; .benchmark == $name and .code == $code)' out.json
	grep -Eq "^$1,ok,.*[, ]$2" out.csv
	grep -Eq "^$1 .*[*!] .* $2" <<<"$output"
	grep -Eq ">$1</td>.*[*!]</td>.*$2" out.html
}

@test "by default a body that allocates takes no page fault, and --reset light says what it adds" {
	[[ $build != */sanitize ]] || skip 'ASan has a heap of its own'
	measure -f scratch -e page-faults --samples 8
	of scratch '.metrics["page-faults"].median == 0 and (.marks | index("page-faults") | not) and .steady_time == null'
	[[ $output != *steady* ]]
	# With huge pages a trim would cost few faults.
	run -0 --separate-stderr python3 -c 'import ctypes, os, sys
ctypes.CDLL(None).prctl(41, 1, 0, 0, 0)  # PR_SET_THP_DISABLE
os.execv(sys.argv[1], sys.argv[1:])' "$build/tests/harness/costs" -f scratch -e page-faults --samples 8 \
		--reset light --json out.json --csv out.csv --html out.html
	marked scratch page-faults
	of scratch '.metrics["page-faults"].median > 200 and .steady_time > 1e5'
	[[ ${lines[0]} == *' steady '* && $output == *'--reset light trims the heap between samples, which adds'* ]]
	[[ $stderr == *'--reset trims the heap'* ]]
}

@test "faults that a plain loop would not take are marked, and the body's own are not" {
	measure -f 'fresh_each_(call|iteration)' --samples 12
	marked fresh_each_call page-faults
	of fresh_each_iteration '.marks | index("page-faults") | not'
}

@test "memory from a set-up is faulted in before the samples" {
	measure -f fresh_each_turn -e page-faults --samples 6 --warmup 500ms
	jq_true '[.benchmarks[].metrics["page-faults"] | .samples + .dropped | sort | .[3]] == [0, 0]' out.json
}

@test "a rare cost is in the mean, which is shown and marked, even beside a busy program" {
	local cpu name
	cpu=$(taskset -pc $$ | grep -o '[0-9]*$')
	taskset -c "$cpu" timeout 120 sh -c 'while :; do :; done' 3>&- &
	hog=$!
	measure -f '^rare_' --cpu "$cpu" --sample-time 100us --samples 100 -e task-clock
	[[ ${lines[0]} == *' mean '* ]]
	for name in rare_flush rare_local rare_sleep; do
		marked $name rare-cost
		of $name '.metrics.real_time | .mean > 4e4 and .mean > 2 * .min'
	done
	of rare_flush '.metrics.cpu_time | .mean > 4e4 and .mean < 2e6 and (.marks | index("rare-cost"))'
	of rare_local '.metrics.cpu_time | .mean > 4e4 and .mean < 2e6'
}

@test "fixed work keeps a rare cost whose period is a power of two" {
	measure -f rare_flush -n 8 --samples 96
	marked rare_flush rare-cost
	of rare_flush '.metrics.cpu_time | .mean > 4e4 and .mean < 2e6'
}

@test "work by threads, children and a server is measured and marked, and a set-up's is not" {
	local name
	measure -f '^by_(thread|child|server|background)' -n 1 --samples 6
	for name in by_thread by_child by_server by_background; do
		marked $name elsewhere
		of $name '.elsewhere_time > 1e6 and (.metrics.cpu_time.marks | index("elsewhere"))'
	done
	of by_background '.metrics.real_time.marks | index("elsewhere")'
	[[ ${lines[0]} == *' elsewhere '* ]]
	# Alone, since a thread that another benchmark has joined may still be on its way out.
	measure -f by_itself -n 1 --samples 6
	of by_itself '.elsewhere_time == null and (.marks | index("elsewhere") | not)'
}
