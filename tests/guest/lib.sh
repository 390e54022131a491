# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# What a guest test can call. docs/internals/lab.md describes the test files and their header lines.
#
# A test is a function named test_*. It runs as root under "set -e", in an empty folder that anyone
# may write to, with /upmu.ko not loaded. Files that the header asked for are in $FILES. "set -e"
# ignores "! COMMAND" and all but the end of "A && B": use expect_failure and separate lines.

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# expect_eq ACTUAL EXPECTED [WHAT]
expect_eq() {
	[ "$1" = "$2" ] || fail "${3:+$3: }got '$1', expected '$2'"
}

# expect_range ACTUAL LOW HIGH [WHAT]: both ends are allowed.
expect_range() {
	{ [ "$1" -ge "$2" ] && [ "$1" -le "$3" ]; } || fail "${4:+$4: }got '$1', expected $2 to $3"
}

# expect_match TEXT PATTERN: some line matches the extended regular expression.
expect_match() {
	printf '%s\n' "$1" | grep -Eq -- "$2" || fail "no match for /$2/ in: $1"
}

expect_no_match() {
	! printf '%s\n' "$1" | grep -Eq -- "$2" || fail "a match for /$2/ in: $1"
}

# capture COMMAND...: sets $status, $out (standard output) and $err (standard error).
capture() {
	status=0
	out=$("$@" 2>/run/test/stderr) || status=$?
	err=$(cat /run/test/stderr)
}

# expect_status STATUS COMMAND...: also sets $out and $err. Death by signal N is 128 + N.
expect_status() {
	local expected="$1"
	shift
	capture "$@"
	[ "$status" = "$expected" ] || fail "$*: status $status, expected $expected; output: $out $err"
}

# expect_cases COMMAND...: for a program of region.h's whose cases print nothing, so that status 0
# would prove nothing.
expect_cases() {
	(
		export SUCCESS=42
		expect_status 42 "$@"
	)
}

# expect_failure COMMAND...: any status but 0; also sets $out and $err.
expect_failure() {
	capture "$@"
	[ "$status" != 0 ] || fail "$*: succeeded; output: $out $err"
}

# as_nobody PROGRAM [ARG...]: without privileges. After "as_nobody PROGRAM &", $! is a shell's
# process id; "$AS_NOBODY PROGRAM &" gives the program's own.
AS_NOBODY='nsenter -F -S 65534 -G 65534 --'
as_nobody() {
	$AS_NOBODY "$@"
}

# wait_for COMMAND...: until it succeeds, for ten seconds of guest time at most.
wait_for() {
	local tries=1000
	until "$@"; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || fail "gave up waiting for: $*"
		usleep 10000
	done
}

# Takes CPU $1 offline and brings it back.
replug_cpu() {
	echo 0 >"/sys/devices/system/cpu/cpu$1/online"
	echo 1 >"/sys/devices/system/cpu/cpu$1/online"
}

# read_msr CPU REGISTER: prints it in hexadecimal, or fails if the CPU lacks it.
read_msr() {
	dd if="/dev/cpu/$1/msr" bs=8 count=1 iflag=skip_bytes skip=$(($2)) of=msr 2>/dev/null &&
		printf '%#x\n' "0x$(od -An -tx8 msr | tr -d ' ')"
}

# write_msr CPU REGISTER VALUE
write_msr() {
	local shift
	for shift in 0 8 16 24 32 40 48 56; do
		printf %b "\\0$(printf %o $(($3 >> shift & 255)))"
	done >msr
	dd if=msr of="/dev/cpu/$1/msr" bs=8 oflag=seek_bytes seek=$(($2)) conv=notrunc 2>/dev/null
}

# Suspends and resumes. On x86 that is S3, which loses the PMU's registers. The arm64 board has no
# such state, so there only tasks and devices are suspended.
suspend_machine() {
	case $MACHINE in
	arm64* | apple)
		echo devices >/sys/power/pm_test
		echo freeze >/sys/power/state
		;;
	*)
		echo deep >/sys/power/mem_sleep
		echo mem >/sys/power/state
		;;
	esac
}

# What a bare reader dies of without access, what it counts for a million instructions' cycles, and
# where the default events are.
# shellcheck disable=SC2034 # for the tests
case $MACHINE in
arm64*) DENIED=132 MILLION_CYCLES=1000000 CYCLES_AT=31 INSTRUCTIONS_AT=0 ;;
apple) DENIED=132 MILLION_CYCLES=1000000 CYCLES_AT=0x100 INSTRUCTIONS_AT=0x101 ;;
intel*) DENIED=139 MILLION_CYCLES=2000000 CYCLES_AT=0x40000001 INSTRUCTIONS_AT=0x40000000 ;;
*) DENIED=139 MILLION_CYCLES=2000000 CYCLES_AT=0 INSTRUCTIONS_AT=1 ;;
esac

# Apple's counters are off unless asked for.
if [ "$MACHINE" = apple ]; then
	insmod() {
		[ "$1" != /upmu.ko ] || set -- "$@" apple=1
		command insmod "$@"
	}
fi

# On x86, the setting that lets user mode read. A hybrid has the same one under each PMU.
RDPMC=/sys/bus/event_source/devices/cpu/rdpmc
# shellcheck disable=SC2034 # for the tests
[ -e $RDPMC ] || RDPMC=/sys/bus/event_source/devices/cpu_core/rdpmc

# enable_counters [OPTION]...: loads the module if need be.
enable_counters() {
	[ -e /dev/upmu ] || insmod /upmu.ko
	upmu enable --stop-watchdog "$@"
}

# indexes_of EVENT:FILTER [CPU]: as 'upmu status' prints them.
indexes_of() {
	upmu status -C "${2:-1}" | awk -v event="$1" '$3 == event { print $4 }'
}

# core_state CPU: the state, and a dead core's cause. Asks without privilege, so sends no IPI.
core_state() {
	as_nobody upmu status --json -C "$1" | grep -Eo '"(state|cause)": *"[a-z]+"' | cut -d'"' -f4 | xargs
}

# expect_lines TEXT COUNT LINE: the text is that line, so many times.
expect_lines() {
	expect_eq "$(echo "$1" | uniq -c | xargs)" "$2 $3"
}
