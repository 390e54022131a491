# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # lib.sh sets out and err
# machines: arm64 intel* amd*
# The doctor on real kernels, and the tool in a container.

test_doctor_counts_the_loop_through_each_source() { # machines: arm64 arm64-v8.5 intel* amd*
	# As in the build folder.
	mkdir bin
	cp /usr/bin/upmu bin
	ln -s /upmu.ko .
	expect_status 1 bin/upmu doctor
	expect_match "$out" "cure: run 'sudo insmod $PWD/upmu.ko'"
	expect_match "$out" '^ok +loop: CPU 0-1: .* through perf-'
	case $MACHINE in intel* | amd*) expect_match "$out" '^note +watchdog' ;; esac
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	expect_status 1 as_nobody upmu doctor
	expect_match "$out" '^problem +paranoid: .* is 3'

	insmod /upmu.ko
	expect_status 0 upmu run --stop-watchdog -- upmu doctor
	expect_match "$out" '^ok +loop: CPU 0-1: .* through module'
	upmu enable --stop-watchdog >/dev/null
	expect_status 0 as_nobody upmu doctor -C 1
	expect_match "$out" '^ok +loop: CPU 1: .* through module \(cycles:u, instructions:u'
}

test_doctor_gives_the_command_that_restores_the_device() {
	enable_counters
	mv /dev/upmu /dev/upmu.away
	expect_status 1 upmu doctor
	cure=$(echo "$out" | sed -n "s/.*run 'sudo \(mknod [^']*\)'.*/\1/p")
	$cure
	capture upmu doctor
	mv /dev/upmu.away /dev/upmu
	expect_eq "$status" 0 "$out"
}

test_doctor_names_seccomp() {
	for action in fail kill; do
		expect_status 1 without-perf $action upmu doctor
		expect_match "$out" '^problem +seccomp: '
		expect_no_match "$out" 'counts right|paranoid: '
	done
	# The module needs no perf_event_open.
	insmod /upmu.ko
	expect_status 0 without-perf kill upmu run --stop-watchdog -- upmu doctor --json
	expect_match "$(echo "$out" | xargs)" 'problems: 0,.* check: seccomp, level: note,.* right through module'
}

# The emulated CPUs do not claim an invariant TSC, so Linux's choice of clock decides.
test_doctor_names_a_tsc_that_linux_distrusts() { # machines: intel* amd*
	local file=/sys/devices/system/clocksource/clocksource0/current_clocksource
	wait_for grep -qx tsc $file
	expect_match "$(upmu doctor)" '^ok +ticks'
	echo acpi_pm >$file
	capture upmu doctor
	echo tsc >$file
	expect_match "$out" '^note +ticks: the TSC is not invariant'
}

test_doctor_names_a_closed_rdpmc() { # machines: intel* amd*
	insmod /upmu.ko
	echo 0 >"$RDPMC"
	expect_status 1 upmu doctor
	expect_match "$out" '^problem +rdpmc: sysfs rdpmc is 0'
}

# expect_dead CAUSE PATTERN: doctor and status both say so of CPU 1.
expect_dead() {
	expect_status 1 upmu doctor
	expect_match "$out" "^problem +dead-core: CPU (0-)?1: dead, since $2"
	expect_status 0 as_nobody upmu status -C 1
	expect_match "$out" "^1 .* dead: $2"
	expect_status 0 upmu status -C 1 --json
	expect_match "$out" "\"cause\": \"$1\""
}

# What every cure for a dead core ends with.
retake() {
	upmu disable
	upmu enable --stop-watchdog
	expect_status 0 upmu doctor
	expect_match "$out" '^ok +loop: CPU 0-1: .* through module'
}

test_doctor_blames_a_pinned_event() {
	insmod /upmu.ko
	bare-reader 0 pinned 'sh=upmu enable --stop-watchdog' start-pinned
	expect_dead perf 'a pinned perf event'
	retake
}

test_doctor_blames_the_watchdog() { # machines: intel* amd*
	insmod /upmu.ko
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 0 >/proc/sys/kernel/nmi_watchdog
	upmu enable
	echo 1 >/proc/sys/kernel/nmi_watchdog
	echo 1 >/sys/devices/system/cpu/cpu1/online
	expect_dead watchdog 'the NMI watchdog'
	retake
}

test_doctor_blames_the_msr_driver() { # machines: intel* amd*
	enable_counters
	case $MACHINE in intel*) select=0x38d ;; *) select=0xc0010200 ;; esac
	head -c 8 /dev/zero | dd of=/dev/cpu/1/msr bs=8 oflag=seek_bytes seek=$((select)) conv=notrunc
	expect_dead registers 'something else wrote'
	retake
}

test_doctor_blames_a_changed_setting() { # machines: intel* amd*
	enable_counters
	echo 1 >"$RDPMC"
	expect_dead access 'sysfs rdpmc'
	retake
}

test_doctor_names_the_hypervisor() { # machines: *-nopmu
	expect_status 1 upmu doctor
	expect_match "$out" '^problem +pmu: '
	expect_match "$out" '^problem +hypervisor: '
	case $MACHINE in arm64*) expect_match "$out" '^problem +device-tree: ' ;; esac
}

test_a_privileged_container_works() {
	insmod /upmu.ko
	cat >inside <<-'END'
		upmu status --watch >log &
		upmu run --stop-watchdog -- sh -c 'echo "I am $$"; upmu status; upmu doctor'
		upmu enable --stop-watchdog >/dev/null
		upmu doctor
		until grep -q machine-wide log; do usleep 10000; done
		upmu disable
	END
	expect_status 0 unshare -n -p -f -m --mount-proc sh -e inside
	expect_match "$out" "lease [0-9]+: pid $(echo "$out" | sed -n 's/^I am //p'),"
	expect_eq "$(echo "$out" | grep -c 'counts right through module')" 2
	expect_match "$out" '^Released'
}
