#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: tests/perf/switch.sh [MACHINE]...
#
# The instructions that counting cycles and instructions adds each time a thread is switched in and
# out, in the emulated guests. Targets: none with the module idle; for a lease no more than for
# perf, and at 1,000 threads no more than 1.1 times the figure at one or at ten.
set -euo pipefail
work=${UPMU_BUILD:-$PWD/build}/tests/perf/switch

# Each run waits until the kernel has cleared up after the last.
# shellcheck disable=SC2016 # the guest expands these
GUEST='set -e
	measure() { echo "$1" $(for threads in 1 10 100 1000; do sleep 2; ./switch-cost "$2" $threads; done); }
	ulimit -n 4096
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	echo 0 2>/dev/null >/proc/sys/kernel/nmi_watchdog || true
	measure base none
	insmod /upmu.ko
	measure idle none
	measure lease lease
	upmu enable >/dev/null
	measure machine none
	rmmod upmu
	measure perf perf'

table() {
	awk -v machine="$1" '
		function row(name, title, held) {
			printf "  %-26s", title
			for (i = 2; i <= 5; i++)
				printf " %8d", added[name, i]
			print held ? "" : "  MISSED"
			missed += !held
		}
		NF == 5 {
			rows++
			for (i = 2; i <= 5; i++) {
				if ($1 == "base")
					base[i] = $i
				added[$1, i] = int(($i - base[i]) / 10)
			}
		}
		END {
			if (rows != 5)
				exit 1
			idle = cheap = 1
			for (i = 2; i <= 5; i++) {
				# Counting cannot be free: such a figure was not measured.
				if (base[i] <= 0 || added["lease", i] <= 0 || added["machine", i] <= 0)
					exit 1
				idle = idle && added["idle", i] <= 0
				cheap = cheap && added["lease", i] <= added["perf", i]
			}
			printf "\n%-20s threads %8d %8d %8d %8d\n", machine, 1, 10, 100, 1000
			row("idle", "module loaded and idle", idle)
			row("machine", "machine-wide", 1)
			flat = added["lease", 5] <= 1.1 * added["lease", 2] && added["lease", 5] <= 1.1 * added["lease", 3]
			row("lease", "lease", cheap && flat)
			row("perf", "perf, events per thread", 1)
			exit missed > 0
		}'
}

mkdir -p "$work"
(($#)) || set -- arm64 intel amd
status=0
echo 'Instructions in a guest are counted by an emulator. They are not hardware cycles.'
for machine; do
	tests/lab/cc --machine "$machine" -O2 -D_GNU_SOURCE tests/perf/switch-cost.c -lupmu -lpthread \
		-o "$work/switch-cost" &&
		tests/lab/run --machine "$machine" --cpus 1 --copy "$work/switch-cost" -- "$GUEST" |
		table "$machine" || status=1
done
exit $status
