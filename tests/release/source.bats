#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# From the source as users get it to programs that run, with the source gone.
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	prefix=$PWD/prefix
	release=upmu-$(<"$TOP/VERSION")
}

# installed_upmu_works LIBDIR
installed_upmu_works() {
	[[ $("$prefix/bin/upmu" --version) == "upmu ${release#upmu-}" ]]
	[[ $("$prefix/bin/upmu" list page-faults) == *page-faults* ]]

	build_against "$1" upmu cc -O2 "$TOP/tests/release/example.c" -o example
	[[ $(./example) == *': 1000 turns of the loop '* ]]
	[[ $(ldd example) == *"$1/libupmu.so.1"* ]]
	build_against "$1" upmu c++ -O2 "$TOP/tests/release/sleeps.cc" -o sleeps
	[[ $(./sleeps) == 'task-clock flags 0 slept 1' ]]

	build_against "$1" upmu cc -g -finstrument-functions "$TOP/tests/release/example.c" -o traced
	"$prefix/bin/upmu" profile -o profile -- ./traced
	[[ $("$prefix/bin/upmu" report profile) == *count_loop* ]]
}

@test "a tarball installs into a fresh prefix, with the libraries in a folder of their own" {
	make_here dist
	tar -x -f "$UPMU_BUILD/$release.tar.gz"
	[[ ! -e $release/build && ! -e $release/.git ]]
	make -s -j2 -C "$release" install PREFIX="$prefix" LIBDIR="$prefix/lib64/more" LDCONFIG=true

	make -s -C "$release" dist
	cmp "$release/build/$release.tar.gz" "$UPMU_BUILD/$release.tar.gz"
	rm -r "$release"
	installed_upmu_works "$prefix/lib64/more"
}

@test "a clone installs into a fresh prefix whose name has a space" {
	[[ -e $TOP/.git ]] || skip "this is no git checkout"
	prefix="$PWD/my prefix"
	git clone -q "file://$TOP" clone
	make -s -j2 -C clone install PREFIX="$prefix" CFLAGS=-O0 LDCONFIG=true
	[[ -z $(git -C clone status --porcelain) ]]
	rm -rf clone
	installed_upmu_works "$prefix/lib"
}
