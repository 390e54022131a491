#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: tests/perf/read.sh [host|MACHINE]...
#
# The cost of a read beside perf's, libperf's and PAPI's: as instructions in the emulated guests,
# and as cycles too on a host with a PMU. Targets, in instructions, on arm64 and on x86-64: upmu_raw
# 1 and 4; upmu_read 8 and 10; a start and a stop around four events 120.
set -euo pipefail
build=${UPMU_BUILD:-$PWD/build}
work=$build/tests/perf/read
FOUR=cycles:uk,instructions:uk,cycles,instructions
FLAGS=(-O2 -D_GNU_SOURCE tests/perf/read-cost.c)

# table MACHINE: formats read-cost's lines, and for a guest holds the module's to their targets.
table() {
	awk -F '\t' -v machine="$1" '
		BEGIN {
			guest = machine != "host"
			target["upmu_raw"] = machine ~ /^arm64/ ? 1 : 4
			target["upmu_read"] = machine ~ /^arm64/ ? 8 : 10
			target["upmu_start + upmu_stop, 4 events"] = 120
			printf "\n%-48s %12s %8s\n", machine, "instructions", guest ? "target" : "cycles"
		}
		NF == 1 { print; next }
		$2 == "-" { printf "  %-46s not measured: %s\n", $1, $3; next }
		!guest { printf "  %-46s %12d %8d%s\n", $1, $2, $3, $4 == "u" ? "  user mode only" : ""; next }
		$1 in target {
			held += $2 >= 1 && $2 <= target[$1]
			printf "  %-46s %12d %8d%s\n", $1, $2, target[$1], $2 <= target[$1] ? "" : "  MISSED"
			next
		}
		$1 ~ /^upmu_.*perf-/ { from_perf += $2 >= 1 }
		{ printf "  %-46s %12d\n", $1, $2 }
		END { exit guest && (held != 6 || from_perf != 4) }'
}

in_guest() {
	tests/lab/cc --machine "$1" -DWITH_LIBPERF -DWITH_PAPI "${FLAGS[@]}" -lupmu -lperf -lpapi \
		-o "$work/read-cost" || return
	# The lab's heap checks would add to the peers that allocate in the kernel.
	tests/lab/run --machine "$1" --cpus 1 --append slub_debug=- --copy "$work/read-cost" -- "set -e
		[ ! -e /proc/sys/kernel/perf_user_access ] || echo 1 >/proc/sys/kernel/perf_user_access
		echo 2 >/proc/sys/kernel/perf_event_paranoid
		insmod /upmu.ko
		upmu enable --stop-watchdog -e $FOUR >/dev/null
		echo 'module, machine-wide'; ./read-cost module
		upmu disable >/dev/null
		echo 'module, lease'; ./read-cost lease
		rmmod upmu
		echo 'no module'; ./read-cost perf" | table "$1"
}

have() {
	cc -E -include "$1" -xc /dev/null >/dev/null 2>&1
}

# host_part TITLE MODE. Status 77 means that the host cannot count in that way, which is no failure.
host_part() {
	local lines status=0
	lines=$("$work/read-cost" "$2" 2>&1) || status=$?
	if ((status == 77)); then
		echo "$1: not measured: ${lines#*: }"
		return 0
	fi
	printf '%s\n' "$1" "$lines"
	[[ $lines == *upmu_read* ]] || return 1
	return $status
}

# Uses the module only if it is loaded already.
on_host() {
	local peers=()
	! have perf/evsel.h || peers+=(-DWITH_LIBPERF -lperf)
	! have papi.h || peers+=(-DWITH_PAPI -lpapi)
	cc "${FLAGS[@]}" -Iuser/include -L"$build/lib" -Wl,-rpath,"$build/lib" -lupmu "${peers[@]}" \
		-o "$work/read-cost" || return
	{ { [[ ! -e /dev/upmu ]] || host_part module lease; } && host_part perf perf; } | table host
}

mkdir -p "$work"
(($#)) || set -- arm64 intel amd host
status=0
echo 'Instructions in a guest are counted by an emulator. They are not hardware cycles.'
for machine; do
	if [[ $machine == host ]]; then on_host; else in_guest "$machine"; fi || status=1
done
exit $status
