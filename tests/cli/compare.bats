#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# upmu compare. How often it is wrong on real programs is the business of tests/perf/compare.sh.
# shellcheck disable=SC2016,SC2154

load common

setup() {
	# ASan's stand-in stack takes page faults of its own.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_stack_use_after_return=0
	build=${UPMU_BUILD:-$PWD/build}
	upmu=$build/bin/upmu
	cp tests/harness/{version1,google}.json "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR" || return
	cp version1.json old.json
}

# edit FILTER: new.json is old.json with jq's FILTER applied to its first benchmark.
edit() {
	jq ".benchmarks[0] |= ($1)" old.json >new.json
}

# runs FILE TIME...: one process for each time, appended.
runs() {
	local time pid=0
	for time in "${@:2}"; do
		jq ".context.pid = $((++pid)) | .benchmarks[0].real_time = $time" version1.json
	done >"$1"
}

# holds STATUS FILTER ARG...: jq's FILTER is true, where row(METRIC) is the first of that metric.
holds() {
	run "-$1" --separate-stderr "$upmu" compare --json "${@:3}"
	echo "$output"
	jq_true "def row(\$m): first(.rows[] | select(.metric == \$m)); def near(\$x): (. - \$x | fabs) < 1e-6; $2" <<<"$output"
}

# refused STATUS WORDS ARG...: one line on standard error, and no result.
refused() {
	run "-$1" --separate-stderr "$upmu" compare "${@:3}"
	echo "$stderr"
	[[ -z $output && ${#stderr_lines[@]} == 1 && $stderr == "upmu: "*"$2"* ]]
}

# gate_fails WORDS ARG...
gate_fails() {
	run -3 --separate-stderr "$upmu" compare "${@:2}"
	echo "$stderr"
	[[ $stderr == *"upmu: failed: "*"$1"* ]]
}

# program NAME TIME: a stand-in, whose time is a shell expression that may use its run's number, n.
program() {
	cat >"$1" <<-EOF
		#!/bin/sh
		echo $1 >>order
		read -r n <$1.count
		echo \$((n + 1)) >$1.count
		for out; do :; done
		echo "{\"benchmarks\": [{\"name\": \"b\", \"time_unit\": \"ns\", \"real_time\": \$(($2))}]}" >"\${out#*=}"
	EOF
	echo 0 >"$1.count"
	chmod +x "$1"
}

@test "a version 1 file is read, and exact counts compare exactly" {
	edit '.metrics["instructions:u"].median += 1'
	holds 0 'row("instructions:u") | .old == 7 and .new == 8 and .exact and .verdict == "more" and
		(.change | near(1 / 7)) and .low == .change and .high == .change' old.json new.json
	run -0 --separate-stderr "$upmu" compare new.json old.json
	[[ $output =~ instructions:u\ +8\ +7\ +-12\.5%\ +exact\ +fewer ]]
	holds 0 'row("instructions:u").verdict == "same"' old.json old.json
}

@test "a count that only a few samples bear is not hidden by the median" {
	edit '.metrics["instructions:u"] |= (.exact = false | .min = .median | .mean = 14)'
	holds 3 'row("instructions:u") | .new == 14 and (.exact | not)' --fail-above instructions=1% old.json new.json
}

@test "with one run a side, any change of time or of a varying count is inconclusive" {
	edit '.real_time *= 2 | .metrics["cycles:u"] |= (.median *= 2 | .exact = false)'
	holds 0 'all(row("real_time"), row("cycles:u"); (.change | near(1)) and .low == null and
		.verdict == "inconclusive" and .reason == "noise unknown")' old.json new.json
	[[ $stderr == *'use --run'* ]]
}

@test "--noise or appended runs tell a change from noise" {
	edit '.real_time *= 1.1'
	holds 0 'row("real_time") | .verdict == "slower" and (.low | near(0.05))' --noise 5% old.json new.json
	holds 0 'row("real_time").reason == "within noise"' --noise 15% old.json new.json
	runs old.json 100 102 98 101 99
	runs new.json 80 81 79 82 78
	holds 0 '.old.runs == 5 and (row("real_time") | .verdict == "faster" and .low < -0.2 and .high > -0.2)' old.json new.json
	runs new.json 90 120 100 115 95
	jq -s . new.json >array.json
	holds 0 '.new.runs == 5 and row("real_time").verdict == "inconclusive"' old.json array.json
}

@test "a run that was appended twice is one run" {
	edit '.real_time *= 1.1'
	cat old.json old.json old.json >old3.json
	cat new.json new.json new.json >new3.json
	holds 0 '.old.runs == 1 and row("real_time").verdict == "inconclusive"' old3.json new3.json
}

@test "Google Benchmark's repetitions are one run; its counters, NaN and aggregates are read" {
	sed 's/"real_time": \([0-9.]*\)e+0\([34]\)/"real_time": \1e+1\2/' google.json >slower.json
	holds 0 '(row("real_time") | (.new / .old / 1e10 | near(1)) and .verdict == "inconclusive") and
		(row("bytes_read") | .old == 64 and .exact) and (.rows | map(.benchmark) | unique) == ["broken", "sum/4096/repeats:3"] and
		.rows[-1].verdict == "missing"' google.json slower.json
	sed 's/NaN/0/' google.json | jq '.benchmarks |= map(select(.run_type == "aggregate"))' >aggregates.json
	holds 0 'row("real_time").change | near(0)' google.json aggregates.json
}

@test "files as people save them give the same result" {
	local file
	{ printf '\xef\xbb\xbf' && cat old.json; } >bom.json
	sed 's/$/\r/' old.json >crlf.json
	jq -cS . old.json >sorted.json
	iconv -t UTF-16 crlf.json >utf16.json
	jq '.benchmarks |= map(.real_time /= 1e6 | .cpu_time /= 1e6 | .time_unit = "ms")' old.json >ms.json
	jq '.benchmarks |= map(.real_time /= 1e3 | .cpu_time /= 1e3 | .time_unit = "µs") | .benchmarks |= reverse' old.json >micro.json
	jq '.later = 1 | .benchmarks[0] |= (.later = 1 | .real_time |= tostring)' old.json >later.json
	for file in bom.json crlf.json sorted.json utf16.json ms.json micro.json later.json -; do
		holds 0 '(.rows | length) == 8 and all(.rows[]; .change | near(0))' old.json "$file" <bom.json
	done
	sed -E 's/("(size|real_time)": )([0-9.e+-]+)/\1"\3"/' google.json >quoted.json
	holds 0 'row("real_time") | .change == 0 and .verdict == "inconclusive"' google.json quoted.json
}

@test "a truncated file is called that, wherever it ends" {
	local size
	for size in 1 5 14 16 40 333 700 1001 1500 $(($(stat -c %s old.json) - 2)); do
		head -c "$size" old.json >cut.json
		refused 1 'cut.json is truncated' old.json cut.json
	done
}

@test "a foreign or damaged file gets its cause" {
	refused 1 'cannot read none.json (No such file' none.json old.json
	refused 1 'Is a directory' . old.json
	refused 1 'is empty' /dev/null old.json
	refused 1 'is a program; add --run' "$upmu" old.json
	refused 1 'is compressed' <(gzip <old.json) old.json
	refused 1 'is CSV' <(echo name,iterations) old.json
	refused 1 'is HTML' <(echo '<!doctype html>') old.json
	refused 1 'not valid JSON (line 3' <(sed '3s/:/;/' old.json) old.json
	refused 1 'no list of "benchmarks"' <(echo '{"results": []}') old.json
	refused 1 'a has no real_time' <(echo '{"benchmarks": [{"name": "a", "stats": {}}]}') old.json
	refused 1 'its format is upmu-compare' <("$upmu" compare --json old.json old.json 2>/dev/null) old.json
	refused 1 'version 2' <(jq '.version = 2' old.json) old.json
	refused 1 "time_unit of nops_7 is 'h'" <(jq '.benchmarks[0].time_unit = "h"' old.json) old.json
	refused 1 'real_time of nops_7 is not a number' <(jq '.benchmarks[0].real_time = "1,5"' old.json) old.json
	refused 1 'different CPU models' <(jq '., (.context.cpu_model = "other")' old.json) old.json
}

@test "bad options get one sentence" {
	refused 2 'name two files' old.json
	refused 2 'METRIC=LIMIT' --fail-above 1% old.json old.json
	refused 2 'percentage' --fail-above time=much old.json old.json
	refused 2 'from 30' --run --min-pairs 5 a b
	refused 2 'given twice' --run -e cycles -e branches a b
	refused 2 'need --run' -e cycles old.json old.json
	refused 1 "no benchmark matches 'x'" -f x --fail-above time=1% old.json old.json
}

@test "--fail-above exits with 3 above its limit, under any name of the metric" {
	jq '.benchmarks[0].metrics["instructions:u"].median = 100' version1.json >old.json
	edit '.metrics["instructions:u"].median = 101'
	run -0 "$upmu" compare --fail-above instructions=1% old.json new.json
	run -0 "$upmu" compare --fail-above instructions=0% new.json old.json
	gate_fails 'nops_7: instructions:u changed by +1.00%, above the limit of 0.9%' \
		--fail-above cycles=1% --fail-above HW_INSTRUCTIONS=0.9% old.json new.json
	edit '.real_time *= 1.2'
	gate_fails 'though noise may be the cause' --fail-above time=10% old.json new.json
	holds 0 'any(.warnings[]; contains("noise could hide")) and .failures == []' --fail-above time=30% old.json new.json
}

@test "a gate fails on what is missing, flagged, or from another CPU model or filter" {
	local gate=(--fail-above instructions=1% old.json new.json)
	edit 'del(.metrics["instructions:u"])'
	gate_fails 'missing (in NEW)' "${gate[@]}"
	edit '.metrics["instructions:u"] = {status: "unsupported"}'
	gate_fails 'missing (in both)' --fail-above instructions=1% new.json new.json
	edit '.metrics["instructions:u"] |= (.status = "flagged" | .median = null)'
	gate_fails 'flagged (in NEW)' "${gate[@]}"
	edit '.metrics["instructions:uk"] = .metrics["instructions:u"] | del(.metrics["instructions:u"])'
	gate_fails 'another filter: instructions:uk' "${gate[@]}"
	jq '.context.cpu_model = "other"' old.json >new.json
	gate_fails 'another CPU model' "${gate[@]}"
	jq '.context.reset = "heavy"' old.json >new.json
	gate_fails 'another --reset mode' "${gate[@]}"
	jq 'del(.benchmarks[1])' old.json >new.json
	gate_fails 'paused_5: instructions:u is missing (in NEW)' "${gate[@]}"
	gate_fails 'missing (in OLD)' --fail-above instructions=1% new.json old.json
	run -0 "$upmu" compare -f nops "${gate[@]}"
	gate_fails 'instrucions is missing' --fail-above instrucions=1% old.json old.json
	sed 's/"size": 32768/"size": 49152/' google.json >new.json
	gate_fails 'another CPU model' -f sum --fail-above time=1% google.json new.json
}

@test "--run takes 30 pairs in random order when that decides" {
	program a '1000 + n * 7 % 10'
	program b '1100 + n * 3 % 10'
	holds 3 '.paired and .old.runs == 30 and (row("real_time") | .verdict == "slower" and .low > 0.09 and .high < 0.11)' \
		--run --fail-above time=5% a b
	[[ $(paste -d '' - - <order | sort -u | paste -sd ' ') == 'ab ba' ]]
	holds 0 '.old.runs == 30 and row("real_time").verdict == "same"' --run a a
}

@test "--run calls nothing exact without one clean pair" {
	jq '.benchmarks[0].metrics["instructions:u"] |= (.status = "flagged" | .median = null)' old.json >flagged.json
	for side in 0 1; do
		program $side 0
		echo "cp \$([ \$((n % 2)) = $side ] && echo old || echo flagged).json \"\${out#*=}\"" >>$side
	done
	holds 0 'row("instructions:u").reason == "too few clean pairs"' --run --max-pairs 30 ./0 ./1
}

@test "--run needs no standard input" {
	program a 1000
	sh -c '"$0" compare --json --run a a <&- >result.json' "$upmu"
	jq_true '.old.runs == 30' result.json
}

@test "--run adds pairs while the interval does not decide, up to the limit" {
	program a 1000
	program b 'n < 30 ? 900 + n % 2 * 220 : 1120'
	holds 0 '.old.runs > 30 and .old.runs < 150 and row("real_time").verdict == "slower"' --run a b
	program b '750 + n * 137 % 520'
	holds 0 '.old.runs == 50 and row("real_time").verdict == "inconclusive"' --run --max-pairs 50 a b
}

@test "--run shortens Google Benchmark's programs, unless told a length" {
	program a '$(echo "$BENCHMARK_MIN_TIME" | tr -d 0.)'
	holds 0 'row("real_time").old == 5' --run a a
	BENCHMARK_MIN_TIME=0.7 holds 0 'row("real_time").old == 7' --run a a
}

@test "--run on real programs finds one more page fault" {
	printf '#!/bin/sh\nPAGES=4 exec "%s" "$@"\n' "$build/tests/harness/sample" >hungrier
	chmod +x hungrier
	holds 3 'row("page-faults") | (.old | round) == 3 and (.new | round) == 4 and .verdict == "more"' --run --max-pairs 30 \
		-f faults -e page-faults --fail-above faults=10% "$build/tests/harness/sample" hungrier -- -n 2 --samples 2
}

@test "--run names a program that is absent, fails, dies or is no benchmark" {
	program a 1000
	printf '#!/bin/sh\nkill -SEGV $$\n' >dies
	chmod +x dies
	refused 1 'cannot run ./none (No such file' --run a ./none
	refused 1 'dies was killed by signal 11' --run a dies
	refused 1 'true wrote no results' --run a true
	run -1 "$upmu" compare --run -f bad_break a "$build/tests/harness/sample"
	[[ $output == *'left UPMU_LOOP early'*'exited with status 1'* ]]
}
