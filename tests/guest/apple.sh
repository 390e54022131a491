# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: apple
# Apple's own counters, beside Linux's driver for them.

# counters_for EVENTS: the last digit of each event's index on CPU 1.
counters_for() {
	enable_counters -e "$1" >/dev/null
	upmu status -C 1 | awk '$4 ~ /^0x10/ { printf "%s", substr($4, 5) }'
	upmu disable >/dev/null
}

sort_instructions() {
	taskset "$1" demo cycles,instructions >shown
	expect_match "$(cat shown)" "^source: $2"
	awk '$2 == "instructions:u" { print $1; exit }' shown
}

test_the_module_is_off_unless_asked() {
	command insmod /upmu.ko
	expect_status 1 upmu enable
	expect_match "$err" 'load the module with apple=1'
	expect_status "$DENIED" bare-reader "$CYCLES_AT" read
	capture upmu doctor
	expect_match "$out" '^note +apple: '
}

test_the_example_counts_as_perf_does_before_and_after() {
	local expected mask
	expected=$(sort_instructions 1 perf-read)
	expect_range "$expected" 100000 10000000
	enable_counters
	for mask in 1 2; do
		# The sort allocates, and each source leaves the heap in another state.
		expect_range "$(sort_instructions $mask module)" $((expected - 1000)) $((expected + 1000))
	done
	region-count -s module exact
	upmu disable
	for mask in 1 2; do
		expect_range "$(sort_instructions $mask perf-read)" $((expected - 1000)) $((expected + 1000))
		expect_eq "$(taskset $mask bare-model count 0 1) $(taskset $mask bare-model overflows)" '1000000 10'
	done
}

test_the_cycle_counter_of_pmuv3_stays_undefined() {
	enable_counters
	expect_status "$DENIED" bare-reader 31 read
}

test_all_nine_counters_count_across_idle_and_hotplug() {
	local index
	enable_counters -e cycles,instructions,instructions,cycles,cycles,cycles,cycles,cycles,cycles
	replug_cpu 1
	for index in 0 1 2 3 4 5 6 7 8; do
		expect_lines "$(bare-reader 0x10$index cpu=0 count cpu=1 rises sleep rises count)" 2 1000000
	done
}

test_events_make_room_for_each_other() {
	expect_eq "$(counters_for cycles,instructions,ra3,branches)" 0125
	expect_eq "$(counters_for cycles,instructions,ra3,rcb,rf5,r8d,r01,ra2,rdb)" 012546738
	expect_eq "$(counters_for instructions,instructions:k,cycles,cycles:k)" 1702
	expect_status 1 upmu enable -e RETIRE_UOP,INST_INT_ALU
	expect_match "$err" 'compete for only 1 of the counters'
}

test_a_pass_takes_two_counts_of_instructions() {
	local five=instructions,instructions,instructions,instructions,instructions
	expect_match "$(region-count -e $five passes)" '^3: 0 0 1 1 2 -1'
	insmod /upmu.ko
	expect_match "$(region-count -l -s module -e $five passes)" '^3: 0 0 1 1 2 -1'
}
