# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # lib.sh sets out and err
# machines: arm64 intel* amd*
# Bad input and missing privilege get one sentence with the cause and the cure, and change nothing.

everything() {
	upmu status --json 2>&1 || :
	cat /proc/sys/kernel/nmi_watchdog "$RDPMC" 2>&1 || :
}

# refused PATTERN COMMAND...
refused() {
	local pattern="$1" before
	shift
	before=$(everything)
	expect_failure "$@"
	expect_range "$status" 1 2 "$*"
	expect_eq "$out" '' "$*"
	expect_eq "$(echo "$err" | wc -l)" 1 "lines in '$err'"
	expect_match "$err" '^upmu: .*; '
	expect_match "$err" "$pattern"
	expect_eq "$(everything)" "$before" "after $*"
}

# both_refuse PATTERN OPTION...
both_refuse() {
	local pattern="$1"
	shift
	refused "$pattern" upmu enable --stop-watchdog "$@"
	refused "$pattern" upmu run --stop-watchdog "$@" -- echo ran
}

test_no_module() {
	both_refuse 'not loaded.*modprobe'
}

test_bad_events() {
	insmod /upmu.ko
	both_refuse "did you mean 'cycles'" -e cyles
	both_refuse 'counters' -e r11,r11,r11,r11,r11,r11,r11,r11,r11
	case $MACHINE in
	arm64*) both_refuse 'cache-misses' -e cycles,cache-misses ;;
	amd*) both_refuse 'bus-cycles' -e cycles,bus-cycles ;;
	intel*) both_refuse 'extra register' -e cpu/event=0xb7,umask=1,offcore_rsp=0x10001/ ;;
	esac
}

test_limits_of_a_request() {
	insmod /upmu.ko
	both_refuse 'more than 32 events' -e "$(yes cycles | head -n 33 | xargs | tr ' ' ,)"
	both_refuse 'too long a name' -e "$(printf 'x%01000d' 0)"
}

test_limit_of_threads() {
	insmod /upmu.ko max_threads=2
	mkfifo hold
	# The shell and its first child are members. The second child is left out, but runs.
	upmu run --stop-watchdog -- sh -c 'cat hold & touch started; wait' 2>/dev/null &
	wait_for test -e started
	expect_status 0 upmu status
	expect_match "$out" '2 threads, 1 more over the limit'
	refused 'more than 2 threads; .*max_threads' upmu run --stop-watchdog -- echo ran
	: >hold
	wait
	expect_status 0 upmu run --stop-watchdog -- true
}

test_limit_of_leases() { # machines: arm64-v8.5
	insmod /upmu.ko
	expect_status 1 fill-leases sh -c 'upmu status | grep -c cycles:u; upmu run -- echo ran'
	expect_eq "$(echo "$out" | xargs)" '1024 leases 1024'
	expect_match "$err" '^upmu: there are 1024 leases, which is the limit; '
	wait_for rmmod upmu
}

test_rdpmc_forbidden() { # machines: intel* amd*
	insmod /upmu.ko
	echo 0 >"$RDPMC"
	both_refuse 'sysfs rdpmc is 0; write 1'
}

test_bad_cpus() {
	insmod /upmu.ko
	both_refuse 'no CPU 2' -C 0,2
	echo 0 >/sys/devices/system/cpu/cpu1/online
	both_refuse 'CPU 1 is offline' -C 0-1
}

test_no_reprogramming_and_no_mixing_of_modes() {
	insmod /upmu.ko
	upmu enable --stop-watchdog -C 1 -e cycles >/dev/null
	refused 'upmu disable' upmu enable --stop-watchdog -e instructions
	refused 'upmu disable' upmu run --stop-watchdog -- echo ran
}

test_disable_names_its_readers() {
	insmod /upmu.ko
	upmu enable --stop-watchdog >/dev/null
	sh -c ': >attached; exec sleep 1000' </dev/upmu &
	wait_for test -e attached
	refused "pid $!\).*--force" upmu disable
	expect_status 0 upmu disable --force
}

# can_change_nothing COMMAND...: the command runs its arguments with too little privilege.
can_change_nothing() {
	insmod /upmu.ko
	refused 'root|sudo' "$@" upmu enable --stop-watchdog
	refused 'CAP_PERFMON|root|sudo' "$@" upmu run --stop-watchdog -- echo ran
	upmu enable --stop-watchdog -C 0 >/dev/null
	refused 'root|sudo' "$@" upmu enable --stop-watchdog -C 1
	refused 'root|sudo' "$@" upmu disable --force
	expect_status 0 "$@" upmu status
	expect_match "$out" 'cycles:u .* machine-wide'
}

test_nobody_can_change_nothing() {
	can_change_nothing as_nobody
}

# The owner of a network namespace has CAP_NET_ADMIN over its netlink sockets.
test_root_in_a_user_namespace_can_change_nothing() {
	expect_eq "$(as_nobody unshare -Urn id -u)" 0
	can_change_nothing as_nobody unshare -Urn
}

test_malformed_netlink_messages() {
	insmod /upmu.ko
	fuzz-netlink 1 400
}

test_no_pmu() { # machines: *-nopmu
	insmod /upmu.ko
	both_refuse 'PMU'
	both_refuse 'PMU' -e cycles -C 0
	refused 'PMU' upmu status
}
