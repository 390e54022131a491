# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# Leases, as static programs see them that only execute RDPMC or MRS.

USER_ACCESS=/proc/sys/kernel/perf_user_access

leased() {
	[ -e /dev/upmu ] || insmod /upmu.ko
	upmu run --stop-watchdog "$@"
}

is_idle() {
	[ "$(core_state 0) $(core_state 1)" = 'free free' ]
}

# expect_outsider STEP...: after these steps, a read on either CPU faults or gives 0.
expect_outsider() {
	local cpu index
	for cpu in 0 1; do
		for index in "$CYCLES_AT" "$INSTRUCTIONS_AT"; do
			capture bare-reader "$index" "$@" "cpu=$cpu" read sleep read
			expect_match "$status:$(echo "$out" | xargs)" "^($DENIED:|0:0 0)\$"
		done
	done
}

# expect_own_counts INDEX COUNT_PER_INSTRUCTION
expect_own_counts() {
	local length count preemptions moves
	leased -- bare-threads "$1" >counts
	expect_eq "$(wc -l <counts)" 8
	while read -r length count preemptions moves; do
		expect_eq "$count" $((length * $2)) "a loop of $length"
		expect_range "$preemptions" 3 100000 preemptions
		expect_range "$moves" 3 100000 moves
	done <counts
}

test_eight_threads_count_their_own_instructions() {
	expect_own_counts "$INSTRUCTIONS_AT" 1
}

test_eight_threads_count_their_own_cycles() {
	expect_own_counts "$CYCLES_AT" $((MILLION_CYCLES / 1000000))
}

test_threads_children_and_new_programs_are_members() {
	expect_status 0 leased --user nobody -- bare-reader "$CYCLES_AT" count thread count fork count \
		exec count "sh=bare-reader $CYCLES_AT count"
	expect_lines "$out" 5 "$MILLION_CYCLES"
}

test_a_count_leaves_out_sleeps_and_other_threads() {
	local first second
	taskset 2 sh -c 'while [ ! -e stop ]; do :; done' &
	expect_status 0 leased -- bare-reader "$INSTRUCTIONS_AT" cpu=1 read cpu=0 cpu=1 'sh=: >stop' sleep read
	read -r first second <<-END
		$(echo "$out" | xargs)
	END
	expect_range $((second - first)) 100 10000
}

test_hotplug_suspend_and_perf() {
	local online=/sys/devices/system/cpu/cpu1/online
	[ ! -e $USER_ACCESS ] || echo 1 >$USER_ACCESS
	expect_status 0 leased -- bare-reader "$CYCLES_AT" cpu=1 count rises sleep rises \
		"sh=echo 0 >$online && echo 1 >$online" rises cpu=1 count \
		"sh=. $FILES/lib.sh && suspend_machine" rises cpu=0 count cpu=1 count \
		perf-mapped sleep rises cpu=0 rises count meddle rises count
	expect_lines "$out" 6 "$MILLION_CYCLES"
}

test_core_that_was_offline_when_the_lease_began() {
	local online=/sys/devices/system/cpu/cpu1/online
	echo 0 >$online
	expect_status 0 leased -e cycles,instructions -- bare-reader "$INSTRUCTIONS_AT" count rises \
		"sh=echo 1 >$online" cpu=1 rises count cpu=0 rises count
	expect_lines "$out" 3 1000000
}

test_others_fault_or_read_0() {
	[ ! -e $USER_ACCESS ] || echo 1 >$USER_ACCESS
	leased -- sh -c "while :; do bare-reader $CYCLES_AT cpu=0 count cpu=1 count sleep; done" >counts &
	wait_for test -s counts
	expect_status "$DENIED" bare-reader "$CYCLES_AT" read
	expect_outsider perf-mapped
	expect_eq "$(sort -u counts)" "$MILLION_CYCLES"
}

test_others_read_0_where_everyone_may_read() { # machines: intel* amd*
	echo 2 >"$RDPMC"
	leased -- sh -c "while :; do bare-reader $CYCLES_AT cpu=0 count cpu=1 count sleep; done" >counts &
	wait_for test -s counts
	expect_outsider
}

test_a_set_uid_program_leaves() {
	cp "$(command -v bare-reader)" /set-uid
	chmod 4755 /set-uid
	expect_status "$DENIED" leased --user nobody -- /set-uid "$CYCLES_AT" read
	expect_status "$DENIED" leased --user nobody -- /set-uid "$CYCLES_AT" exec read
	chmod 755 /set-uid
	expect_status 0 leased --user nobody -- /set-uid "$CYCLES_AT" read
	rm /set-uid
}

test_leases_with_different_events_share_a_core() {
	local first second
	insmod /upmu.ko
	leased -e cycles -- bare-reader "$CYCLES_AT" cpu=1 jostle=60 >first &
	first=$!
	# shellcheck disable=SC2016 # the inner shell expands it
	leased -e instructions:k,instructions -- \
		sh -c 'at=${UPMU_COUNTERS##*=}; bare-reader "${at%/*}" cpu=1 jostle=60' >second &
	second=$!
	wait $first
	wait $second
	expect_eq "$(cat first second | xargs)" "$MILLION_CYCLES 1000000"
}

test_a_lease_lasts_until_its_last_member() {
	mkfifo go
	leased -- sh -c "bare-reader $CYCLES_AT 'sh=cat go' count >counts &"
	expect_eq "$(core_state 1)" held
	expect_failure rmmod upmu
	expect_match "$(upmu status)" "pid ($(pidof bare-reader cat | tr ' ' '|')),"
	: >go
	wait_for is_idle
	expect_eq "$(cat counts)" "$MILLION_CYCLES"
	rmmod upmu
}

test_sigkill_at_any_stage_frees_the_counters() {
	local delay before
	before=$(cat /proc/sys/kernel/nmi_watchdog 2>/dev/null) || true
	insmod /upmu.ko
	for delay in 0 2000 4000 6000 8000 12000 16000 24000 40000 100000; do
		upmu run --stop-watchdog -- bare-reader "$CYCLES_AT" thread sleep sleep &
		usleep $delay
		kill -KILL $!
		wait $! || true
		# A child that has yet to see its parent's end may still take the lease.
		wait_for eval '! pidof upmu'
		wait_for is_idle
		expect_eq "$(cat /proc/sys/kernel/nmi_watchdog 2>/dev/null)" "$before"
	done
	expect_eq "$(bare-model count 0 1)" 1000000
	rmmod upmu
}

# perf zeroes the watchdog's old counter when the first member comes to a core. Here the freezer
# wakes it there.
test_a_first_visit_to_a_core_during_suspend() { # machines: intel*
	insmod /upmu.ko
	expect_status 0 taskset 1 upmu run --stop-watchdog -- bare-reader "$CYCLES_AT" count rises \
		"sh=taskset -p 2 \$PPID && . $FILES/lib.sh && suspend_machine" rises count
	expect_lines "$(echo "$out" | grep -v affinity)" 2 "$MILLION_CYCLES"
}

# expect_no_access_afterwards MODE: of bare-outsider.
expect_no_access_afterwards() {
	local run
	rm -f go started
	mkfifo go
	insmod /upmu.ko max_threads=1
	upmu run --stop-watchdog -- bare-outsider "$1" "$CYCLES_AT" &
	run=$!
	wait_for test -e started
	wait_for is_idle
	wait_for rmmod upmu
	: >go
	status=0
	wait $run || status=$?
	expect_eq "$status" "$DENIED" "$1"
}

test_a_thread_over_the_limit_keeps_no_access() { # machines: intel amd
	expect_no_access_afterwards thread
	expect_no_access_afterwards child
}

test_a_fork_in_flight_at_the_end_gets_no_access() { # machines: intel amd; kernels: 5.10 6.* 7.x rt
	expect_no_access_afterwards forking
}

# Each lease, granted or refused, uses up a number. A dry run does not.
# Only two of Apple's counters count instructions.
test_finding_what_fits_takes_one_lease() { # except: apple
	insmod /upmu.ko
	expect_status 0 region-count -l -m -s module -e "$(seq 12 | sed 's/.*/instructions/' | xargs | tr ' ' ,)" describe
	expect_match "$out" '^module thread'
	expect_match "$out" '^missing 11: .*do not fit'
	expect_no_match "$out" '^missing 2: '
	expect_match "$(leased -- upmu status)" 'lease 3\b'
}
