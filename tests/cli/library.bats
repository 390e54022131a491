#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The public headers and the libraries, as a user's compiler and linker see them.

load common

setup() {
	top=$BATS_TEST_DIRNAME/../..
	build=${UPMU_BUILD:-$PWD/build}
	cd "$BATS_TEST_TMPDIR" || return
}

# body COMPILER INDEX: the instructions of a function that returns upmu_raw(INDEX).
body() {
	printf '#include <upmu.h>\nuint64_t f(void) { return upmu_raw(%s); }\n' "$2" |
		"$1" -O2 -I"$top/user/include" -S -xc - -o - |
		awk '/^\t[a-z]/ && $1 !~ /^(ret|hint|bti|endbr64)$/ { $1 = $1; print }' | paste -sd';'
}

@test "a constant index is one MRS, on Arm's counters and on Apple's" {
	[ "$(body aarch64-linux-gnu-gcc 31)" = 'mrs x0, pmccntr_el0' ]
	[ "$(body aarch64-linux-gnu-gcc 30)" = 'mrs x0, pmevcntr30_el0' ]
	[ "$(body aarch64-linux-gnu-gcc 0x100)" = 'mrs x0, s3_2_c15_c0_0' ]
	[ "$(body aarch64-linux-gnu-gcc 0x107)" = 'mrs x0, s3_2_c15_c7_0' ]
	[ "$(body aarch64-linux-gnu-gcc 0x108)" = 'mrs x0, s3_2_c15_c9_0' ]
	[ "$(body aarch64-linux-gnu-gcc 0x109)" = 'mrs x0, s3_2_c15_c10_0' ]
}

@test "every inline function has a linkable twin" {
	names=$(cat "$top"/user/include/upmu.h "$top"/user/include/upmu/{read,clock}.h |
		sed -n 's/^UPMU_INLINE .* \(upmu_[a-z_]*\)(.*/\1/p')
	[ "$(wc -l <<<"$names")" -ge 9 ]
	nm -D --defined-only "$build/lib/libupmu.so" >symbols
	for name in $names; do
		grep -q " T $name@" symbols
	done
}

@test "the headers are clean as strict C99 and C++11" {
	strict=(-Wall -Wextra -Wpedantic -Wconversion -Wcast-qual -Werror -I"$top/user/include")
	echo '#include <upmu.h>' >user.c
	cc -std=c99 "${strict[@]}" -fsyntax-only user.c
	c++ -std=c++11 -Wold-style-cast "${strict[@]}" -fsyntax-only -xc++ user.c
}

@test "a plug-in that links the static library can be unloaded, again and again" {
	sanitize=()
	! nm "$build/lib/libupmu.a" | grep -q __asan_ || sanitize=(-fsanitize=address -fsanitize=undefined)
	# shellcheck disable=SC2046 # words
	cc "${sanitize[@]}" -shared -fPIC -I"$top/user/include" "$BATS_TEST_DIRNAME/library/plugin.c" \
		"$build/lib/libupmu.a" $(pkg-config --libs libnl-genl-3.0) -lpfm -o plugin.so
	# The host keeps the plug-in's own libraries loaded, which saves time.
	# shellcheck disable=SC2046 # words
	cc "${sanitize[@]}" -D_GNU_SOURCE "$BATS_TEST_DIRNAME/library/host.c" -pthread -ldl \
		-Wl,--no-as-needed $(pkg-config --libs libnl-genl-3.0) -lpfm -o host
	[ "$(./host)" = survived ]
	# Then the library registers rseq itself. A thread that outlives its handle's library keeps that.
	[ "$(GLIBC_TUNABLES=glibc.pthread.rseq=0 ASAN_OPTIONS=detect_leaks=0 ./host)" = survived ]
}

@test "the example runs on any machine, and says what it counted with" {
	run "$build/examples/demo"
	[ "$status" = 0 ]
	[[ ${lines[0]} == 'source: '*', scope: '*', filter: '* ]]
	[[ $output == *' instructions:u'* ]]
	[[ $output != *'not counted instructions'* || $output == *'could not count instructions: '* ||
		$output == *'instructions:u ['* ]]
}

@test "the example's 50 sleeps give 50 context switches" {
	# A sleep switches nothing if a hypervisor holds the CPU until its timer has expired.
	for _ in 1 2 3 4 5; do
		switches=$("$build/examples/demo" | awk '/ context-switches$/ { n = $1 } END { print n }')
		((switches < 50)) || break
	done
	[ "$switches" -ge 50 ]
}

@test "the example refuses an unknown event, with a suggestion" {
	run "$build/examples/demo" instrctions
	[ "$status" = 1 ]
	[[ $output == *instructions* ]]
}
