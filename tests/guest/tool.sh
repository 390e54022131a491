# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # lib.sh sets out and err
# machines: arm64 intel* amd*
# What enable, disable, status and run print and do.

# cell EVENT COLUMN: from the table in $out, once for types of core that agree.
cell() {
	echo "$out" | awk -v event="$1" -v column="$2" '$3 == event { print $column }' | uniq | xargs
}

one_line() {
	echo "$out" | tr -d ' \n'
}

test_enable_prints_indexes_and_changes() { # machines: arm64 arm64-v8.5 intel* amd*
	expect_status 0 enable_counters
	case $MACHINE in
	arm64*) expect_eq "$(cell cycles:u 4) $(cell cycles:u 6)" '31 PMCCNTR_EL0' ;;
	intel*) expect_eq "$(cell cycles:u 4) $(cell cycles:u 6)" '0x40000001 FIXED_CTR1' ;;
	amd*) expect_eq "$(cell cycles:u 4) $(cell cycles:u 6)" '0 PERF_CTR0' ;;
	esac
	expect_match "$(cell instructions:u 1) $(cell instructions:u 7)" '^0[- ]1 machine-wide$'
	expect_match "$out" '^Filters: :u counts user mode only'
	expect_match "$out" '^Changed: every process may read'
	printed=$out
	expect_status 0 as_nobody upmu status
	expect_eq "$out" "$printed"

	expect_status 0 upmu disable
	expect_eq "$(echo "$out" | grep -c ^Restored:)" "$(echo "$printed" | grep -c ^Changed:)"
	expect_status 0 upmu disable --json
	expect_eq "$(one_line)" '{"version":1,"released":false,"restored":[]}'
	expect_status 0 upmu status
	expect_match "$out" '^(0-)?1 .* free$'
}

test_enable_prints_x86_settings() { # machines: intel* amd*
	insmod /upmu.ko
	expect_status 1 upmu enable
	expect_match "$err" 'watchdog.*; .*--stop-watchdog'
	expect_status 0 enable_counters
	expect_match "$out" '^Changed: sysfs rdpmc'
	expect_match "$out" '^Changed: the NMI watchdog is stopped'
	expect_status 0 upmu disable --json
	expect_match "$(one_line)" '"restored":\["access","rdpmc","watchdog"\]'
}

test_cores_count_different_events() {
	expect_status 0 enable_counters -C 0 -e cycles:uk
	expect_match "$out" '^1 .* free$'
	expect_status 0 enable_counters -C 1 -e instructions:k
	expect_eq "$(cell cycles:uk 1) $(cell instructions:k 1)" '0 1'
	expect_status 0 upmu status -C 1 --json
	expect_match "$(one_line)" '"cpus":\[1\],.*"event":"instructions","filter":"k"'
	expect_no_match "$out" cycles
}

test_watch_shows_each_change_once_and_ends_with_the_module() {
	insmod /upmu.ko
	$AS_NOBODY upmu status --watch --json >log 2>errors &
	wait_for grep -q '"mode":"idle"' log
	expect_status 0 enable_counters
	wait_for grep -q '"mode":"machine"' log
	echo 0 >/sys/devices/system/cpu/cpu1/online
	wait_for grep -q '"state":"offline"' log
	expect_eq "$(uniq -d log)" ''
	# Each of the watcher's requests holds the module for a moment.
	wait_for rmmod upmu
	status=0
	wait $! || status=$?
	expect_eq "$status" 1
	expect_match "$(cat errors)" 'not loaded'
}

last_shows_only_lease_1() {
	[ "$(tac log | sed '/^At /q' | grep -o 'lease [0-9]' | uniq)" = 'lease 1' ]
}

# The second lease finds the cores held, and changes none of them.
test_watch_shows_leases_come_and_go() {
	insmod /upmu.ko
	mkfifo hold
	upmu run --stop-watchdog -e cycles -- sh -c ': >started; exec sleep 1000' &
	wait_for test -e started
	upmu status --watch >log &
	wait_for grep -q '^At [0-9:]*$' log
	upmu run --stop-watchdog -e instructions -- cat hold &
	wait_for grep -q 'instructions:u .* lease 2' log
	: >hold
	wait_for last_shows_only_lease_1
}

test_json_and_help() {
	for command in enable disable status doctor run; do
		expect_status 0 as_nobody upmu $command --help
		expect_match "$out" "^Usage: upmu $command .*--json"
	done
	expect_status 0 enable_counters --json -e cycles
	expect_match "$(one_line)" '^\{"version":1,.*"mode":"machine","changes":\["access".*\}$'
	expect_match "$(one_line)" "\"event\":\"cycles\",\"filter\":\"u\",\"index\":$((CYCLES_AT)),"
	printed=$out
	expect_status 0 upmu status --json
	expect_eq "$out" "$printed"
}

# shellcheck disable=SC2016 # the command's shell expands these
test_run_tells_the_command_its_counters() { # machines: arm64 arm64-v8.5 intel* amd*
	insmod /upmu.ko
	expect_status 0 upmu run --stop-watchdog -C 1 -e instructions:uk,cycles --user nobody -- \
		sh -c 'echo "$UPMU_COUNTERS|$(id -u)|$USER"; grep Cpus_allowed_list /proc/self/status; upmu status'
	expect_match "$out" "^instructions:uk=$(($(cell instructions:uk 4)))/$(cell instructions:uk 5) cycles:u=$(($(cell cycles:u 4)))/$(cell cycles:u 5)\|65534\|nobody$"
	expect_match "$out" '^Cpus_allowed_list:.1$'
	expect_match "$out" '^1 .* cycles:u .* lease [0-9]+: pid [1-9]'
	expect_status 0 upmu run --stop-watchdog --json -- true
	expect_match "$out" '^\{"version":1,.*"mode":"leases".*\}$'
	expect_status 0 upmu run --stop-watchdog --user 65534 -- \
		sh -c "id -G; grep CapPrm /proc/self/status; bare-reader $CYCLES_AT count"
	expect_eq "$(echo "$out" | xargs)" "65534 CapPrm: 0000000000000000 $MILLION_CYCLES"
	# With no wait: the lease is gone when run returns.
	rmmod upmu
}

# shellcheck disable=SC2016 # the command's shell expands these
test_run_passes_on_status_and_signals() {
	insmod /upmu.ko
	run='upmu run --stop-watchdog --'
	# shellcheck disable=SC2086 # a command and its options
	{
		expect_status 42 $run sh -c 'exit 42'
		expect_status 139 $run sh -c 'kill -SEGV $$'
		expect_status 127 $run ./absent
		expect_match "$err" "cannot run './absent'"
		expect_status 126 $run /upmu.ko
		expect_status 7 $run sh -c 'trap "exit 7" TERM; kill $PPID; while :; do usleep 1000; done'
		expect_status 137 $run sh -c 'kill -KILL $PPID; exec sleep 1000'
	}
	wait_for rmmod upmu
}

test_others_see_no_events_of_a_lease() {
	insmod /upmu.ko
	upmu run --stop-watchdog -- sh -c ': >started; exec sleep 1000' 2>/dev/null &
	wait_for test -e started
	expect_status 0 as_nobody upmu status
	expect_match "$out" '^(0-)?1 .* a lease that only'
	expect_no_match "$out" 'cycles|pid'
	expect_status 0 upmu status
	expect_match "$out" 'cycles:u .* lease [0-9]+: pid'
}

test_run_says_which_index_a_command_died_on() {
	insmod /upmu.ko
	case $MACHINE in
	amd*) index=0x40000001 guess="Intel's fixed counter for cycles" ;;
	intel*) index=30 guess='a general counter' ;;
	apple*) index=31 guess=PMCCNTR_EL0 ;;
	*) index=0x101 guess="Apple's PMC1" ;;
	esac
	expect_status "$DENIED" upmu run --stop-watchdog -- bare-reader $index read
	expect_match "$err" "died reading index $index \($guess\).*cycles at [0-9x]+, instructions at"
	# A grandchild's fault too, whatever the status.
	expect_status 0 upmu run --stop-watchdog -- sh -c "bare-reader $index read; true"
	expect_match "$err" "died reading index $index"
	# Neither an earlier lease's fault nor another kind of death is taken for one.
	expect_status 139 upmu run --stop-watchdog -- sh -c 'kill -SEGV $$'
	expect_no_match "$err" died
}
