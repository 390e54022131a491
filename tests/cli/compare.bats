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

# google FILE ENTRIES: a run of Google Benchmark. ENTRIES is a jq filter, in which entry(NAME; NS)
# makes one, and repeated(N) makes N repetitions of one.
google() {
	jq -n 'def entry($name; $ns): {$name, iterations: 1000, real_time: $ns, cpu_time: $ns, time_unit: "ns"};
		def repeated($n): . + {run_name: .name, run_type: "iteration", repetitions: $n, repetition_index: range($n)};
		{context: {}, benchmarks: ['"$2"']}' >"$1"
}

# marked CODE METRIC...: the jq filter that gives the first benchmark a mark, as the harness does.
marked() {
	echo ".warnings += [{code: \"$1\", benchmark: \"nops_7\", message: \"of $1\"}] | .benchmarks[0] |=
		(.marks = [\"$1\"] | .metrics |= with_entries(.key as \$key |
		.value.marks = [select(\"${*:2}\" | contains(\$key)) | \"$1\"]))"
}

# interrupted FILE BATCH NS COUNT EXTRA...: an x86 run, in whose samples interrupts added EXTRA.
interrupted() {
	jq --argjson batch "$2" --argjson ns "$3" --argjson count "$4" '.context.architecture = "x86_64" |
		[$ARGS.positional[] | $count + . / $batch] as $s | .benchmarks[0] |= (.batch = $batch |
		.real_time = $ns | .cpu_time = $ns | .metrics["instructions:u"] += {samples: $s, exact: false,
		min: ($s | min), median: ($s | sort[length / 2 | floor]), mean: ($s | add / length)})' \
		version1.json --jsonargs "${@:5}" >"$1"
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

@test "benchmarks that share a name stay apart, in every release's files" {
	local modern='(entry("a"; $ns) + {family_index: $i, per_family_instance_index: 0} | repeated(2))'
	local indexed='(entry("a"; $ns) | repeated(2))' plain='entry("a"; $ns)' form
	local ancient='entry("a", "a", "a_mean", "a_median"; $ns), entry("a_stddev"; 0)'
	for form in "$modern" "$indexed" "$plain" "$ancient"; do
		google old.json "([0, 20], [1, 30]) as [\$i, \$ns] | $form"
		google new.json "([0, 20], [1, 60]) as [\$i, \$ns] | $form"
		holds 3 '[.rows[] | select(.metric == "real_time") | [.benchmark, .new]] == [["a #1", 20], ["a #2", 60]] and
			any(.warnings[]; contains("several benchmarks"))' -f '^a' --fail-above time=50% old.json new.json
	done
	# Random interleaving reports them in any order.
	google old.json "([0, 20], [1, 30]) as [\$i, \$ns] | $modern"
	google new.json "([1, 30], [0, 20]) as [\$i, \$ns] | $modern"
	holds 0 '(.rows | length) == 4 and all(.rows[]; .change == 0)' old.json new.json
	google new.json 'entry("a"; 20)'
	gate_fails 'a #2: real_time is missing' --fail-above time=50% old.json new.json
}

@test "counters that differ in case stay apart" {
	google old.json 'entry("a"; 5) + {kB: 8, KB: 1}'
	google new.json 'entry("a"; 5) + {kB: 8, KB: 2}'
	holds 0 'row("kB").change == 0 and row("KB").change == 1' --fail-above kB=1% old.json new.json
	gate_fails 'a: KB changed' --fail-above kb=1% old.json new.json
	google old.json 'entry("a"; 5) + {kB: 8}'
	google new.json 'entry("a"; 5) + {KB: 8}'
	holds 0 'row("kB").reason == "in NEW" and row("KB").reason == "in OLD"' old.json new.json
}

@test "a unit mask is no filter" {
	edit '.metrics["UOPS:ANY:u"] = .metrics["cycles:u"]'
	mv new.json any.json
	edit '.metrics["UOPS:STALL:u"] = .metrics["cycles:u"] | .metrics["UOPS:STALL:ANY:u"] = .metrics["cycles:u"]'
	holds 0 'all(row("UOPS:ANY:u", "UOPS:STALL:u", "UOPS:STALL:ANY:u"); .verdict == "missing") and
		row("UOPS:STALL:u").new == 7' any.json new.json
	jq '.benchmarks[0].metrics["UOPS:STALL:ANY:u"].median = 9' new.json >more.json
	holds 0 'row("UOPS:STALL:ANY:u").verdict == "more"' -f nops --fail-above UOPS:STALL=1% new.json more.json
	edit '.metrics |= (.["cycles:k"] = .["cycles:u"] | .["cycles:uk"] = .["cycles:u"] | del(.["cycles:u"]))'
	holds 0 'row("cycles:u").verdict == "incomparable" and row("cycles:uk").verdict == "missing"' old.json new.json
}

@test "a counter is exact only if it cannot be a total of other iterations" {
	google old.json 'entry("a"; 5) + {read: 5000, size: 64, grown: 100, doubled: 100} | repeated(2)'
	google new.json 'entry("a"; 5) + {iterations: 1200, read: 6000, size: 64, grown: 110, doubled: 200} | repeated(2)'
	holds 0 '(row("read") | .old == 5 and .verdict == "same" and .reason == "per iteration") and
		(row("size") | .exact and .verdict == "same") and
		(row("grown") | (.exact | not) and .verdict == "inconclusive" and .reason == "may be a total") and
		(row("doubled") | (.exact | not) and .verdict == "more")' old.json new.json
	# Several runs show which kind each is.
	for n in 1000 1100 1300; do
		google /dev/stdout "entry(\"a\"; 5) + {iterations: $n, n: ($n * 6), size: 64}" | cat >>old3.json
		google /dev/stdout "entry(\"a\"; 5) + {iterations: ($n / 2), n: ($n / 2 * 7), size: 65}" | cat >>new3.json
	done
	holds 0 '[row("n", "size") | [.old, .new, .exact, .verdict]] == [[6, 7, true, "more"], [64, 65, true, "more"]]' \
		old3.json new3.json
}

@test "a repetition or a run that failed is named, and fails a gate" {
	google old.json 'entry("a"; 5) | repeated(3)'
	google new.json 'entry("a"; 5) | repeated(3) | if .repetition_index == 1 then . + {error_occurred: true, error_message: "no disk"} else . end'
	gate_fails 'a: real_time is flagged (in NEW)' --fail-above time=9% old.json new.json
	[[ $stderr == *'a: in new.json, 1 of 3 repetitions failed (no disk)'* ]]
	google new.json 'entry("a_mean"; 5) + {run_name: "a", run_type: "aggregate", aggregate_name: "mean", repetitions: 3, iterations: 2}'
	gate_fails 'flagged (in NEW)' --fail-above time=9% old.json new.json
	jq '., (.context.pid = 1), (.incomplete = {reason: "SIGSEGV"} | del(.benchmarks[0]) |
		.skipped = [{name: "nops_7", failed: true, reason: "it crashed"}])' version1.json >new.json
	gate_fails 'nops_7: real_time is flagged (in NEW)' --fail-above time=9% version1.json new.json
	[[ $stderr == *'1 of 3 runs of new.json, the run ended early (SIGSEGV)'*'it failed (it crashed)'* ]]
}

@test "all that Google Benchmark writes is read" {
	printf '{"context": {"date": "a", "date": "b", "executable": "C:\\Users\\x", "mhz_per_cpu": 1}, "benchmarks": [
		{"name": "a", "iterations": 10, "real_time": 5, "cpu_time": 5, "iterations": 3.0e+00, "real_time": 9.0e+00,
		 "rms": 2.0e+00, "odd": -nan, "label": "\033[1m"},
		{"name": "a_BigO", "cpu_coefficient": 6, "big_o": "N"}, {"name": "a_RMS", "rms": 0.1}]}' >new.json
	holds 0 '[.rows[] | [.benchmark, .metric, .new]] == [["a", "real_time", 5], ["a", "cpu_time", 5],
		["a", "iterations", 3], ["a", "real_time (counter)", 9], ["a", "rms", 2]]' new.json new.json
	refused 1 'duplicate object key' <(sed '0,/"real_time": 9/s//"real_time": 1, &/' old.json) old.json
	refused 1 'real_time of sum/4096/repeats:3 is not a number' <(sed 's/"real_time": 7/"real_time": -7/' google.json) old.json
}

@test "no gate passes on a figure that leaves out work done elsewhere" {
	jq "$(marked elsewhere cpu_time cycles:u instructions:u)" old.json >new.json
	holds 3 '[row("real_time", "cpu_time", "instructions:u").verdict] == ["inconclusive", "partial", "partial"] and
		(.failures | length) == 1 and any(.warnings[]; . == "nops_7: in new.json, of elsewhere")' \
		--fail-above time=5% --fail-above instructions=5% old.json new.json
	holds 0 'all(.warnings[]; contains("elsewhere") | not)' -f paused --fail-above cpu=5% old.json new.json
	# Before there were marks, threads got a warning, and a child process nothing.
	jq '.warnings = [{code: "threads", message: "other threads ran"}]' old.json >new.json
	gate_fails 'paused_5: cpu_time is partial (in NEW)' --fail-above cpu=5% old.json new.json
	edit '.real_time *= 20'
	gate_fails 'nops_7: cycles:u is partial (in NEW)' --fail-above cycles=5% old.json new.json
}

@test "in Google Benchmark's files, wall time far above CPU time makes that partial" {
	local names='"a", "a/process_time", "a/manual_time", "a/threads:2"'
	google old.json "entry($names; 90) + {INSTRUCTIONS: 50, rows: 4}"
	google new.json "entry($names; 90) + {INSTRUCTIONS: 5, rows: 4, cpu_time: 9}"
	holds 3 '[.rows[] | select(.verdict == "partial") | [.benchmark, .metric]] == [["a", "cpu_time"], ["a", "instructions"]] and
		any(.warnings[]; contains("10.0 times its CPU time"))' --fail-above cpu=5% old.json new.json
	google new.json 'entry("a"; 90) | repeated(3) | .real_time *= 1 + .repetition_index'
	holds 0 'row("cpu_time").change == 0' -f '^a$' --fail-above cpu=5% old.json new.json
}

@test "a rare cost is compared by the mean" {
	jq "$(marked rare-cost real_time) | .benchmarks[0].metrics.real_time.mean = 3 * .benchmarks[0].real_time" old.json >new.json
	holds 3 '(row("real_time") | (.change | near(2)) and .verdict == "slower" and .reason == "by the mean") and
		row("cpu_time").change == 0' --noise 5% --fail-above time=50% old.json new.json
}

@test "warnings are passed on, once each" {
	jq '.warnings += [{code: "from-a-later-release", benchmark: "paused_5", message: "look out"}] |
		., (.context.pid = 1)' old.json >new.json
	holds 0 '[.warnings[] | select(contains("new.json"))] == ["in new.json, 1 of 2 wall times are uncertain by more than 5%; allow more with --max-time",
		"paused_5: in new.json, look out"]' old.json new.json
}

@test "x86's count for each interrupt hides no change, and makes none" {
	interrupted old.json 500 800 3000 0 1 1 0 1 2 1 1 0 1
	interrupted same.json 500 800 3000 1 1 0 1 1 1 2 1 1 0
	interrupted more.json 500 800 3001 0 0 1 0 1 0 0 1 0 1
	holds 0 'row("instructions:u") | .exact and .verdict == "same"' --fail-above instructions=0% old.json same.json
	holds 3 'row("instructions:u") | .exact and .verdict == "more" and .new == 3001' --fail-above instructions=0% old.json more.json
	# Every sample of 20 ms holds ticks, so the last digits are not known.
	interrupted old.json 1 2e7 5e7 20 21 20 20 21 20
	interrupted same.json 1 2.4e7 5e7 24 25 24 24 24 25
	holds 0 'row("instructions:u") | (.exact | not) and .verdict == "same"' --fail-above instructions=0% old.json same.json
	interrupted varies.json 500 800 3000 0 0 0 0 0 0 0 0 0 900
	holds 0 'row("instructions:u") | (.exact | not) and .new > 3000.1' more.json varies.json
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

@test "a baseline that trimmed the heap is compared wherever that costs nothing" {
	local verdicts='[row("real_time", "cycles:u", "instructions:u").verdict]'
	jq '.context.reset = "cleanup" | .benchmarks[0].metrics["instructions:u"].median = 8' old.json >new.json
	holds 3 "$verdicts"' == ["incomparable", "incomparable", "more"] and (.failures | length) == 1 and
		any(.warnings[]; contains("give both --reset light"))' --fail-above instructions=1% old.json new.json
	holds 0 "$verdicts"' == ["incomparable", "incomparable", "fewer"]' --fail-above instructions=1% new.json old.json
	gate_fails 'real_time is incomparable (--reset light may add page faults)' --fail-above time=9% old.json new.json
	jq '.benchmarks[0].metrics["page-faults"] = {status: "ok", median: 0}' old.json >counted.json
	holds 0 "$verdicts"' == ["inconclusive", "same", "more"]' counted.json new.json
	jq '.benchmarks[0] += {steady_time: 9, marks: []}' old.json >steady.json
	holds 0 "$verdicts"' == ["inconclusive", "same", "more"]' steady.json new.json
	jq "$(marked page-faults real_time)" steady.json >faults.json
	holds 0 "$verdicts"' == ["incomparable", "incomparable", "more"]' faults.json new.json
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

@test "--run passes on standard error, once for each kind of line" {
	program a 1000
	program b 1000
	echo 'echo "cache miss $n" >&2; echo "using the fallback" >&2' >>b
	holds 0 '.warnings == ["in b, standard error has: cache miss 0", "in b, standard error has: using the fallback"]' --run a b
}

@test "--run starts again without pinning when a benchmark has threads" {
	jq "$(marked elsewhere cpu_time)" old.json >threads.json
	program a 0
	cat >>a <<-'EOF'
		case $UPMU_BENCH_OPTIONS in *'--cpu none'*) cp free.json "${out#*=}" ;; *) cp threads.json "${out#*=}" ;; esac
	EOF
	jq '.context.pinned_cpu = null | .benchmarks[0].real_time = 4' threads.json >free.json
	holds 0 '.old.runs == 30 and row("real_time").old == 4 and row("cpu_time").verdict == "partial" and
		all(.warnings[]; contains("uncertain") | not)' --run a a
	[[ $(<a.count) == 62 ]]
}

@test "--run gives a rare cost the time to show, and is brief without one" {
	jq "$(marked rare-cost real_time) | .benchmarks[0].metrics.real_time.mean = 3 * .benchmarks[0].real_time" old.json >rare.json
	program a 0
	cat >>a <<-'EOF'
		echo "$UPMU_BENCH_OPTIONS" >>options
		cp old.json "${out#*=}"
	EOF
	program b 0
	cat >>b <<-'EOF'
		case $UPMU_BENCH_OPTIONS in *'--max-time 2ms'*) cp old.json "${out#*=}" ;; *) cp rare.json "${out#*=}" ;; esac
	EOF
	holds 3 '.new.runs == 30 and (row("real_time") | (.change | near(2)) and .reason == "by the mean")' \
		--run --max-pairs 30 --fail-above time=50% a b
	rm options
	holds 0 '.new.runs == 30' --run --max-pairs 30 a a
	[[ $(grep -c -e '--max-time 2ms' options) == 60 && $(wc -l <options) == 62 ]]
}

@test "--run sees a Google Benchmark program's other processes, though its results do not show them" {
	[[ -r /proc/self/schedstat ]] || skip 'the kernel keeps no schedstat'
	google result.json 'entry("a"; 5)'
	# The child spins for much longer than the shell itself needs, and the results show no waiting.
	cat >a <<-'EOF'
		#!/bin/sh
		for out; do :; done
		(i=0; while [ $i -lt 10000 ]; do i=$((i + 1)); done)
		cat result.json >"${out#*=}"
	EOF
	chmod +x a
	holds 3 'row("cpu_time").verdict == "partial" and row("real_time").verdict == "same"' --run --fail-above cpu=5% a a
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
