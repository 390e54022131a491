#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the made-up programs expand these
# tests/run, tests/demo and tests/setup, in a small project of made-up suites and with a made-up apt.
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p tests/{packages,unit,guest,lab} build/tests/unit
	cp "$TOP"/tests/{run,demo,setup,tap.awk} tests/
	printf 'have\nvirtual # provided\n' >tests/packages/build
	touch tests/packages/{test,lab}
	printf 'all unit-programs build/obj/settings:\n\t@:\n' >Makefile
	printf 'installed have virtual (= 1), other\nconfig-files gone \n' >status
	fake dpkg-query 'cat status'
	fake apt-cache 'printf "Package: %s\n" gone new'
	fake apt-get 'echo "$*" >>calls; for name; do echo "installed $name" >>status; done'
	fake sudo '[ "$1" != -n ] || shift; exec "$@"'
	PATH=$PWD/bin:$PATH
	unset B UPMU_NO_INSTALL
}

# suite NAME BODY
suite() {
	touch "tests/unit/$1.c"
	fake "$1" "$2"
	mv "bin/$1" build/tests/unit/
}

@test "passes, failures and skips are counted apart" {
	suite one 'printf "1..3\nok 1 a\nok 2 b # skip why\nnot ok 3 # SKIP c\n1..1\nok 1 d\n"'
	run -0 tests/run unit
	[[ ${lines[-1]} == '2 passed, 0 failed, 2 skipped' && $output == *'b # skip why'* ]]
	suite two 'printf "not ok 1 a # skip is in its name\nok 2\n1..2\n"'
	run -1 tests/run unit
	[[ ${lines[-1]} == '3 passed, 1 failed, 2 skipped' ]]
}

@test "a suite that crashes, hangs, stops short or says nothing has failed" {
	suite crashes 'printf "1..1\nok 1\n"; kill -SEGV $$'
	suite hangs 'printf "1..1\nok 1\n"; exec sleep 600'
	suite short 'printf "1..2\nok 1\n"'
	suite silent true
	UPMU_TEST_TIMEOUT=8 run -1 tests/run unit
	[[ ${lines[-1]} == '3 passed, 4 failed, 0 skipped' && $output == *'unit/hangs: timed out'* ]]
}

@test "a failed build is a failure" {
	suite one 'printf "1..1\nok 1\n"'
	printf 'all:\n\tfalse\nbuild/obj/settings:\n' >Makefile
	run -1 tests/run unit
	[[ ${lines[-1]} == '0 passed, 1 failed, 1 skipped' ]]
}

@test "where nothing can be installed, the host tests run and the guests count as skipped" {
	suite one 'printf "1..1\nok 1\n"'
	echo new >tests/packages/lab
	UPMU_NO_INSTALL=1 run -0 tests/run unit guest/intel/
	[[ ${lines[-1]} == '1 passed, 0 failed, 1 skipped' && $output == *'missing: new'* && ! -e calls ]]
	UPMU_NO_INSTALL=1 run -1 tests/run guest/intel/
}

@test "the demo runs what it can, and lists what it skipped" {
	fake demo 'echo the example ran'
	mkdir build/examples && mv bin/demo build/examples/
	echo new >tests/packages/lab
	UPMU_NO_INSTALL=1 run -0 tests/demo
	[[ $output == *'the example ran'*'missing: new'* && ! -e calls ]]
	[[ ${lines[-1]} == 'Skipped, '*': the module in an emulated machine.' ]]

	printf 'build/obj/settings:\n\tfalse\n' >Makefile
	UPMU_NO_INSTALL=1 run -1 tests/demo
	[[ ${lines[-2]} == 'Skipped, '*': the example on this machine.' ]]
}

@test "a misspelt suite is refused" {
	run -2 tests/run gust
}

@test "setup installs only what is missing, and says so" {
	run -0 tests/setup build
	[[ -z $output && ! -e calls ]]
	printf 'gone\nnew\n' >tests/packages/lab
	run -0 tests/setup build lab
	[[ $output == 'setup: installing gone new' && $(tail -n 1 calls) == *'recommends gone new' ]]
}

@test "setup installs the rest when apt does not know a package" {
	printf 'new\nunknown\n' >tests/packages/lab
	run -1 tests/setup lab
	[[ ${lines[-1]} == 'setup: apt could not install: unknown' ]]
}

@test "setup lists the packages on a system without apt" {
	mkdir other
	for program in dirname sed sort; do
		ln -s "$(command -v "$program")" other/
	done
	run -1 env PATH="$PWD/other" tests/setup build
	[[ $output == *'no apt'*': have virtual' ]]
}
