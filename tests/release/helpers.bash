# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of the build, the installation and the packages share.
bats_require_minimum_version 1.5.0

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")
UPMU_BUILD=${UPMU_BUILD:-$TOP/build}
unset MAKEFLAGS MAKELEVEL PREFIX DESTDIR

fail() {
	echo "$*" >&2
	return 1
}

# Runs make in the checkout, on what has been built there.
make_here() {
	make -s -C "$TOP" B="$(realpath --relative-base="$TOP" "$UPMU_BUILD")" LDCONFIG=true "$@"
}

# fake NAME BODY: a shell script in a folder of the test's, which the test may put on PATH.
fake() {
	mkdir -p "$BATS_TEST_TMPDIR/bin"
	printf '#!/bin/sh\n%s\n' "$2" >"$BATS_TEST_TMPDIR/bin/$1"
	chmod +x "$BATS_TEST_TMPDIR/bin/$1"
}

tool_commands() {
	"$UPMU_BUILD/bin/upmu" --help | awk '/^  [a-z]/ { print $1 }'
}

long_options() {
	"$UPMU_BUILD/bin/upmu" "$1" --help | sed -n -E 's/^ +(-., )?(--[a-z-]+).*/\2/p'
}

# build_against LIBDIR 'PKG-CONFIG-ARGUMENTS' COMPILER ARGUMENT...
build_against() {
	local flags

	flags=$(PKG_CONFIG_PATH=$1/pkgconfig xargs pkg-config --cflags --libs <<<"$2")
	xargs "${@:3}" -Wl,-rpath,"$1" <<<"$flags"
}
