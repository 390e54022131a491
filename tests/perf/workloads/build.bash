# SPDX-License-Identifier: MIT
# What the scripts that use these workloads share.
build=${UPMU_BUILD:-$PWD/build}
work=$build/tests/perf/workloads
mkdir -p "$work"

# build_upmu PROGRAM [FLAG]...: leaves the workloads' object file beside it.
build_upmu() {
	cc -O2 -D_GNU_SOURCE -Iuser/include "${@:2}" -c tests/perf/workloads/workloads.c -o "$1.o"
	cc -O2 -Iuser/include tests/perf/workloads/upmu.c "$1.o" -L"$build/lib" \
		-Wl,-rpath,"$build/lib" -lupmu-bench -o "$1"
}

show_load() {
	echo "Load $(cut -d ' ' -f 1 /proc/loadavg) on $(nproc) CPUs."
}
