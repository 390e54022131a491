#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load helpers

# Each test has a copy of the headers and the libraries, which it may damage.
setup() {
	cd "$TOP" || return
	cp -r --parents user/include kmod/uapi tests/abi "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR" || return
	mkdir lib && cp -P "$UPMU_BUILD"/lib/*.so* lib
	export UPMU_BUILD=$PWD
}

# refused FILE SED-SCRIPT FACT: after that edit, the fact is reported as lost and stays recorded.
refused() {
	sed -i.saved "$2" "$1"
	run -1 tests/abi/check --record
	[[ $output == *"was: $3"* ]]
	cmp tests/abi/baseline "$TOP/tests/abi/baseline"
	mv "$1.saved" "$1"
}

@test "symbols, declarations, layouts, constants and netlink numbers are as recorded" {
	tests/abi/check
}

@test "a change to any of them is refused" {
	refused kmod/uapi/upmu_uapi.h 's/^\tUPMU_CMD_ENABLE,/UPMU_CMD_NEW, &/' 'constant UPMU_CMD_ENABLE 4'
	refused kmod/uapi/upmu_uapi.h 's/__u32 layout;/__u64 layout;/' 'member upmu_slot.layout at 4'
	refused user/include/upmu.h 's/UPMU_LEASE 0x2/UPMU_LEASE 0x80/' 'constant UPMU_LEASE 0x2'
	refused user/include/upmu.h 's/void upmu_close(/int upmu_close(/' 'declaration upmu_close: void'
	rm lib/libupmu-gpu.so
	refused user/include/upmu.h '' 'symbol libupmu-gpu.so.1 upmu_gpu_close'
}

@test "an addition fails until it is recorded" {
	sed -i 's/^\tUPMU_CMD_COUNT/UPMU_CMD_NEW, &/' kmod/uapi/upmu_uapi.h
	run -1 tests/abi/check
	[[ $output == *'make abi-baseline'*'constant UPMU_CMD_NEW'* ]]
	tests/abi/check --record
	tests/abi/check
}

@test "each header compiles on its own as C11, C++11 and C++20" {
	for header in user/include/*.h user/include/upmu/*.h kmod/uapi/*.h; do
		printf '#include "%s"\n' "$header" "$header" >use.h
		echo 'extern int something;' >>use.h
		flags=(-Wall -Wextra -Wundef -Werror -fsyntax-only -Iuser/include)
		cc -x c -std=c11 -pedantic "${flags[@]}" use.h
		c++ -x c++ -std=c++11 "${flags[@]}" use.h
		c++ -x c++ -std=c++20 "${flags[@]}" use.h
	done
}

@test "C++ finds every function of the baseline under its C name" {
	printf '#include "%s"\n' user/include/*.h user/include/upmu/*.h >all.cc
	sed -n 's/^declaration \([a-z_0-9]*\):.*/auto *use_\1 = \&\1;/p' tests/abi/baseline >>all.cc
	grep -q use_upmu_open all.cc
	echo 'int main() {}' >>all.cc
	c++ -Iuser/include all.cc lib/*.so -o all
}
