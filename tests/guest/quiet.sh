# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# append: isolcpus=1 nowatchdog transparent_hugepage=never deferred_probe_timeout=0
# A held, isolated core is left alone. khugepaged and the time-out of deferred probes would wake it.

TRACING=/sys/kernel/tracing

start_tracing() {
	local event
	for event in timer/timer_expire_entry timer/hrtimer_expire_entry ipi/ipi_entry \
		workqueue/workqueue_queue_work workqueue/workqueue_execute_start \
		irq/irq_handler_entry irq_vectors/irq_work_entry \
		irq_vectors/call_function_entry irq_vectors/call_function_single_entry; do
		[ ! -e $TRACING/events/$event ] || echo 1 >$TRACING/events/$event/enable
	done
}

# Of what reached CPU 1 since the last call, all but the tick, the end of the reader's sleeps, and
# Linux's timer for real-time tasks. Linux's own housekeeping also leaves coarse timers and work items
# there, so those count if they are the module's, or run a function on another's behalf.
disturbances() {
	cat $TRACING/per_cpu/cpu1/trace >trace
	echo >$TRACING/per_cpu/cpu1/trace
	awk '/\[upmu\]|_(on|for)_cpu/ ||
		!/^#|tick_|hrtimer_wakeup|arch_timer|Timer broadcast|sched_rt_period| timer_expire| workqueue_/' trace
}

# expect_quiet [COMMAND...]: a reader works and sleeps there for eight seconds, while others ask
# about the core, and take another lease.
expect_quiet() {
	local sleeps
	# Linux would otherwise gather statistics there, and end the sleeps from the other CPU.
	echo 600 >/proc/sys/vm/stat_interval
	echo 0 >/proc/sys/kernel/timer_migration
	start_tracing
	sleeps=$(seq 20 | sed 's/.*/sleep/')
	# shellcheck disable=SC2086 # one step a word
	"$@" bare-reader "$CYCLES_AT" cpu=1 count $sleeps spin=20 $sleeps count >counts &
	sleep 3
	disturbances >/dev/null
	upmu status
	# A new lease's events are tried on one CPU of each type, and CPU 1 may be alone of its type.
	[ $# = 0 ] || case $MACHINE in
	intel-hybrid | arm64-biglittle | apple) upmu run -C 0 -- true ;;
	*) "$@" true ;;
	esac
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

test_doctor_counts_there_only_if_asked() {
	enable_counters
	expect_match "$(upmu doctor)" '^ok +loop: CPU 0: '
	expect_match "$(upmu doctor -C 1)" '^ok +loop: CPU 1: '
}

test_lease() {
	insmod /upmu.ko
	expect_quiet upmu run --
}
