#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: tests/perf/profile.sh [leaf|sixteen|tree-in-order|tree-at-random|size|lua]...
#
# What 'upmu profile --clock-only' adds to a call, beside 'uftrace record': the median of 11
# alternating rounds. Targets: a hot leaf 4 times cheaper, and within 1.5 times two bare clock reads;
# 16 callees in random order 2.5 times cheaper; no growth from 10^6 to 10^8 calls; and in Lua,
# uftrace's call counts.

# shellcheck source=tests/lab/lib/lab.sh
. "$(dirname "$0")/../lab/lib/lab.sh"

export LC_ALL=C
PATH=${UPMU_BUILD:-$TOP/build}/bin:$PATH
ROUNDS=${R:-11}
CALLS=2222200 # twenty times round the tree

# shellcheck disable=SC2317 # some functions are called by name
{
	with_none() { "./$1" "${@:2}"; }
	with_upmu() { upmu profile --clock-only --quiet -- "./$1-hooked" "${@:2}"; }
	with_uftrace() { uftrace record --no-libcall --no-event "./$1-hooked" "${@:2}"; }

	# Recipe: lua FOLDER. Its work is made to depend neither on addresses nor on the time.
	lua() {
		local build=(cc -O2 -DLUA_USE_POSIX '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0'
			-DSTRCACHE_N=1 -DSTRCACHE_M=2)
		apt_use bookworm source
		apt-get "${APT[@]}" -q source --download-only lua5.4
		tar -xf lua5.4_*.orig.tar.* --strip-components=1
		rm src/luac.c
		"${build[@]}" src/*.c -lm -o "$1/lua"
		"${build[@]}" -finstrument-functions src/*.c -lm -o "$1/lua-hooked"
	}

	wall_ns() {
		local start=${EPOCHREALTIME/./}
		"$@"
		echo $((1000 * (${EPOCHREALTIME/./} - start)))
	}
}

median() {
	sort -g "$1.times" | sed -n "$((ROUNDS / 2 + 1))p"
}

# A run that recorded nothing would be the cheapest of all.
expect_calls() {
	upmu report --csv 2>/dev/null | awk -F, -v least="$1" '{ calls += $5 } END { exit calls < least }' ||
		die "the profile has fewer than $1 calls"
}

# rounds TIMER PROGRAM [ARG]...: TIMER prints a time for the command that it is given.
rounds() {
	local round tool
	rm -f ./*.times
	for ((round = 0; round < ROUNDS; round++)); do
		for tool in none upmu uftrace; do
			rm -rf uftrace.data
			[[ $tool != upmu ]] || rm -f upmu.profile
			$1 "with_$tool" "${@:2}" >>$tool.times
		done
		./calls clock 1000000 >>clock.times
		expect_calls 1000000
	done
	for tool in none upmu uftrace clock; do
		[[ $(grep -cxE '[0-9.]+' $tool.times) == "$ROUNDS" ]] || die "$tool gave no time in some round"
	done
}

# verdict TEXT CONDITION: the condition is awk's.
verdict() {
	if awk "BEGIN { exit !($2) }"; then
		echo "    $1"
	else
		echo "    $1: MISSED"
		status=1
	fi
}

# row NAME DIVISOR: prints the last rounds, and sets $ours and $ratio.
row() {
	local theirs bare
	read -r bare ours theirs ratio < <(echo "$(median none) $(median upmu) $(median uftrace) $2" |
		awk '{ print $1 / $4, ($2 - $1) / $4, ($3 - $1) / $4, ($3 - $1) / ($2 - $1) }')
	printf '%-16s %8.1f %8.1f %8.1f %8.2f %12d %14d\n' "$1" "$bare" "$ours" "$theirs" "$ratio" \
		"$(stat -c %s upmu.profile)" "$(du -sb uftrace.data | cut -f1)"
}

shape() {
	local clock
	rounds '' calls "$1" $CALLS
	row "$1" 1
	clock=$(median clock)
	case $1 in
	leaf)
		verdict 'target: 4 times cheaper' "$ratio >= 4"
		verdict "target: within 1.5 times two clock reads, which take $clock ns" \
			"$ours <= 1.5 * $clock"
		;;
	sixteen) verdict 'target: 2.5 times cheaper' "$ratio >= 2.5" ;;
	esac
}

# footprint CALLS: the file's bytes, and the program's peak memory in KiB.
footprint() {
	rm -f upmu.profile memory
	upmu profile --clock-only --quiet -- time -f %M -o memory ./calls-hooked sixteen "$1" >/dev/null
	expect_calls $(($1 / 2))
	echo "$(stat -c %s upmu.profile) $(<memory)"
}

# Peak memory varies by a few hundred KiB with where the libraries land; a byte a call is 100 MB.
size() {
	local few many
	read -ra few < <(footprint 1000000)
	read -ra many < <(footprint 100000000)
	echo "10^6 and 10^8 calls: ${few[0]} and ${many[0]} bytes of file, ${few[1]} and ${many[1]} KiB of memory"
	verdict 'target: no growth' "${many[0]} == ${few[0]} && ${many[1]} < ${few[1]} + 1024"
}

real_program() {
	local folder calls
	folder=$(cached "lua-$(uname -m)" lua)
	cp "$folder"/lua{,-hooked} "$TOP/tests/perf/profile.lua" .
	rounds wall_ns lua profile.lua
	upmu report --json | jq -r '.functions[] | "\(.function) \(.calls)"' | sort >upmu.calls
	uftrace report --no-pager -f call | awk 'NR > 2 { print $2, $1 }' | sort >uftrace.calls
	calls=$(awk '{ sum += $2 } END { print sum }' upmu.calls)
	row lua "$calls"
	diff upmu.calls uftrace.calls >differences || head differences
	verdict "target: the counts equal uftrace's ($calls calls of $(wc -l <upmu.calls) functions)" \
		"$calls > 1000000 && $(wc -l <differences) == 0"
}

if ! command -v uftrace >/dev/null; then
	echo "profile: uftrace is missing" >&2
	exit 77
fi
work=$(mktemp -d -t upmu-profile.XXXXXX)
trap 'rm -rf "$work"' EXIT
cd "$work"
cc -O2 -I"$TOP/user/include" "$TOP/tests/perf/profile-calls.c" -o calls
cc -O2 -I"$TOP/user/include" -finstrument-functions "$TOP/tests/perf/profile-calls.c" -o calls-hooked

(($#)) || set -- leaf sixteen tree-in-order tree-at-random lua size
status=0
printf '%-16s %8s %8s %8s %8s %12s %14s\n' 'ns a call' bare +upmu +uftrace ratio 'upmu bytes' 'uftrace bytes'
for part; do
	case $part in
	size) size ;;
	lua) real_program ;;
	leaf | sixteen | tree-in-order | tree-at-random) shape "$part" ;;
	*) usage_error "there is no part '$part'" ;;
	esac
done
exit $status
