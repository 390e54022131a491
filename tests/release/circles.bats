#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The check for circles among linked symbols.

bats_require_minimum_version 1.5.0

setup() {
	circles=$BATS_TEST_DIRNAME/../circles
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p profile/runtime
}

# calls FILE CALLEE: FILE.o defines a function of its own name, which calls that one.
calls() {
	echo "void $2(void); void ${1##*/}(void) { $2(); }" | cc -c -x c - -o "$1.o"
}

@test "layers pass, and a circle through three files is named" {
	calls top middle
	calls middle bottom
	calls bottom elsewhere
	run -0 "$circles" ./*.o
	calls bottom top
	run -1 "$circles" ./*.o
	[[ $output == *top.o* && $output == *middle.o* && $output == *bottom.o* ]]
}

@test "the profiler's circle is allowed, but no other file may join it" {
	calls profile/runtime/hooks slow
	calls profile/runtime/slow hooks
	run -0 "$circles" profile/runtime/*.o
	calls profile/runtime/slow tree
	calls profile/runtime/tree hooks
	run -1 "$circles" profile/runtime/*.o
	[[ $output == *tree.o* ]]
}

@test "objects that do not use each other are no pass" {
	calls alone elsewhere
	run -2 "$circles" alone.o
}
