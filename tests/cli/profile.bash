# SPDX-License-Identifier: MIT
# For the profiler's bats tests: "load profile". Programs to be profiled are in profile/.

load common

BUILD=${UPMU_BUILD:-$BATS_TEST_DIRNAME/../../build}
SOURCES=$BATS_TEST_DIRNAME/profile
PATH=$BUILD/bin:$BATS_FILE_TMPDIR:$PATH

setup() {
	# Counters need descriptors between the two limits, whichever ones were inherited.
	ulimit -Sn 512
	cd "$BATS_TEST_TMPDIR" || return
}

# instrument COMPILER NAME SOURCE [FLAG]...: puts the program NAME on PATH.
instrument() {
	"$1" -O2 -g -finstrument-functions -D_GNU_SOURCE -I"$BATS_TEST_DIRNAME/../../user/include" \
		-o "$BATS_FILE_TMPDIR/$2" "$SOURCES/$3" -pthread "${@:4}"
}

# A sanitized libupmu needs the sanitizers' libraries in any program that links it.
sanitizers() {
	if readelf -d "$BUILD/lib/libupmu.so" | grep -q libasan; then
		echo -fsanitize=address,undefined
	fi
}

record() {
	upmu profile --clock-only --quiet "$@"
}

# is EXPECTED COMMAND...
is() {
	local actual
	actual=$("${@:2}")
	[ "$actual" = "$1" ] || {
		printf 'expected: %s\n     got: %s\n' "$1" "$actual" >&2
		return 1
	}
}

# holds FILTER [OPTION]...: the jq filter is true of the report. f(NAME) is a function's row.
holds() {
	upmu report --json "${@:2}" >report.json
	jq_true "def f(n): .functions[] | select(.function == n);
		del(.notes[]? | select(test(\"tick rate\"))) | $1" report.json >/dev/null || {
		head -c 4000 report.json >&2
		return 1
	}
}

# calls NAME [OPTION]...
calls() {
	upmu report --json "${@:2}" | jq --arg n "$1" '.functions[] | select(.function == $n).calls'
}

# Every path of the tree as "a/b/c=CALLS", sorted, on one line.
paths() {
	upmu report --json --tree "$@" | jq -r '[foreach .tree[] as $n ([];
		.[:$n.depth - 1] + [$n.function]; join("/") + "=\($n.calls)")] | sort | join(" ")'
}

# Self times add up to the whole. No thread's exceed the run, and a call's times are in order.
adds_up() {
	# shellcheck disable=SC2016
	holds '.elapsed_ns as $run | ([.threads[].functions[].self_ns] | add) == .total_ns and
		all(.threads[].functions; ([.[].self_ns] | add) as $sum | $sum <= $run and
			all(.[]; .self_ns <= .total_ns and .total_ns <= $sum and
				.min_ns <= .avg_ns and .avg_ns <= .max_ns))' --threads
}
