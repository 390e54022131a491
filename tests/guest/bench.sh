# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# The harness, on each source that has counters.

SHORT='--warmup 100us --sample-time 20us --samples 3'

# column NAME: "benchmark=value" for each row of the CSV in $out.
column() {
	echo "$out" | awk -F , -v name="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i; next }
		{ printf "%s%s=%s", (NR > 2 ? " " : ""), $1, at ? $at : "no such column" }'
}

# expect_exact SOURCE COMMAND...
expect_exact() {
	local source="$1"
	shift
	# shellcheck disable=SC2086
	expect_status 0 "$@" $SHORT --csv
	expect_eq "$(column instructions:u)" \
		'nops_0=0 nops_1=1 nops_7=7 twin_7=7 nops_1000=1000 paused_5=5 constants_3=3' "$*"
	expect_match "$(column counter_source)" "^nops_0=$source "
}

test_k_instructions_count_k_with_the_module() {
	insmod /upmu.ko
	expect_exact module upmu run --stop-watchdog -- bench-known
	upmu enable --stop-watchdog >/dev/null
	expect_exact module as_nobody bench-known
	expect_match "$(column counter_scope)" '^nops_0=core '
	expect_eq "$(echo "$err" | grep 'optimised away' | cut -d : -f 3)" ' nops_0'
	expect_match "$(column ipc)" 'nops_1000=(0\.5|1) '
}

test_k_instructions_count_k_with_perf() {
	expect_exact 'perf-(mmap|read)' bench-known
	expect_exact perf-read bench-known --source perf-read --iterations 1
}

# These need a second pass on every core but those with eleven counters for them.
test_more_events_than_counters_take_more_passes() { # except: intel-icl intel-hybrid
	local same=r00c0 events
	case $MACHINE in arm64*) same=r0008 ;; apple) same=r008c ;; esac
	events=cycles:k,cycles:uk,cycles,instructions:k,instructions:uk,instructions,$same:k,$same:uk,$same
	events=$events,ref-cycles,page-faults
	# shellcheck disable=SC2086
	expect_status 0 bench-known $SHORT -f nops_7 -e "$events" --json results.json
	expect_match "$out" 'in [2-4] passes; :u is user mode only; :k is kernel mode only'
	expect_status 0 upmu compare results.json results.json
	expect_eq "$(echo "$out" | grep -Ec '^nops_7 +(instructions|r[0-9a-f]+):u +7 +7 +0% +exact +same$')" 2 "$out"
}

test_all_generic_events_at_once() {
	local events=cycles,instructions,cache-references,cache-misses,branches,branch-misses,bus-cycles
	events=$events,stalled-cycles-frontend,stalled-cycles-backend,cpu-clock,task-clock,page-faults
	events=$events,context-switches,cpu-migrations,minor-faults,major-faults,alignment-faults
	insmod /upmu.ko
	case $MACHINE in intel* | amd*) echo 0 >/proc/sys/kernel/nmi_watchdog ;; esac
	# shellcheck disable=SC2086
	expect_status 0 bench-known $SHORT -f nops_7 --source module -e "$events,emulation-faults" --csv
	expect_eq "$(column instructions:u) $(column major-faults) $(column counter_source)" \
		'nops_7=7 nops_7=0 nops_7=module'
	expect_match "$out" ',unsupported,'
}

test_clocks_still_run_beside_counters_with_other_events() {
	insmod /upmu.ko
	upmu enable --stop-watchdog -e cycles >/dev/null
	# shellcheck disable=SC2086
	expect_status 0 bench-known $SHORT -f nops_7 -e instructions,page-faults --csv
	expect_eq "$(column instructions:u) $(column page-faults)" 'nops_7=unsupported nops_7=0'
	expect_match "$(column real_time)" '=[0-9]'
	expect_match "$err" 'instructions:u: .*cycles'
}

test_a_gate_sees_more_instructions_and_another_filter() {
	# Results from two types of core could not be compared.
	# shellcheck disable=SC2086
	{
		bench-known $SHORT --cpu 1 -f nops_7 --json old.json
		bench-known $SHORT --cpu 1 -f twin_7 --json | sed s/twin_7/nops_7/ >twin.json
		bench-known $SHORT --cpu 1 -f nops_1000 --json | sed s/nops_1000/nops_7/ >more.json
		bench-known $SHORT --cpu 1 -f nops_7 -e instructions:uk --json kernel.json
	} >/dev/null 2>&1
	expect_status 0 upmu compare --fail-above instructions=0% old.json twin.json
	expect_status 3 upmu compare --fail-above instructions=1% old.json more.json
	expect_match "$out" 'instructions:u +7 +1000 .* exact +more'
	expect_status 3 upmu compare --fail-above instructions=1% old.json kernel.json
	expect_match "$err" 'another filter'
}
