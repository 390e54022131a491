#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The lab must not take a failure for a pass, nor change what a command prints.

bats_require_minimum_version 1.5.0

setup() {
	lab=$BATS_TEST_DIRNAME
	cd "$BATS_TEST_TMPDIR" || return
}

@test "both streams are byte-exact, and the status is the command's" {
	head -c 20000 /dev/urandom >'odd, name'
	status=0
	"$lab/run" --copy 'odd, name' -- 'cat odd*; sleep 999 & printf "a\r\nb" >&2; exit 42' \
		>out 2>err || status=$?
	# A failure of the lab is explained there.
	cat err
	[ "$status" = 42 ]
	cmp out 'odd, name'
	printf 'a\r\nb' | cmp err -
}

@test "an orphan that ends while a port drains does not cost the verdict" {
	cat >orphan.c <<-'EOF'
		#include <linux/kprobes.h>
		#include <linux/module.h>
		static int end(struct kprobe *p, struct pt_regs *regs)
		{
			kill_pid(find_vpid(1), SIGCHLD, 1);
			return 0;
		}
		static struct kprobe drain = { .symbol_name = "tty_wait_until_sent", .pre_handler = end };
		static int __init start(void) { return register_kprobe(&drain); }
		module_init(start);
		MODULE_LICENSE("GPL");
	EOF
	"$lab/kmod" orphan.c -o orphan.ko
	# On CPU 0, the port's interrupt would send the bytes before the wait began.
	run -42 "$lab/run" --copy orphan.ko -- 'insmod orphan.ko && taskset -p 2 1 && exit 42'
}

@test "a kernel warning fails a command that succeeds" {
	cat >warn.c <<-'EOF'
		#include <linux/module.h>
		static int __init warn(void) { WARN(1, "on purpose"); return 0; }
		module_init(warn);
		MODULE_LICENSE("GPL");
	EOF
	"$lab/kmod" warn.c -o warn.ko
	run -125 "$lab/run" --copy warn.ko -- 'insmod warn.ko; true'
	[[ $output == *'on purpose'*'the kernel complained'* ]]
}

@test "a guest that hangs, or that ends early, fails" {
	run -125 "$lab/run" --timeout 1 -- 'while :; do :; done'
	[[ $output == *'no result after 1 s'* ]]
	run -125 "$lab/run" --append rdinit=/bin/none -- true
	[[ $output == *'Kernel panic'* ]]
}

@test "the harness reports each way to fail, and cleans up between tests" {
	cat >sample.sh <<-'EOF'
		test_messy() { tail -f /dev/null & echo 0 >/sys/devices/system/cpu/cpu1/online; echo hidden; }
		test_clean() { expect_failure pidof tail; expect_eq "$(nproc)" 2; }
		test_command() { echo shown; false; echo unreached; }
		test_slow() { sleep 9; }
	EOF
	printf 'sample test_%s 2\n' messy clean command slow absent >plan
	run -0 "$lab/run" --copy sample.sh --copy plan --copy "$lab/harness" \
		--copy "$lab/../guest/lib.sh" -- 'sh harness'
	[ "$(grep -v '^#' <<<"$output")" = "$(
		printf 'ok sample test_%s\n' messy clean
		printf 'not ok sample test_%s\n' command slow absent
	)" ]
	[[ $output == *'# shown'*'no result after 2 s'* && $output != *@(hidden|unreached)* ]]
}

@test "on parallel CPUs, none keeps running code that another has changed" {
	for machine in arm64 intel; do
		"$lab/prepare" $machine/6.1
		run -0 "$lab/run" --machine $machine --threads -- 'bare-patch 200'
		[ "$output" = 0 ]
	done
}

@test "a host that is not Debian finds a Debian mirror" {
	# shellcheck disable=SC2016
	run -0 env -u UPMU_MIRROR bash -c '. "$0/lib/lab.sh"; host_source() { :; }; debian_mirror' "$lab"
	[[ $output == http*://*/debian ]]
}

@test "bad arguments get a sentence and boot nothing" {
	run -2 "$lab/run" --machine sparc -- true
	[[ $output == *"no machine 'sparc'; choose from: arm64"* ]]
	run -2 "$lab/run" --cpus 0 -- true
	run -2 "$lab/run" --copy absent -- true
	run -2 "$lab/run" --kernel
	run -2 "$lab/run"
	run -2 "$lab/../guest/run" absent
}
