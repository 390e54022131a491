# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# What upmu list says of an emulated PMU.

verdict() {
	printf '%s\n' "$out" | awk -v name="$1" '$1 == name { print $3 }'
}

generic_verdicts() {
	printf '%s\n' "$out" | awk '$2 == "hardware" { print $1, $3 }'
}

test_list_needs_neither_module_nor_perf() {
	local with_perf paranoid
	expect_status 0 upmu list
	expect_eq "$err" ""
	expect_eq "$(verdict cycles) $(verdict instructions)" "yes yes"
	with_perf=$(generic_verdicts)
	expect_match "$with_perf" ' no$'

	paranoid=$(cat /proc/sys/kernel/perf_event_paranoid)
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	expect_status 0 as_nobody upmu list
	echo "$paranoid" >/proc/sys/kernel/perf_event_paranoid
	expect_match "$err" 'perf cannot be asked'
	expect_eq "$(generic_verdicts)" "$with_perf"
	expect_eq "$(verdict LLC-loads) $(verdict cpu-migrations) $(verdict page-faults)" "unknown no yes"
}

test_list_knows_what_needs_no_privilege() { # machines: arm64
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	expect_status 0 as_nobody upmu list
	expect_eq "$(verdict alignment-faults) $(verdict emulation-faults) $(verdict cpu-migrations)" 'yes yes no'
}

test_list_knows_what_an_arm_core_lacks() { # machines: arm64
	expect_status 0 upmu list retired
	expect_eq "$(verdict inst_retired) $(verdict CID_WRITE_RETIRED)" "yes no"
	expect_status 0 upmu list inst_spec_exec_load --json
	expect_match "$out" '"config": "0x70"'
}

# Debian 12's libpfm4 is older than Alder Lake.
test_list_has_the_models_own_events() { # machines: intel intel-icl amd amd-v2
	expect_status 0 upmu list retired
	expect_match "$out" '^(INST_RETIRED:ANY_P|RETIRED_INSTRUCTIONS) +libpfm4 +yes'
}
