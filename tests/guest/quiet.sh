# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# append: isolcpus=1 nohz_full=1 nowatchdog
# A held, isolated core is left alone.

TRACING=/sys/kernel/tracing

start_tracing() {
	local event
	for event in timer/timer_expire_entry timer/hrtimer_expire_entry ipi/ipi_entry \
		workqueue/workqueue_execute_start irq/irq_handler_entry irq_vectors/irq_work_entry \
		irq_vectors/call_function_entry irq_vectors/call_function_single_entry; do
		[ ! -e $TRACING/events/$event ] || echo 1 >$TRACING/events/$event/enable
	done
}

# Of what reached CPU 1 since the last call: every IPI, and every timer and work item but Linux's
# own tick, sleeps and statistics.
disturbances() {
	cat $TRACING/per_cpu/cpu1/trace >trace
	echo >$TRACING/per_cpu/cpu1/trace
	grep -Ev '^#|tick_|hrtimer_wakeup|arch_timer|vmstat_|Timer broadcast' trace || true
}

# expect_quiet: a reader works and sleeps there for ten seconds, while others ask about the core.
expect_quiet() {
	start_tracing
	mkfifo go
	"$@" bare-reader "$CYCLES_AT" cpu=1 count 'sh=cat go' spin=20 'sh=sleep 10' count >counts &
	wait_for test -s counts
	: >go
	usleep 50000
	disturbances >/dev/null
	upmu status
	as_nobody upmu status -C 1
	sleep 8
	expect_eq "$(disturbances)" ''
	# The trace does show an IPI that was asked for.
	upmu status -C 1
	expect_match "$(disturbances)" 'call_function|Function call'
	wait $!
	expect_lines "$(cat counts)" 3 "$MILLION_CYCLES"
}

test_machine_wide() {
	enable_counters
	expect_quiet
}

test_lease() {
	insmod /upmu.ko
	expect_quiet upmu run --
}
