#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Programs that trip profilers: recursion, jumps, signals, coroutines, plug-ins and sudden ends.
# Each runs in the first thread, in a second one, and in a forked child.
# shellcheck disable=SC2154,SC2016,SC2317

load profile

setup_file() {
	instrument gcc calls calls.c
	instrument gcc jumps-gcc jumps.c -D_FORTIFY_SOURCE=2
	instrument clang jumps-clang jumps.c
	instrument g++ throws-gcc throws.cc
	instrument clang++ throws-clang throws.cc
	instrument gcc first.so plugin.c -shared -fPIC -DINNER=first_work
	instrument gcc second.so plugin.c -shared -fPIC -DINNER=second_work
}

# everywhere FUNCTION [VARIANT]...: calls it in each place, with each variant.
everywhere() {
	local variant variants=("${@:2}")
	for SCENE_IN in first thread child; do
		export SCENE_IN
		for variant in "${variants[@]:-}"; do
			echo "in $SCENE_IN: $variant"
			"$1" "$variant"
		done
	done
}

# The scene's paths. Only a second thread's do not start at main().
scene_paths() {
	local top=main/
	[ "$SCENE_IN" != thread ] || top=
	paths | tr ' ' '\n' | sed "/^main=1$/d; s|^$top||; t; s/^/outside:/" | paste -sd' '
}

@test "recursion counts once" {
	check() {
		record -- calls sleepy 11
		holds 'f("sleepy") | .calls == 11 and .total_ns >= 49e6 and .total_ns == .self_ns'
		adds_up
	}
	everywhere check
}

@test "calls after a longjmp have the right parent" {
	check() {
		record -- "jumps-$1" jumps 100
		is 'jumps/after=100 jumps/inlined/middle/jumper=100 jumps/inlined/middle=100 jumps/inlined=100 jumps=1' scene_paths
		adds_up
	}
	everywhere check gcc clang
}

@test "calls after a throw have the right parent, inlined or not" {
	check() {
		local c='throws(long)/catcher()'
		record -- "throws-$1" throws 100
		is "$c/inlined()/thrower()=100 $c/inlined()=100 $c/leaf()=100 $c/shop::after<int>(int)=100 $c=100 throws(long)=1" \
			eval 'paths | sed -E "s/void //; s,main(/|=1 ?),,g; s/ $//"'
		adds_up
	}
	everywhere check gcc clang
}

@test "calls after pthread_exit have the right parent" {
	check() {
		record -- "jumps-$1" quits 5
		is 'farewell/after=5 farewell=5 quits/after=5 quits=1 quitter/quit=5 quitter=5' \
			eval 'paths | sed -E "s,main(/|=1 ),,g"'
		adds_up
	}
	everywhere check gcc clang
}

@test "a jump that the runtime is not told of keeps the tree small, and is noted" {
	check() {
		record -- jumps-gcc hidden 1000
		is 'hidden/hidden_jumper=1000 hidden=1' scene_paths
		holds '.notes[0] | test("left by a jump")'
		upmu profile -q -e page-faults -- jumps-gcc hidden 10
		holds '[f("hidden", "hidden_jumper").counters["page-faults"].self] == [null, null]'
	}
	everywhere check
}

@test "signals that land in the hooks leave the counts exact, on either stack" {
	check() {
		for scene in signals altstack; do
			upmu profile -q "$1" -- jumps-gcc "$scene" 200 >truth
			holds "\"\(f(\"handler\").calls) \(f(\"leaf\").calls)\" == \"$(<truth)\""
			adds_up
		done
		scene_paths >paths
		grep -q on_signal_stack/after=1 paths
		run -1 grep -E '(^| )(outside:|handler|leaf)' paths
	}
	everywhere check --clock-only -epage-faults
}

@test "signals that land while the tree grows leave the counts exact" {
	check() {
		record -- jumps-gcc grows 15 >truth
		holds "f(\"branch\").calls == 65535 and ([f(\"leaf\").calls][0] // 0) == $(<truth) and
			.notes == []"
	}
	everywhere check
}

@test "a handler may jump out of a hook" {
	check() {
		upmu profile -q "$1" -- jumps-gcc escapes 200 >truth
		is "$(<truth)" calls handler
		[[ " $(scene_paths)" == *' escapes/after=1'* ]]
		adds_up
	}
	everywhere check --clock-only -epage-faults
}

@test "coroutines keep their own calls, under whoever resumed them" {
	check() {
		local c=coroutines
		record -- "jumps-$1" coroutines 100
		is "$c/after=202 $c/task/leaf=200 $c/task/yield=200 $c/task=2 $c=1" scene_paths
		adds_up
	}
	everywhere check gcc clang
}

@test "plug-ins that share an address keep their names, also once they are removed" {
	check() {
		cp "$BATS_FILE_TMPDIR"/{first,second}.so .
		record -- calls plugins 20
		holds 'f("first_work").calls == 20 and f("second_work").calls == 20 and
			f("entry (plugin.c in first.so)").calls == 20 and .notes == []'
	}
	everywhere check
}

# The tool sees the end of its own child only.
last_call_is_timed_or_noted() {
	if [ "$SCENE_IN" = child ]; then
		holds 'any(.notes[]; test("^calls were in progress in 1 process"))'
	else
		holds 'f("dies").self_ns >= 19e6'
	fi
	adds_up
}

@test "the profile survives SIGTERM, SIGKILL, SIGSEGV and _exit" {
	check() {
		ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0 run "-${1#*:}" record -- calls dies "${1%:*}"
		is 1000 calls leaf
		last_call_is_timed_or_noted
	}
	ulimit -c 0
	everywhere check 15:143 9:137 11:139 -1:7
}

@test "the profile survives exec, and goes on in the new program" {
	check() {
		record -- calls dies -2
		holds 'f("leaf").calls == 1011 and f("main").calls == 2'
		last_call_is_timed_or_noted
	}
	everywhere check
}

@test "the file's size depends on the tree alone" {
	check() {
		record -o few -- calls nested 0001000
		record -- calls nested 3000000
		is "$(stat -c %s few)" stat -c %s upmu.profile
		[ "$(stat -c %s few)" -lt 8192 ]
	}
	everywhere check
}
