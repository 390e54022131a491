#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The harness, as a benchmark program's user meets it. Exact counts are the business of the guests.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load common

HOSTILE='=1+1,"<img src=x onerror=alert(1)></title></svg>&amp; é'

setup() {
	# ASan's stand-in stack takes page faults of its own.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_stack_use_after_return=0
	top=$PWD
	build=${UPMU_BUILD:-$PWD/build}
	sample=$build/tests/harness/sample
	export UPMU_BENCH_OPTIONS='--warmup 1ms --samples 6'
	cd "$BATS_TEST_TMPDIR" || return
}

# holds FILTER ARG...: jq's FILTER is true of the JSON, in which $b is the first benchmark.
holds() {
	run -0 --separate-stderr "$sample" --json "${@:2}"
	jq_true ".benchmarks[0] as \$b | $1" <<<"$output"
}

# refused STATUS WORDS ARG...: one line on standard error, and no result.
refused() {
	run "-$1" --separate-stderr "$sample" "${@:3}"
	echo "$stderr"
	[[ -z $output && ${#stderr_lines[@]} == 1 && $stderr == "sample: "*"$2"* ]]
}

# trace ARG...: what the hooks print, on one line.
trace() {
	"$sample" --json /dev/null "$@" 2>/dev/null | grep -E '^(setup|body|cleanup|teardown)' | paste -sd ,
}

@test "ranges include both ends, add up, and are filtered by name" {
	run -0 "$sample" --list --filter '^work'
	[[ ${lines[*]} == 'work/0 work/1 work/8 work/64 work/100 work/110 work/120 work/125 work/-5' ]]
}

@test "the table has wall and CPU time, rates, and the source of each" {
	run -0 --separate-stderr "$sample" -f '^work/0$'
	[[ ${lines[0]} =~ ^benchmark\ +wall\ +\+/-\ +min\ +cpu\ .*items\ +bytes\ +samples\ +dropped$ ]]
	[[ ${lines[1]} =~ ^work/0\ +[0-9.]+\ [nu]s.*\ [kMG]/s\ +[0-9.]+\ [MGT]B/s ]]
	[[ $output =~ 'Clocks: wall is '(CLOCK_MONOTONIC|[0-9.]+' MHz ticks (not cycles)') ]]
	[[ $output$stderr != *$'\e'* ]]
}

@test "the JSON's figures follow from its raw samples" {
	holds '$b.metrics.real_time as $m | ($m.samples | sort) as $s | ($s | length) as $n |
		($m.samples + $m.dropped | length) == 20 and $m.min == $s[0] and
		($m.median - ($s[($n - 1) / 2 | floor] + $s[$n / 2 | floor]) / 2 | fabs) < 1e-6 and
		$b.real_time == $m.median and $b.iterations == $n * $b.batch and
		($b.items_per_second * $b.real_time / 4e9 - 1 | fabs) < 1e-9 and
		($b.bytes_per_second / $b.items_per_second | round) == 256 and
		.format == "upmu-bench" and .version == 1 and .context.cpu_model != null' -f '^work/0$' --samples 20
}

@test "the JSON still has every key of version 1" {
	local keys='[paths | map(if type == "number" then 0 else . end) | select(.[0:2] != ["context", "caches"]) |
		select(.[0] != "warnings" and (.[3] // "real_time") == "real_time" and length < 6 and .[2] != "ipc")]'
	"$sample" -f '^work/0$' --json now.json
	jq_true -n --slurpfile old "$top/tests/harness/version1.json" --slurpfile new now.json \
		"(\$old[0] | del(.context.ticks_per_second) | $keys) - (\$new[0] | $keys) == []"
}

@test "a sleep is wall time and not CPU time, and an untimed one is neither" {
	holds '$b.real_time > 2e6 and $b.cpu_time < $b.real_time / 2 and
		.benchmarks[1].metrics.real_time.min < 1e7' -f '^sleeps'
}

@test "software events are exact, and leave out untimed sections" {
	holds '$b.metrics["page-faults"] | .median == 3 and .exact and .unit == "count"' -f faults -e PAGE_FAULTS
}

@test "all 18 generic events at once: each is counted or says why not" {
	local events=cycles,instructions,cache-references,cache-misses,branches,branch-misses,bus-cycles
	events+=,stalled-cycles-frontend,stalled-cycles-backend,cpu-clock,task-clock,page-faults
	events+=,context-switches,cpu-migrations,minor-faults,major-faults,alignment-faults,emulation-faults
	holds '($b.metrics | length) == 20 and $b.metrics["task-clock"].median > 0 and
		all($b.metrics[]; .status != "unsupported" or (.reason != null and .median == null))' \
		-f '^work/0$' -e $events
}

@test "with no counters, a hardware event is unsupported and never a number" {
	run -0 --separate-stderr "$sample" -f '^work/0$' --source clock -e cycles,instructions:k,ticks
	[[ ${lines[0]} =~ cycles:u\ +instructions:k\ +ticks && ${lines[1]} =~ unsupported\ +unsupported\ +[0-9] ]]
	[[ $stderr == *'warning: cycles:u, instructions:k: '* && ${lines[0]} != *IPC* ]]
}

@test "--unit sets the unit of every format" {
	run -0 --separate-stderr "$sample" -f '^sleeps$' --unit s --json s.json --csv s.csv
	[[ ${lines[1]} =~ ^sleeps\ +0\.[0-9]+\ s ]]
	jq_true '.benchmarks[0] | .time_unit == "s" and .real_time > 0.002 and .real_time < 2 and
		.metrics.real_time.unit == "s" and .metrics.real_time.min < 2' s.json
	grep -Eq '^sleeps,ok,[0-9]+,[0-9]+,[0-9]+,s,(0\.|flagged)' s.csv
}

@test "--iterations is fixed work, and --reset decides on the clean-up hook" {
	local fixed=(-f hooks/1 --iterations 50 --samples 2 --warmup 0)
	[[ $(trace "${fixed[@]}") == 'setup 1,body 1,cleanup 1,body 1,cleanup 1,teardown 1 after 100' ]]
	[[ $(trace "${fixed[@]}" --reset none) == 'setup 1,body 1,body 1,teardown 1 after 100' ]]
	[[ $(trace "${fixed[@]}" --reset heavy) == "$(trace "${fixed[@]}")" ]]
}

@test "only --reset light trims the heap between samples, and heavy also evicts before each" {
	local fixed=(-f resets --iterations 1 --samples 2 --warmup 0)
	[[ $(trace "${fixed[@]}" --reset none) == 'body,body' ]]
	[[ $(trace "${fixed[@]}") == 'body,body' ]]
	[[ $(trace "${fixed[@]}" --reset light) == 'body,body trimmed' ]]
	[[ $(trace "${fixed[@]}" --reset heavy) == 'body evicted,body trimmed evicted' ]]
}

@test "--reset heavy measures single, cold iterations" {
	holds '$b.batch == 1 and .context.reset == "heavy"' -f '^work/0$' --reset heavy --samples 2
}

@test "samples are interleaved in a changing order, and set-ups never overlap" {
	local order
	[[ $(trace -f hooks -n 1 --samples 40 --warmup 0 --reset none), =~ \
		^(setup\ 1,(body\ 1,)*teardown\ 1\ after\ [0-2],|setup\ 2,(body\ 2,)*teardown\ 2\ after\ [0-2],)+$ ]]
	order=$(trace -f resident -n 1 --samples 40 --warmup 0)
	[[ $order =~ ^setup\ .,setup\ .,((body\ 1,body\ 2|body\ 2,body\ 1),){40}teardown\ 1\ after\ 40,teardown\ 2 ]]
	[[ $order == *'body 1,body 1'* && $order == *'body 2,body 2'* ]]
}

@test "it stops when the estimate is stable, and else at the time limit" {
	unset UPMU_BENCH_OPTIONS
	holds '$b.stable and $b.metrics.real_time.low != null' -f '^work/0$' --precision 1000% --max-time 1000
	holds '$b.stable == false' -f '^sleeps$' --precision 0 --max-time 20ms
}

@test "it stays on one CPU, or on the one named, or on none" {
	local cpu
	cpu=$(taskset -pc $$ | grep -o '[0-9]*$')
	"$sample" -f affinity | grep -q '^1 allowed'
	"$sample" -f affinity --cpu "$cpu" | grep -q "^1 allowed, on $cpu$"
	"$sample" -f affinity --cpu none | grep -q "^$(env -i nproc) allowed"
	NO_PINNING=1 holds 'any(.warnings[]; .code == "not-pinned") and $b.real_time > 0' -f '^work/0$'
}

@test "samples that share their CPU with another program are dropped or flagged" {
	local cpu hog
	cpu=$(taskset -pc $$ | grep -o '[0-9]*$')
	taskset -c "$cpu" timeout 60 sh -c 'while :; do :; done' 3>&- &
	hog=$!
	"$sample" -f '^work/0$' --cpu "$cpu" --sample-time 30ms --samples 2 --json long.json --csv long.csv >table
	kill $hog
	jq_true '.benchmarks[0].metrics.real_time | .status == "flagged" and (.flags | index("preempted"))' long.json
	jq_true '[.warnings[].code] | index("noisy") and index("flagged")' long.json
	grep -q '^work/0 .*s! ' table
	grep -q '^work/0,ok,.*,ns,flagged,' long.csv
}

@test "it warns of an empty loop and of other threads, and not of honest work" {
	# Fixed work has no long loop, in which a stall of the machine would pass for a rare cost.
	local check=('[.warnings[] | select(.code == "optimised-away").benchmark] == ["empty"] and
		all(.warnings[]; .code != "threads")' -f '^(empty|work/0)$' -n 16384 --samples 30)
	# The warning rests on times, which a busy sibling thread can spoil.
	holds "${check[@]}" || holds "${check[@]}" || holds "${check[@]}"
	holds 'any(.warnings[]; .code == "threads")' -f '^threads$'
}

@test "a skipped or broken benchmark is named, and the rest still run" {
	holds '.skipped == [{name: "skips", failed: false, reason: "no <such> device"}] and $b.name == "work/0"' \
		-f '^(skips|work/0)$'
	run -1 --separate-stderr "$sample" -f '^(bad_|work/0$)' --json
	jq_true '(.benchmarks | length) == 1 and ([.skipped[] | select(.failed)] | length) == 4' <<<"$output"
	[[ $stderr == *'bad_break: it left UPMU_LOOP early'*'bad_loopless: it returned before'* ]]
	[[ $stderr == *'bad_twice: it has a second'*'bad_resume: it resumed without'* ]]
}

@test "what a benchmark prints stays out of a format on standard output" {
	holds '$b.name == "hooks/1"' -f hooks/1
	[[ $stderr == *'setup 1'* ]]
}

@test "bad input gets one sentence, and an old result is not touched" {
	echo old >kept.json
	refused 2 "no-such-event" -e no-such-event --json kept.json
	refused 2 "--unit takes" --unit h
	refused 2 "--reset takes" --reset hard
	refused 2 "--iterations takes" -n 0
	refused 2 "--iterations takes" -n -1
	refused 2 "--max-time takes" --max-time soon
	refused 2 "regular expression" -f '('
	refused 2 "no option --fast" --fast
	refused 2 "--filter needs a value" --filter
	refused 2 "'work' is not an option" work
	refused 2 "two formats" --json --csv
	refused 2 "two formats" --json kept.json --csv ./kept.json
	refused 2 "-e is given twice" -e cycles -e page-faults
	refused 1 "no benchmark matches 'nothing'" -f nothing --json kept.json
	refused 1 "cannot write no/such.json" --json no/such.json
	refused 1 "CPU 1023" --cpu 1023
	UPMU_BENCH_OPTIONS=--fast refused 2 "in UPMU_BENCH_OPTIONS"
	NAME=x FACTOR=1 refused 1 "'x' has a bad range"
	NAME=work refused 1 "two benchmarks are named work/"
	[[ $(cat kept.json) == old ]]
	run -1 "$sample" -f '^work/0$' --csv /dev/full
}

@test "a file lands where it was named, through a new link and after chdir()" {
	mkdir sub
	ln -s real.json link.json
	"$sample" -f moves --json link.json --csv here.csv
	[[ -L link.json && -s real.json && -s here.csv && -z $(ls sub) ]]
	"$sample" -f moves --json /dev/fd/1 | jq_true '.benchmarks[0].name == "moves"'
}

@test "a file can have the longest name" {
	name=$(printf %0255d 0)
	"$sample" -f moves --json "$name"
	jq_true '.benchmarks[0].name == "moves"' "$name"
}

@test "progress shows on a terminal" {
	run -0 script -qec "$sample -f '^work/0$'" /dev/null
	[[ $output == *$'\r\e[Kwarm-up: 0 of 1'* ]]
}

@test "a name stays text in JSON, CSV and on a terminal" {
	export NAME=$HOSTILE$'\n\e[2J\xff'
	run -0 --separate-stderr "$sample" -f 'img.*/1$' --json n.json --csv n.csv
	[[ $output != *$'\e'* ]]
	jq_true --arg name "$HOSTILE"$'\n\e[2J\xef\xbf\xbd/1' '.benchmarks[0].name == $name' n.json
	python3 -c 'import csv, json
head, row = csv.reader(open("n.csv", newline="", encoding="utf-8"))
assert len(head) == len(row) and row[0] == "\x27" + json.load(open("n.json", "rb"))["benchmarks"][0]["name"]'
}

@test "the page shows names as text, and its plots, in a browser" {
	load browser
	NAME=$HOSTILE "$sample" -f 'img|^work/1|skips' --html page.html
	browser_eval page.html 'const all = s => [...document.querySelectorAll(s)];
		const inside = e => { const a = e.getBoundingClientRect(), b = e.ownerSVGElement.getBoundingClientRect();
			return a.width > 0 && a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1 };
		return { foreign: all("img, script, link, [src], [href]").length,
			names: all("td.left").map(e => e.textContent), captions: all("#scaling b").map(e => e.textContent),
			dots: all("#scaling circle").length, bars: all("#distributions svg").map(e => e.querySelectorAll("rect.data").length),
			inside: all("svg text, svg circle, rect.data").every(inside), notes: all("#warnings")[0].innerText,
			wide: document.documentElement.scrollWidth > window.innerWidth }' >seen.json
	cat seen.json
	jq_true --arg name "$HOSTILE" '.foreign == 0 and (.names | index($name + "/64")) and (.captions | index($name)) and
		.dots == 16 and (.bars | length == 8 and min > 0) and .inside and (.wide | not) and
		(.notes | contains("no <such> device"))' seen.json
	run ! grep -qiw 'nan\|inf' page.html
}

@test "Google Benchmark's compare.py reads the JSON" {
	[[ -f /usr/share/benchmark/compare.py ]] || skip 'libbenchmark-tools is not installed'
	"$sample" -f '^(work/0|skips)$' --json old.json
	jq '.benchmarks[0] |= (.real_time *= 2 | .cpu_time *= 2)' old.json >new.json
	run -0 /usr/bin/python3 /usr/share/benchmark/compare.py --no-color benchmarks old.json new.json
	[[ $output =~ work/0\ +\+1\.0000\ +\+1\.0000 ]]
}

@test "the keep barrier holds under GCC and Clang, in C and C++, at -O3 with LTO" {
	local compiler kept='int bool pointer float double long-double int128 small large vector wide narrow'
	kept+=' pointee array stored-long stored-double stored-four hidden once'
	for compiler in 'gcc -xc' 'g++ -xc++' 'clang -xc' 'clang++ -xc++'; do
		$compiler -O3 -flto -Wall -Wextra -Werror -I"$top/user/include" "$top/tests/harness/keep.c" -o keep
		[[ $(./keep) == "$kept" ]]
	done
}

@test "barriers leave numbers and vectors in their registers, on x86-64 and arm64" {
	local compiler language target
	for target in 'x86_64 -mavx512f' aarch64; do
		for language in gcc:c g++:c++; do
			for compiler in "${target% *}-linux-gnu-${language%:*}" "clang --target=${target% *}-linux-gnu"; do
				# shellcheck disable=SC2086
				$compiler ${target#"${target% *}"} "-x${language#*:}" -O2 -Wall -Wextra -Werror \
					-I"$top/user/include" -S "$top/tests/harness/registers.c" -o code.s
				grep -q add_sixteen code.s
				run ! grep -E '\(%r[sb]p\)|\[(sp|x29)' code.s
			done
		done
	done
}

@test "--help and --list fail if they cannot be written" {
	local option
	for option in --help --list; do
		run -1 bash -c '"$@" >/dev/full' - "$sample" $option
		[[ $output == 'sample: cannot write standard output (No space'* ]]
	done
}

@test "a benchmark compiles as C++, and a program's own main comes first" {
	[[ $build != */sanitize ]] || skip 'the plain build shows this'
	printf '#include <upmu/bench.h>\nUPMU_BENCH(one, UPMU_ARGS(1, 2)) { UPMU_LOOP(b) upmu_keep(b); }\n' >one.c
	printf '#include <upmu/bench.h>\nint main(int n, char **v) { return 7 + upmu_bench_main(n, v); }\n' >main.c
	local flags=(-Wall -Wextra -Wpedantic -Werror -I"$top/user/include" -L"$build/lib" "-Wl,-rpath,$build/lib")
	g++ -std=c++11 "${flags[@]}" -xc++ one.c -lupmu-bench -o supplied
	[[ $(./supplied --list | paste -sd ' ') == 'one/1 one/2' ]]
	gcc -std=c99 "${flags[@]}" one.c main.c -lupmu-bench -o own
	run -7 ./own --list
}

@test "the examples run" {
	local example
	for example in sort:/16 memcpy:/64 branches:/50 chase:/4096; do
		"$build/examples/${example%:*}" -f "${example#*:}$" --json example.json
		jq_true '.benchmarks != [] and .skipped == []' example.json
	done
}
