#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A program behaves under the profiler as it does alone, and no call is lost or misnamed in silence.
# shellcheck disable=SC2154,SC2016,SC2046,SC2086

load profile

setup_file() {
	instrument gcc neighbours neighbours.c -Wl,-rpath,"$BATS_FILE_TMPDIR"
	instrument gcc loads loads.c -Wl,-rpath,"$BATS_FILE_TMPDIR"
	instrument gcc clones clones.c -Wl,-z,now -fno-stack-protector
	instrument gcc coroutines coroutines.c
	for name in first second; do
		instrument gcc $name.so plugin.c -shared -fPIC -DINNER=${name}_work -DCONSTRUCTOR
	done
}

# The deadline only ends a hang.
profile() {
	timeout -s KILL "${DEADLINE:-120}" upmu profile --quiet "$@"
}

# noted PATTERN: the report has that note, and no other.
noted() {
	holds ".notes | length == 1 and (.[0] | test(\"$1\"))"
}

both_plugins_are_counted() {
	holds 'f("first_work").calls == 5 and f("second_work").calls == 3 and
		([.functions[] | select(.function | startswith("entry")).calls] | sort) == [3, 5]'
}

@test "the program's descriptors and their limit stay its own" {
	for limit in -Sn -n; do
		ulimit $limit 48
		neighbours descriptors 60 >alone
		grep -q 'offset 0, child 0' alone
		for events in page-faults cpu-migrations,task-clock; do
			profile -e $events -- neighbours descriptors 60 >profiled
			cmp alone profiled
			is 61 calls leaf
			[ $limit = -n ] || holds 'all(.notes[]; test("descriptors") | not)'
		done
	done
}

@test "the file and the threads take little address space" {
	neighbours spacious 100 >unprofiled
	profile -e page-faults -- neighbours spacious 100 >profiled
	read -r _ alone <unprofiled
	read -r before after <profiled
	is 100 calls leaf
	# The stacks take 25 MiB. A sanitizer reserves terabytes as it starts.
	[ $((after - before)) -lt 80 ]
	[ -n "$(sanitizers)" ] || [ $((after - alone)) -lt 80 ]
}

@test "a program that caps its own address space runs on, and the loss is noted" {
	profile --clock-only -- neighbours cramped 16
	holds 'any(.notes[]; test("no address space left")) and f("branch").calls +
		f("twig").calls + (.notes[] | capture("^(?<n>[0-9]+) calls found no room").n | tonumber) == 131071 + 65535'
}

@test "no hook waits for the loader, in a parent or a child" {
	for option in --clock-only -epage-faults; do
		profile $option -- neighbours locked
		is 3 calls first_work
	done
}

@test "no hook is a cancellation point" {
	cp "$BATS_FILE_TMPDIR/first.so" .
	LD_LIBRARY_PATH=. profile -e cpu-migrations -- neighbours cancels
	is 1 calls first_work
}

@test "no hook enters the program's allocator, from inside it or from a handler" {
	instrument gcc libearly.so early.c -shared -fPIC -DLIBRARY
	instrument gcc allocator allocator.c -Wl,--no-as-needed "$BATS_FILE_TMPDIR/libearly.so"
	allocator allocates 6 >alone
	grep -q 'child 0' alone
	for option in --clock-only -epage-faults,cpu-migrations; do
		profile $option -- allocator allocates 6 >profiled
		cmp alone profiled
		is 3 calls handler
	done
	holds 'f("handler").counters["page-faults"].self >= 0'
}

@test "resolvers, preinit functions and constructors are recorded, and so is the rest" {
	local static='-static'
	[ -z "$(sanitizers)" ] || static=$(sanitizers)
	static+=" $BUILD/lib/libupmu-profile.a $BUILD/lib/libupmu.a -lpfm -lm
		$(pkg-config --static --libs libnl-genl-3.0)"
	for flags in '' '-no-pie -fno-pie' -Wl,-z,now "$static"; do
		instrument gcc early early.c $flags 2>warnings
		profile --clock-only -- early
		is 'constructor/chosen=1 constructor/cloned=1 constructor=1 main/chosen=7 main/cloned=7 main=1 preinit/leaf=1 preinit=1 resolver/leaf=3 resolver=1' paths
		holds '.notes == []'
		adds_up
	done
}

@test "a library's resolver is recorded, whether it runs before the runtime is relocated or in dlopen" {
	instrument gcc libresolves.so early.c -shared -fPIC -DLIBRARY -Wl,-z,now
	instrument gcc resolving calls.c -Wl,--no-as-needed "$BATS_FILE_TMPDIR/libresolves.so"
	profile -e page-faults -- resolving nested 1
	holds 'f("resolver") | .calls == 1 and .counters["page-faults"].self == null'
	holds 'f("constructor").counters["page-faults"].self >= 0 or '"$(sanitizers | wc -l) > 0"
	instrument gcc resolves.so plugin.c "$SOURCES/early.c" -shared -fPIC -DLIBRARY -Wl,-z,now
	profile --clock-only -- loads now resolves.so
	holds 'f("resolver").calls == 1 and f("chosen").calls == 1 and .notes == []'
}

@test "too many calls before the C library has started are noted" {
	instrument gcc early early.c -DRESOLVER_CALLS=5000
	profile --clock-only -- early
	is 8 calls chosen
	noted 'before the C library'
}

@test "plug-ins keep their calls and names, however they are opened" {
	for way in now lazy global deep deep-lazy memfd removed deep-removed; do
		echo "$way"
		cp "$BATS_FILE_TMPDIR"/{first,second}.so .
		profile --clock-only -- loads $way ./first.so ./second.so
		both_plugins_are_counted
		holds '.notes == [] and
			([.functions[] | select(.function | startswith("constructor")).calls] | add) == 2'
	done
}

@test "a bare name and \$ORIGIN are looked up for the program, not for the runtime" {
	for way in now deep; do
		profile --clock-only -- loads $way first.so '$ORIGIN/second.so'
		both_plugins_are_counted
		holds '.notes == []'
	done
}

@test "a deeply bound plug-in may load and unload others at one address" {
	instrument gcc nested.so nested-plugin.c -shared -fPIC -Wl,-rpath,"$BATS_FILE_TMPDIR"
	profile --clock-only -- loads deep nested.so
	holds 'f("first_work").calls == 5 and f("second_work").calls == 5 and .notes == []'
}

@test "a plug-in may take an address before the dlclose that freed it has returned" {
	instrument gcc liblate.so late-close.c -shared -fPIC -Wl,-rpath,"$BATS_FILE_TMPDIR"
	instrument gcc loads-late loads.c "$BATS_FILE_TMPDIR/liblate.so" -Wl,-rpath,"$BATS_FILE_TMPDIR"
	profile --clock-only -- loads-late now first.so
	holds 'f("first_work").calls == 6 and f("second_work").calls == 1 and .notes == []'
}

@test "a plug-in in another namespace is recorded from its first call, and the rest is noted" {
	cp "$BATS_FILE_TMPDIR"/{first,second}.so .
	for way in apart apart-lazy; do
		profile --clock-only -- loads $way ./first.so ./second.so
		both_plugins_are_counted
		noted dlmopen
	done
	profile --clock-only -- loads apart first.so
	noted dlmopen
}

@test "a program that is removed before its first call keeps its names" {
	cp "$BATS_FILE_TMPDIR/coroutines" gone
	exec 7<gone
	rm gone
	profile --clock-only -- /proc/self/fd/7 deep 1
	holds 'f("descend").calls == 2 and .notes == []'
}

@test "a C++ plug-in of a C program may catch while the loader is busy" {
	instrument g++ catching.so catching-plugin.cc -shared -fPIC
	profile --clock-only -- loads lazy catching.so
	is 6 calls 'throw_and_catch()'
}

@test "children of clone are counted exactly, whatever they share" {
	for scene in shared waited copied; do
		profile --clock-only -- clones $scene 30000
		holds 'f("in_child").calls == 90000 and f("in_parent").calls == 30001 and
			f("leaf").calls == 120001'
		[ $scene = copied ] || noted 'while a clone'
	done
	profile -e page-faults -- clones shared 100
	holds 'f("in_child") | .calls == 300 and .counters["page-faults"].self == null'
	profile --clock-only -- clones many 1100
	is 1100 calls in_child
	holds 'all(.notes[]; test("missing") | not)'
}

@test "children that the runtime cannot follow do no harm, and are noted" {
	profile --clock-only -- clones foreign 30000
	holds 'f("in_parent").calls == 30001 and any(.notes[]; test("calls may be missing"))'
	profile --clock-only -- clones unseen 1000
	holds 'f("in_child").calls == 1000 and any(.notes[]; test("calls may be missing"))'
	holds '[.threads[] | select(any(.functions[]; .function == "main")) | f("in_child")] == []' --threads
}

@test "a program that is started without the runtime is noted" {
	profile --clock-only -- sh -c 'coroutines deep 1; env -i "$(command -v coroutines)" deep 1'
	is 2 calls descend
	noted 'without UPMU_PROFILE'
	instrument gcc starts starts.c
	for function in execl execle execlp system popen; do
		is 'ONE TWO' profile --clock-only -- starts $function keep
		holds '.notes == []'
		is 'ONE TWO' profile --clock-only -- starts $function clear
		noted 'without UPMU_PROFILE'
	done
}

@test "a static program is noted if it has hooks and no runtime" {
	instrument gcc static coroutines.c -static
	instrument gcc plain coroutines.c -static -fno-instrument-functions
	run -0 profile --clock-only -- static deep 1
	[[ $output == *'program is static'* ]]
	for start in static 'env static'; do
		profile --clock-only -- sh -c "coroutines deep 1; $start deep 1"
		noted 'static program'
	done
	profile --clock-only -- sh -c 'coroutines deep 1; plain deep 1'
	holds '.notes == []'
}

@test "a program that cannot see the profile is noted" {
	profile --clock-only -- sh -c 'coroutines deep 1; mv upmu.profile away; coroutines deep 1'
	is 2 calls descend
	noted 'could not open the profile'
}

@test "a coroutine takes all of its calls along, however deep and to whichever thread" {
	for depth in 3 15 40 3000; do
		profile --clock-only -- coroutines deep $depth
		holds "f(\"descend\").calls == $depth + 1 and .notes == []"
		holds '[.tree[] | select(.depth == 5 and .function == "leaf").calls] == [1]' --tree
		adds_up
	done
	profile --clock-only -- coroutines moves 40
	holds '[.tree[] | select(.function == "leaf").depth] == [2] and .notes == []' --tree
}

@test "min and max are of a coroutine's whole calls" {
	profile --clock-only -- coroutines slices 10
	holds '.notes == [] and (f("sliced") | .calls == 2 and .min_ns >= 19e6 and .max_ns >= 57e6 and
		(.min_ns + .max_ns - .total_ns | fabs) < 10)'
	profile --clock-only -- coroutines relays 2
	is 1 calls leaf
	noted 'not in their min and max'
}

@test "coroutines that never resume take bounded memory, and what that costs is noted" {
	profile --clock-only -- coroutines abandons 1000
	holds 'f("outer").calls == 1001 and .notes == []'
	profile --clock-only -- coroutines abandons 33000
	is 33001 calls outer
	noted 'too many deep coroutines'
}
