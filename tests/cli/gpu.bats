#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The CUDA example, and so the timer and the harness's column, with drivers that have no GPU.
# shellcheck disable=SC2154

load common

setup() {
	build=${UPMU_BUILD:-$PWD/build}
}

# example DRIVER_FOLDER ARG...
example() {
	LD_LIBRARY_PATH=$1 "$build/examples/cuda-kernel" --filter saxpy/1024 --iterations 4 "${@:2}"
}

@test "the GPU column has the stand-in's 250 us for each launch" {
	run -0 --separate-stderr example "$build/tests/gpu" --json
	jq_true '.context.gpu == "Stand-in GPU 0" and [.benchmarks[].gpu_time] == [250000]' <<<"$output"
	run -0 --separate-stderr example "$build/tests/gpu"
	[[ ${lines[0]} == *" cpu "*" gpu "* && ${lines[1]} == *"250.0 us"* ]]
}

@test "a driver that cannot be loaded is unavailable" {
	echo "no library" >"$BATS_TEST_TMPDIR/libcuda.so.1"
	run -0 --separate-stderr example "$BATS_TEST_TMPDIR"
	[[ $stderr == *"GPU time is unavailable: NVIDIA's driver cannot be loaded"* ]]
	[[ ${lines[1]} == *skipped* ]]
}

@test "a library that lacks the calls is unavailable" {
	cc -shared -x c /dev/null -o "$BATS_TEST_TMPDIR/libcuda.so.1"
	run -0 --separate-stderr example "$BATS_TEST_TMPDIR"
	[[ $stderr == *"GPU time is unavailable: libcuda.so.1 has no cuInit"* ]]
}

@test "with no driver, the column says so and the CPU's times stand" {
	echo "no library" >"$BATS_TEST_TMPDIR/libcuda.so.1"
	LD_LIBRARY_PATH=$BATS_TEST_TMPDIR run -0 --separate-stderr "$build/tests/harness/sample" \
		--filter on_gpu --samples 6
	[[ ${lines[0]} == *" cpu "*" gpu "* && ${lines[1]} =~ ^on_gpu\ +[0-9].*\ unavailable\  ]]
	[[ $stderr == *"GPU time is unavailable: NVIDIA's driver cannot be loaded"* ]]
}
