#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# upmu profile: what is recorded, what is chosen, and the limits.
# shellcheck disable=SC2154,SC2016,SC2046

load profile

setup_file() {
	instrument gcc calls calls.c
	instrument g++ throws-gcc throws.cc
}

# Starts a server that ends when descriptor 5 is closed, and sets $server and $tool.
serve() {
	mkfifo in out
	upmu profile --clock-only --quiet -- calls serves 1000 <in >out 3>&- &
	tool=$!
	exec 5>in
	read -r server <out
	until [ -e upmu.profile ]; do sleep 0.05; done
}

@test "call counts are exact, and the top of the report goes to standard error" {
	run -0 --separate-stderr upmu profile -- calls nested 123456
	[ -z "$output" ]
	[[ $stderr =~ 123457\ .*leaf ]]
	is 'main/nested/leaf=1 main/nested/repeat/leaf=123456 main/nested/repeat=1 main/nested=1 main=1' paths
	adds_up
}

@test "the hooks' own time is taken off" {
	record -- calls nested 3000000
	# Nearly all of this run is hooks. The margin allows for a calibration that was disturbed.
	holds '.call_cost_ns > 0 and
		.total_ns < ([.elapsed_ns - 1000000 * .call_cost_ns, .elapsed_ns / 2] | max)'
}

@test "a call that was seen before makes no system call" {
	record -- calls sealed 3000000
	is 3000001 calls leaf
}

@test "the example tells its three sorts apart" {
	record -- "$BUILD/examples/sorts"
	holds 'f("smallest").calls == 14999 and f("bubble_sort").calls == 1 and
		f("quicksort").calls == 2 * f("partition").calls + 1'
}

@test "each thread has its own tree" {
	record -- calls threads 10000
	is 100000 calls leaf
	holds '[.threads[] | f("leaf").calls] | sort == [10000, 20000, 30000, 40000]' --threads
	is 4 eval 'upmu report --threads | grep -c " worker$"'
	holds '[.threads[] | f("worker").calls] == [1]' --thread "$(jq '.threads[2].tid' report.json)"
}

@test "threads past the limit share trees, and lose no calls" {
	record -o few -- calls churn 300
	record -- calls churn 900
	is 1800 calls leaf
	is "$(stat -c %s few)" stat -c %s upmu.profile
	holds '.notes[0] | test("645 threads")'
}

@test "a forked child counts its own calls, under the calls that it was forked in" {
	record -- calls forks 50000
	is 'main/forks/in_child/repeat/leaf=100000 main/forks/in_child/repeat=2 main/forks/in_child=2 main/forks/repeat/leaf=100000 main/forks/repeat=2 main/forks=1 main=1' paths
	holds '[.threads[].pid] | unique | length == 3' --threads
}

@test "the end of a call that a child was forked in is no minimum, or is noted" {
	record -- calls spawns 0
	holds '.notes == [] and (f("spawn") | .calls == 2 and .min_ns > 10e6)'
	record -- calls spawns 1
	holds 'f("spawn").calls == 3 and any(.notes[]; test("after the fork"))'
}

@test "programs that a script starts are recorded" {
	record -- sh -c 'cd / && calls nested 10 && calls nested 20'
	is 32 calls leaf
}

@test "names outlast the binary, be it PIE or not, with a build ID or not" {
	instrument gcc fixed calls.c -no-pie -fno-pie -Wl,--build-id=none
	record -- fixed nested 5
	rm "$BATS_FILE_TMPDIR/fixed"
	holds 'f("leaf") | .calls == 6 and (.source | endswith("scene.h")) and .line > 0'
}

@test "a stripped program shows addresses, and says why" {
	strip -o stripped "$BATS_FILE_TMPDIR/calls"
	record -- ./stripped nested 5
	holds 'all(.functions[]; .function | test("^stripped\\+0x")) and (.notes[0] | test("stripped"))'
}

@test "a running server can be inspected, and gets the signals that the tool gets" {
	serve
	holds 'f("leaf").calls == 1000 and (.notes[0] | test("still running"))'
	run -1 record -- calls nested 1
	[[ $output == *'still being recorded'* ]]
	kill -TERM "$tool"
	wait "$tool" || status=$?
	[ "$status" = 143 ]
	holds 'f("leaf").calls == 1000 and (.notes[0] | test("signal 15"))'
}

@test "the profile survives when the tool is killed too" {
	serve
	kill -KILL "$tool" "$server"
	wait "$tool" || true
	holds 'f("leaf").calls == 1000'
}

@test "a daemon goes on recording after the command has ended" {
	mkfifo in out
	exec 5<>in 6<>out
	cp "$BATS_FILE_TMPDIR/calls" .
	record -- sh -c './calls serves 1000 <in >out & read -r pid <out' 3>&- 5>&- 6>&-
	is 1000 calls leaf
	echo >&5
	flock upmu.profile true
	rm calls
	holds 'f("leaf").calls == 2000 and f("in_child").calls == 1'
	adds_up
}

@test "a depth of 100,000 works in every form" {
	record -- calls recurse 100000
	holds 'f("recurse").calls == 100000 and .notes == []'
	adds_up
	for form in --tree --folded --callgrind --html; do
		upmu report $form >out
		[ "$(stat -c %s out)" -lt 30000000 ]
	done
}

@test "past the limits, the report says what was folded" {
	ulimit -s 262144
	record -- calls recurse 500100
	holds 'f("recurse").calls == 499999 and (.notes[0] | startswith("101 calls below a depth"))'
	record --max-size 1 -- calls recurse 30000
	holds '(.notes[1] | capture("^(?<n>[0-9]+) calls found no room").n | tonumber) +
		f("recurse").calls == 30000 and (.notes[0] | test("--max-size"))'
}

@test "100,000 distinct functions work" {
	"$SOURCES/many-functions" 100000 >many.s
	gcc -o many many.s
	record -- ./many
	upmu report --csv >all.csv
	is 100000 awk -F, '$1 ~ /^f[0-9]+$/ && $5 == 1 { n++ } END { print n }' all.csv
	upmu report --csv --tree upmu.profile upmu.profile >both.csv
	is 100000 awk -F, '$1 ~ /^f[0-9]+$/ && $5 == 1 { n++ } END { print n }' both.csv
}

@test "--only and --skip choose by name or source file" {
	record --skip repeat --skip 'nes*' -- calls nested 10
	is 'main/leaf=11 main=1' paths
	holds '.notes[0] | test("--skip")'
	record --only scene.h --only main -- calls nested 10
	is 'main/leaf=11 main=1' paths
	record --only 'profile/*.c' --skip main -- calls nested 10
	is 'nested/repeat=1 nested=1' paths
	record --only 'shop::after<*>' --only thrower -- throws-gcc throws 3
	is 'thrower()=3 void shop::after<int>(int)=3' paths
	run -0 record --only nothing -- calls nested 10
	[[ $output == *--list* ]]
}

@test "--list shows what can be chosen" {
	run -0 upmu profile --list calls
	[[ $output =~ repeat.*calls.c:[0-9]+ && $output != *_start* ]]
	is '[1,"leaf"]' eval 'upmu profile --list --json --only "sce*.h" calls |
		jq -c "[.version, .functions[].function]"'
	for flags in -fno-plt '-no-pie -fno-pie' -O0 -static; do
		# shellcheck disable=SC2086
		gcc -O2 -finstrument-functions $flags "$BATS_TEST_DIRNAME/../../user/examples/sorts.c"
		is 'bubble_sort fill is_sorted main partition quicksort selection_sort smallest' \
			eval 'upmu profile --list ./a.out | cut -f1 | LC_ALL=C sort | xargs'
	done
	run -1 upmu profile --list sh
	[[ $output == *-finstrument-functions* ]]
}

@test "zones nest like calls, can be skipped, and compile to nothing" {
	instrument gcc zones zones.c -L"$BUILD/lib" -lupmu-profile -Wl,-rpath,"$BUILD/lib" $(sanitizers)
	record -- zones zones 10
	is 'main/zones/leaf=1 main/zones/whole loop/body/leaf=5 main/zones/whole loop/body=10 main/zones/whole loop=1 main/zones=1 main=1' paths
	record --skip 'whole*' --skip leaf -- zones zones 10
	is 'main/zones/body=10 main/zones=1 main=1' paths
	rm upmu.profile
	zones zones 10
	[ ! -e upmu.profile ]
	instrument g++ no-zones zones.c -DUPMU_NO_PROFILE -Wall -Werror
	run -1 grep upmu_ <(nm "$BATS_FILE_TMPDIR/no-zones")
}

@test "a static program links the runtime, and its jumps are followed" {
	local static=-static
	[ -z "$(sanitizers)" ] || static=$(sanitizers)
	instrument gcc static jumps.c "$static" "$BUILD/lib/libupmu-profile.a" "$BUILD/lib/libupmu.a" \
		-Wl,--wrap=longjmp,--wrap=_longjmp,--wrap=siglongjmp,--wrap=__longjmp_chk,--wrap=swapcontext \
		$(pkg-config --static --libs libnl-genl-3.0) -lpfm -lm 2>warnings
	record -- static jumps 10
	[[ $(paths) == 'main/jumps/after=10 '* ]]
	holds 'all(.notes[]; test("static") | not)'
}

@test "a program with no instrumentation gets a hint, and keeps its status" {
	run -3 upmu profile -- sh -c 'exit 3'
	[[ $output == *-finstrument-functions* && $output != *'% time'* ]]
	run -1 upmu report
	[[ $output == *-finstrument-functions* ]]
}

@test "a command that cannot run leaves the old profile alone" {
	record -- calls nested 1
	run -127 upmu profile -- ./missing
	run -2 upmu profile -e no-such-event -- calls nested 5
	run -1 upmu profile -o missing/file -- touch ran
	run -1 upmu profile -o . -- touch ran
	run -1 upmu profile -o "$BATS_FILE_TMPDIR/calls" -- touch ran
	run -2 upmu profile -e page-faults -e task-clock -- touch ran
	run -2 upmu profile --list calls --only leaf
	is upmu.profile ls
	is 2 calls leaf
}

@test "a profile keeps the mode of the one before it, and a link to it" {
	ln -s target link
	record -o link -- calls nested 1
	chmod 600 target
	record -o link -- calls nested 2
	[ -L link ]
	is 600 stat -c %a target
	is 3 calls leaf target
	record -o /dev/fd/7 -- calls nested 3 7>>target
	is 4 calls leaf target
	run -1 sh -c 'exec 7>gone; rm gone; upmu profile -o /dev/fd/7 -- true'
	[[ $output == *'is not a regular file'* ]]
}

@test "a cap on the address space leaves room for a profile, whoever sets it" {
	if [ -z "$(sanitizers)" ]; then
		record -- sh -c 'ulimit -v 200000; calls nested 10'
		is 11 calls leaf
	fi
	[ -n "$(sanitizers)" ] || ulimit -v 200000
	record -- calls nested 10
	holds 'f("leaf").calls == 11 and .notes == []'
}

@test "a full file's note names the limit that would help" {
	(ulimit -f 2048 && record --max-size 3000 -- calls recurse 30000)
	holds '.notes[0] | test("ulimit -f") and (test("max-size") | not)'
	if [ -z "$(sanitizers)" ]; then
		(ulimit -v 200000 && record -- calls bushy 18)
		holds '.notes | any(test("eighth of .ulimit -v")) and all(test("max-size") | not)'
	fi
	run -1 bash -c 'ulimit -f 1; upmu profile -- true "$(seq 300)" 2>&1 | cat; exit "${PIPESTATUS[0]}"'
	[[ $output == *"no room"*"'ulimit -f'"* ]]
}

@test "the command gets its descriptors, limits, signals and environment as they were" {
	cat >show <<-'END'
		ls /proc/self/fd
		grep -v 'core file' /proc/self/limits # AddressSanitizer lowers that one
		grep -E '^(Sig(Blk|Ign)|Cpus_allowed|Umask)' /proc/self/status
		env | grep -vE '^(_|UPMU_PROFILE|LD_PRELOAD|ASAN_OPTIONS)=' | sort
	END
	start() {
		(ulimit -Sn 50 && DEBUGINFOD_URLS=' ' exec env --ignore-signal=CHLD,PIPE \
			--block-signal=USR1 "$@" bash -c 'calls nested 1; . ./show' 8</dev/null)
	}
	start >alone
	start upmu profile -q -e page-faults --skip main -- >profiled
	diff alone profiled
	grep -q '^SigIgn' profiled
	is 2 calls leaf
}

@test "a program that may not write the profile says so" {
	[ "$EUID" != 0 ] || powerless='setpriv --bounding-set=-dac_override --inh-caps=-dac_override'
	# The tool renames the file meanwhile.
	run record -- sh -c "until chmod a-w upmu.profile*; do :; done; ${powerless-} calls nested 1"
	[[ $output == *'calls is not recorded, since user'* ]]
}

@test "software events are counted by function" {
	upmu profile -q -e page-faults -- calls recurse 20000
	holds 'f("recurse") | .counters["page-faults"] | .self > 0 and .self == .total'
	# With no room above the limit, it takes privileges or an ample limit.
	ulimit -Sn hard
	upmu profile -q -e page-faults -- calls recurse 20000
	holds '(f("recurse").counters["page-faults"].self > 0) != any(.notes[]; test("ulimit -Hn"))'
}

@test "the tool finds its runtime in any prefix" {
	mkdir -p 'a b/bin' 'a b/lib'
	cp "$BUILD/bin/upmu" 'a b/bin'
	run -1 'a b/bin/upmu' profile -- calls nested 1
	[[ $output == *libupmu-profile.so.1* ]]
	cp "$BUILD"/lib/libupmu{,-profile}.so.1 'a b/lib'
	'a b/bin/upmu' profile -- calls nested 1
	is 2 calls leaf
}
