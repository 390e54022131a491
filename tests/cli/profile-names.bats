#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# upmu profile: a function gets its own name or an address with a note, whatever befalls its file.
# shellcheck disable=SC2154,SC2016,SC2046

load profile

setup_file() {
	gcc -o "$BATS_FILE_TMPDIR/replace" "$SOURCES/replace.c" -ldl
	instrument gcc calls calls.c
}

# twins FLAG...: the programs "red" and "tan", alike in size and time, which each call a static
# function of their own name. With -shared, they are plug-ins.
twins() {
	for name in red tan; do
		echo "static void $name(void) {} void entry(void) { $name(); }
			int main(void) { $name(); }" >$name.c
		gcc -g -fPIC -finstrument-functions "$@" -o $name $name.c
	done
	touch -r red tan
}

# Each function but main and entry, as NAME=CALLS:LINE. Addresses are "?". They need their note,
# and so do missing lines.
named() {
	holds 'any(.functions[]; .function | test("0x")) == any(.notes[]; test("show as addresses")) and
		any(.functions[]; (.function | test("0x") | not) and .line == null) ==
		any(.notes[]; test("no source lines"))' &&
		jq -r '[.functions[] | select(.function | test("^(main|entry)") | not) |
			"\(.function | sub(".*0x.*"; "?"))=\(.calls):\(.line)"] | unique | join(" ")' report.json
}

@test "a program that is overwritten, cut short or removed after its run keeps its names" {
	for id in sha1 none; do
		twins -Wl,--build-id=$id
		for ending in 'cp tan it' ': >it' 'rm it'; do
			record -- sh -c "cp -p red it; ./it; cp -p tan it; ./it; ./it; cp -p red it; $ending"
			is 'red=1:1 tan=2:1' named
		done
	done
}

@test "so does a plug-in that is rebuilt between two loads" {
	for id in sha1 none; do
		twins -shared -Wl,--build-id=$id
		record -- replace 'cp -p red it' 'open ./it' call close 'cp -p tan it' 'open ./it' call \
			call close ': >it'
		is 'red=1:1 tan=2:1' named
	done
}

@test "a file too large to copy keeps its names, and its lines only if it is unchanged" {
	twins
	truncate -s 300M red tan
	record -- sh -c './red; ./tan; cp /bin/sh red'
	is 'red=1:null tan=1:1' named
	record -- sh -c './tan; : >tan'
	is 'tan=1:null' named
}

@test "names from a separate debugging file outlast it" {
	twins
	for name in red tan; do
		objcopy --only-keep-debug $name $name.debug
		objcopy --strip-all --add-gnu-debuglink=$name.debug $name
	done
	touch -d @1 ./*.debug
	record -- sh -c './red; ./tan; cp tan.debug red.debug'
	is 'red=1:null tan=1:1' named
	record -- sh -c './tan; : >tan.debug'
	is 'tan=1:null' named
}

@test "a plug-in that is replaced before its first call never gets the newcomer's names" {
	for id in sha1 none; do
		twins -shared -Wl,--build-id=$id
		record -- replace 'cp red it; cp tan new' "open $PWD/it" 'mv new it' call
		# Whether the old file can still be reached depends on privileges.
		[[ $(named) =~ ^(red=1:1|\?=1:null)$ ]]
	done
}

@test "a removed file is found through the process that holds it" {
	twins
	record -- bash -c 'exec 7<red; rm red; exec /proc/self/fd/7'
	is 'red=1:1' named
	twins -shared
	record -- replace 'hold tan' 'rm tan' call
	is 'tan=1:1' named
}

@test "a running program keeps its names when it is rebuilt, and a dead one gets no false ones" {
	mkfifo in out
	cp "$BATS_FILE_TMPDIR/calls" .
	upmu profile --clock-only --quiet -- ./calls serves 70 <in >out 3>&- &
	tool=$!
	exec 5>in
	read -r server <out
	twins
	mv red calls
	is 70 calls leaf
	kill -KILL "$tool" "$server"
	wait "$tool" || true
	flock upmu.profile true
	holds 'all(.functions[]; .function | test("^calls\\+0x")) and any(.notes[]; test("addresses"))'
}

@test "more binaries than the soft limit on descriptors all keep their names" {
	twins
	ulimit -Sn 40
	record -- sh -c 'for i in $(seq 50); do cp red $i; ./$i; rm $i; done'
	holds '[.functions[] | select(.function | startswith("red"))] | length == 50'
}

@test "a command that empties the profile gets a message" {
	# A stop wakes the tool's second thread, which then looks at the file.
	run -1 record -- sh -c 'until [ -e upmu.profile ]; do sleep 0.01; done; : >upmu.profile
		kill -STOP $PPID; sleep 0.1; kill -CONT $PPID; sleep 0.1'
	[[ $output == *'not a upmu profile'* ]]
}

@test "functions with several versions, and the targets of ifuncs, have names and can be chosen" {
	local versions='[.functions[] | "\(.function | sub("[.].*"; ""))=\(.calls)"] | sort | join(" ")'
	for build in gcc 'gcc -no-pie -fno-pie' 'gcc -fPIC -rdynamic -Wl,-z,ibtplt' clang; do
		$build -O1 -g -finstrument-functions "$SOURCES/versions.c" 2>warnings
		record -- ./a.out
		holds "($versions) == \"exported=2 hidden=1 main=1 target=1\" and .notes == [] and
			all(.functions[]; .source | endswith(\"versions.c\"))"
		record --only hidden --only exported -- ./a.out
		holds "($versions) == \"exported=2 hidden=1\""
		record --only versions.c --skip exported -- ./a.out
		holds "($versions) == \"hidden=1 main=1 target=1\""
		is 'exported hidden main target' eval 'upmu profile --list ./a.out | cut -f1 | sort | xargs'
	done
}
