#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# However a benchmark program ends, its results so far are shown and saved, and say so.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load common

setup() {
	top=$PWD
	build=${UPMU_BUILD:-$PWD/build}
	endings=$build/tests/harness/endings
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:handle_segv=0:handle_abort=0
	export UPMU_BENCH_OPTIONS='-n 100 --samples 20 --json out.json --csv out.csv --html out.html'
	ulimit -c 0
	cd "$BATS_TEST_TMPDIR" || return
	echo stale | tee out.json out.csv >out.html
}

teardown() {
	[[ -z ${started-} ]] || kill -KILL "$started" 2>/dev/null || true
}

# blamed WORDS: the first benchmark has results in every format, and the second is named.
blamed() {
	echo "$output$stderr"
	[[ ${lines[1]} =~ ^first\ +[0-9] && ${lines[2]} =~ ^culprit\ +failed && $output == *Incomplete:* ]]
	[[ $stderr == *"failed: culprit: the program $1"* ]]
	jq_true '.incomplete.benchmark == "culprit" and .benchmarks[0].name == "first" and .benchmarks[0].real_time > 0 and
		all(.benchmarks[]; .name != "culprit") and any(.skipped[]; .name == "culprit" and .failed)' out.json
	grep -q '^first,ok,.*incomplete' out.csv
	grep -q '^culprit,failed,' out.csv
	grep -q 'the run is incomplete' out.html
}

# until_true COMMAND...
until_true() {
	local deadline=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < deadline))
		sleep 0.05
	done
}

# start_waiting: sets $started, and $worker to the process that measures.
start_waiting() {
	rm -f err
	ENDING='wait' AFTER=20 env --default-signal "$endings" >table 2>err 3>&- &
	started=$!
	until_true grep -qs '^waiting [0-9]*$' err
	worker=$(sed -n 's/^waiting //p' err)
}

gone() {
	[[ ! -e /proc/$1 ]] || grep -q '^State:.Z' "/proc/$1/status"
}

# link PROGRAM COMPILER ARG...
link() {
	"${@:2}" -O1 -D_GNU_SOURCE -I"$top/user/include" -L"$build/lib" "-Wl,-rpath,$build/lib" -o "$1"
}

@test "after a crash the others are reported, and the program dies of the same signal" {
	ulimit -Ss 8192 || true
	ENDING=segv AFTER=30 run -139 --separate-stderr "$endings"
	blamed 'was killed by signal 11'
	jq_true '[.benchmarks[].name] == ["first", "last"]' out.json
	ENDING=overflow POOL=1 run -139 --separate-stderr "$endings"
	blamed 'was killed by signal 11'
	jq_true '.skipped[1] | .name == "last" and (.failed | not)' out.json
	ENDING='kill' WHERE=setup run -137 --separate-stderr "$endings"
	blamed 'was killed by signal 9'
	ENDING=heap WHERE=teardown run ! --separate-stderr "$endings"
	blamed ''
}

@test "an exit with status 0, by any call and on any thread, is a failure" {
	local ending
	# An exit in mid-run frees nothing, and the leak check would change its status.
	ASAN_OPTIONS+=:detect_leaks=0
	for ending in exit _exit exit_group exec closefrom; do
		ENDING=$ending AFTER=5 run -1 --separate-stderr "$endings"
		blamed 'exited with status 0'
		ENDING=$ending POOL=1 run -1 --separate-stderr "$endings"
		blamed 'exited with status 0'
	done
}

@test "an exception is a failure, even if main() catches it" {
	[[ $build != */sanitize ]] || skip 'the plain build shows this'
	cat >throws.cc <<-'END'
		#include <upmu/bench.h>
		UPMU_BENCH(first) { UPMU_LOOP(b) upmu_clobber(); }
		UPMU_BENCH(culprit) { UPMU_LOOP(b) throw 1; }
		int main(int argc, char **argv)
		{
			if (argc == 1)
				return upmu_bench_main(argc, argv);
			try { upmu_bench_main(1, argv); } catch (int) {}
		}
	END
	link throws g++ throws.cc -lupmu-bench
	run -134 --separate-stderr ./throws
	blamed 'was killed by signal 6'
	run -1 --separate-stderr ./throws catch
	blamed 'exited with status 0'
}

@test "Ctrl-C, SIGTERM and a hang-up keep every benchmark's samples" {
	local number status
	for number in 2 15 1; do
		start_waiting
		kill "-$number" "$started"
		status=0
		wait "$started" || status=$?
		((status == 128 + number))
		jq_true --arg number $number '[.benchmarks[].name] == ["first", "culprit", "last"] and .skipped == [] and
			.incomplete.benchmark == null and (.incomplete.reason | test("signal " + $number + " .* while culprit ran"))' out.json
		grep -Eq '^last +[0-9]' table
	done
}

@test "after SIGKILL nothing runs on, and no earlier file passes for this run's" {
	start_waiting
	kill -KILL "$started"
	until_true gone "$worker"
	jq_true '.incomplete.reason != null and .benchmarks == []' out.json
	[[ $(wc -l <out.csv) == 1 ]]
	grep -q '^name,status,' out.csv
	grep -q 'the run is incomplete' out.html
}

@test "a closed pipe costs no file, and is a failure" {
	local closed='import os, signal, sys
read, write = os.pipe()
os.close(read)
os.dup2(write, 1)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])'
	run -1 python3 -c "$closed" "$endings"
	[[ $output == *'cannot write standard output (Broken pipe)'* ]]
	jq_true '.incomplete == null and (.benchmarks | length) == 3' out.json
	ENDING=print AFTER=20 run -141 python3 -c "$closed" "$endings"
	jq_true '(.incomplete.reason | test("Broken pipe")) and (.benchmarks | length) == 3' out.json
}

@test "a format on standard output survives a crash" {
	UPMU_BENCH_OPTIONS='-n 100' ENDING=segv run -139 --separate-stderr "$endings" --json
	jq_true '.incomplete.benchmark == "culprit" and .benchmarks[0].name == "first"' <<<"$output"
}

@test "temporary files left by an earlier run are no obstacle" {
	UPMU_BENCH_SUPERVISOR=0 sh -c 'touch out.json.$$.tmp out.json.tmp; exec "$0"' "$endings"
	jq_true '(.benchmarks | length) == 3' out.json
}

@test "the program keeps its threads, state, signals and exit status" {
	TWICE=1 POOL=1 run -7 --separate-stderr env --default-signal --ignore-signal=CHLD "$endings" --warmup 0
	[[ ${lines[-1]} == 'status 0, 40 calls, same pid, SIGTERM open, SIGPIPE default' ]]
	jq_true '.incomplete == null and all(.warnings[]; .code != "unsupervised")' out.json
}

@test "a run of many benchmarks is rescued whole, under a limit on address space" {
	[[ $build != */sanitize ]] || skip 'ASan needs terabytes of address space'
	ulimit -v 400000
	FAMILIES=3000 ENDING=segv AFTER=2 run -139 --separate-stderr "$endings" --warmup 0 -n 1 --html /dev/null
	jq_true '(.benchmarks | length) == 3002' out.json
}

@test "with no supervisor, exit() is still caught and no stale file is left" {
	export UPMU_BENCH_SUPERVISOR=0
	ENDING=segv run -139 "$endings"
	jq_true '.incomplete != null' out.json
	ENDING='exit' run -1 --separate-stderr "$endings"
	blamed 'called exit()'
}

@test "under a tracer, after a library's thread and in a plug-in, the process does not fork" {
	[[ $build != */sanitize ]] || skip 'the plain build shows this'
	local same_pid='import ctypes, json, os, subprocess, sys
child = subprocess.Popen(sys.argv[2:], preexec_fn=lambda: sys.argv[1] == "trace" and ctypes.CDLL(None).ptrace(0, 0, 0, 0))
while os.WIFSTOPPED(os.waitpid(child.pid, 0)[1]):
    ctypes.CDLL(None).ptrace(7, child.pid, 0, 0)  # PTRACE_CONT
print(json.load(open("out.json"))["context"]["pid"] == child.pid)'
	run -0 --separate-stderr python3 -c "$same_pid" alone "$endings"
	[[ ${lines[-1]} == False ]]
	run -0 --separate-stderr python3 -c "$same_pid" trace "$endings"
	[[ ${lines[-1]} == True && $stderr != *supervisor* ]]

	cat >pool.c <<-'END'
		#include <pthread.h>
		#include <unistd.h>
		static void *idle(void *unused) { pause(); return unused; }
		__attribute__((constructor)) static void start(void) { pthread_t t; pthread_create(&t, 0, idle, 0); }
	END
	link libpool.so gcc -shared -fPIC pool.c
	link pooled gcc "$top/tests/harness/endings.c" -Wl,--no-as-needed -lupmu-bench "$PWD/libpool.so"
	run -0 --separate-stderr python3 -c "$same_pid" alone ./pooled
	[[ ${lines[-1]} == True && $stderr == *'name -lupmu-bench after that library'* ]]

	link plugin.so gcc -shared -fPIC "$top/tests/harness/endings.c" -lupmu-bench
	run -0 --separate-stderr python3 -c "$same_pid" alone python3 -c 'import ctypes; ctypes.CDLL("./plugin.so").upmu_bench_main(1, (ctypes.c_char_p * 2)(b"plugin"))'
	[[ ${lines[-1]} == True && $stderr == *'the harness was loaded late'* ]]
}

@test "a static link is supervised too" {
	[[ $build != */sanitize ]] || skip 'the plain build shows this'
	# shellcheck disable=SC2046
	link linked gcc "$top/tests/harness/endings.c" -l:libupmu-bench.a -lupmu-gpu -lupmu -lm $(pkg-config --libs jansson)
	ENDING=_exit POOL=1 run -1 --separate-stderr ./linked
	blamed 'exited with status 0'
}
