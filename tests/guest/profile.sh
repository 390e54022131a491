# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# upmu profile counts a function's instructions exactly, from every source.

# A call that moves to another type of core is flagged, so stay on one.
case $MACHINE in intel-hybrid | arm64-biglittle | apple) taskset -p 2 $$ >/dev/null ;; esac

# column NAME FUNCTION [OPTION]...: that column of the function's rows, on one line.
column() {
	local name="$1" function="$2"
	shift 2
	upmu report --csv "$@" 2>/dev/null | awk -F, -v name="$name" -v f="$function" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i }
		$1 == f { print $at == "" ? "invalid" : $at }' | xargs
}

# known() has 1,000 instructions. Single-stepping tells what the compiler put between its hooks.
expect_exact() {
	local each calls expected=''
	each=$(profile-work steps)
	expect_range "$each" 1001 1015
	expect_eq "$(column calls known)" 323
	for calls in $(column calls known --tree --threads); do
		expected="$expected $((calls * each))"
	done
	expect_eq " $(column self_instructions:u known --tree --threads)" "$expected"
	expect_range "$(column self_instructions:u often)" 400 6000 'the hooks are not in the caller'
	expect_eq "$(column total_instructions:u often)" \
		$(($(column self_instructions:u often) + 200 * each))
	expect_range "$(column self_instructions:u zoned)" 1 40 'the loader is not in the caller'
	expect_no_match "$(upmu report)" 'invalid|flagged|jump'
}

test_exact_under_a_lease() {
	insmod /upmu.ko
	expect_status 0 upmu profile --stop-watchdog -- profile-work
	expect_match "$err" 'self cycles:u +total cycles:u +self instructions:u'
	expect_exact
	rmmod upmu
}

test_exact_in_an_inherited_lease() {
	insmod /upmu.ko
	upmu run --stop-watchdog --user nobody -- upmu profile -q -- profile-work
	expect_exact
}

test_exact_through_perf() {
	# A switch in the middle of a read is flagged.
	for _ in $(seq 12); do
		upmu profile -q -e instructions,page-faults -- profile-work
		upmu report | grep -q reprogrammed || break
	done
	expect_exact
}

# Where programs may not read counters themselves, each thread needs a descriptor for each event.
test_descriptors_lie_above_the_limit() { # machines: arm64
	local alone
	ulimit -Sn 32
	alone=$(profile-work descriptors)
	expect_match "$alone" ' 31 $'
	expect_eq "$(upmu profile -q -e instructions,cycles -- profile-work descriptors)" "$alone"
	expect_range "$(column self_instructions:u known)" 2002 2030
	# With no room above the limit, the counters give way.
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	ulimit -n 32
	expect_eq "$(as_nobody upmu profile -q -o other -e instructions -- profile-work descriptors)" "$alone"
	expect_eq "$(column self_instructions:u known other)" invalid
	expect_match "$(upmu report other)" 'would have taken descriptors'
}

test_skipped_calls_count_as_their_caller() {
	local own
	insmod /upmu.ko
	upmu profile -q --stop-watchdog -- profile-work
	own=$(column total_instructions:u often)
	upmu profile -q --stop-watchdog --skip known -- profile-work
	expect_eq "$(column self_instructions:u often)" "$own"
}

# Those counters hold other threads' work too, so none of it may pass for a function's.
test_beside_machine_wide_counters() {
	insmod /upmu.ko
	upmu enable --stop-watchdog >/dev/null
	expect_status 0 upmu profile -- profile-work
	expect_no_match "$err" 'self instructions'
	expect_eq "$(column calls known)" 323
	expect_status 0 upmu profile -e instructions -- profile-work
	expect_match "$err" 'Note: instructions was not counted: .*upmu disable'
}

test_list_knows_this_machines_code() { # machines: arm64 intel
	expect_eq "$(upmu profile --list sorts | cut -f1 | sort | xargs)" \
		'bubble_sort fill is_sorted main partition quicksort selection_sort smallest'
}

test_clock_alone_without_a_pmu() { # machines: *-nopmu
	expect_status 0 upmu profile -- profile-work
	expect_no_match "$err" 'self cycles'
	expect_eq "$(column calls known)" 323
	expect_status 0 upmu profile -e cycles -- profile-work
	expect_match "$err" 'Note: cycles was not counted: '
}
