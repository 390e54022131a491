#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The commands that control the module, on a machine where it is not loaded.
# shellcheck disable=SC2154,SC2016 # run sets stderr and stderr_lines; jq has variables too

load common

upmu() {
	"${UPMU_BUILD:-$PWD/build}/bin/upmu" "$@"
}

# refused STATUS PATTERN ARGUMENT...: one sentence with a cure, and no result.
refused() {
	run "-$1" --separate-stderr upmu "${@:3}"
	echo "$stderr"
	[ "$output" = '' ]
	[ "${#stderr_lines[@]}" = 1 ]
	[[ $stderr == 'upmu: '*'; '* ]]
	[[ $stderr =~ $2 ]]
}

without_module() {
	[ ! -e /sys/module/upmu ] || skip 'the module is loaded here'
}

@test "each command's help and man page have the same options" {
	for command in enable disable status doctor selftest run; do
		run -0 --separate-stderr upmu "$command" --help
		[[ ${lines[0]} == "Usage: upmu $command "*--json* ]]
		[ "$stderr" = '' ]
		helped=$(grep -Eo '^  (-., |    )--[a-z-]+' <<<"$output" | grep -o -- '--.*' | sort)
		manual=$(sed -n 's/\\-/-/g; /^\.TP/{n; s/\\-/-/g; p}' "user/man/upmu-$command.1" |
			grep -Eo -- '--[a-z-]+' | sort)
		[ "$helped" = "$manual" ]
	done
}

@test "an unknown event gets a suggestion" {
	refused 2 "did you mean 'cycles'" enable -e cyles
	refused 2 "did you mean 'instructions'" run -e cycles,instrutions -- true
}

@test "a software event is refused by name" {
	refused 2 "'page-faults' is not a hardware event" enable -e cycles,page-faults
	refused 2 "'ticks' is not a hardware event" run -e ticks -- true
}

@test "bad CPU lists" {
	for command in enable status doctor selftest run; do
		refused 2 'not a list of CPUs' "$command" -C one
		refused 2 'not a list of CPUs' "$command" -C ''
		refused 1 'there is no CPU 8191; choose from [0-9]' "$command" -C 8191
	done
}

@test "usage errors" {
	refused 2 'no option -e' disable -e cycles
	refused 2 'no option --force' enable --force
	refused 2 '-e needs a value' enable -e
	refused 2 "'cycles' is not an option" enable cycles
	refused 2 'given twice' enable -e cycles -e instructions
	refused 2 'command to run is missing' run -e cycles --
	refused 1 "there is no user 'no such user'" run --user 'no such user' -- true
}

@test "with no module, each command says so, and run starts nothing" {
	without_module
	for command in enable disable status 'status --watch' 'status --json'; do
		# shellcheck disable=SC2086 # a command and its option
		refused 1 'not loaded; .*modprobe upmu' $command
	done
	refused 1 'not loaded' run -- touch "$BATS_TEST_TMPDIR/ran"
	[ ! -e "$BATS_TEST_TMPDIR/ran" ]
}

@test "doctor names the missing module and its cure, as text and as JSON" {
	without_module
	run -1 --separate-stderr upmu doctor
	[[ $output == *$'problem  module: the module is not loaded\n'* ]]
	[[ $output == *'cure: '* && $output != *$'\e'* ]]
	[ "$stderr" = '' ]
	run -1 --separate-stderr upmu doctor --json
	jq_true '.problems == ([.findings[] | select(.level == "problem")] | length)
		and (.findings | any(.check == "module" and .level == "problem"))' <<<"$output"
}

@test "selftest describes the machine and not the host, and fails if it could count nothing" {
	run --separate-stderr upmu selftest --json
	jq_true --arg kernel "$(uname -r)" --argjson status "$status" '
		keys == ["checks", "core_types", "costs", "hypervisor", "kernel", "module", "upmu", "version"]
		and .kernel == $kernel and (.core_types[0].model | length > 0)
		and (($status == 0) == (.checks | any(.result == "right") and all(.result != "wrong")))
		' <<<"$output"
	[[ $status == 0 || $stderr == 'upmu: '*"'upmu doctor'"* ]]
}

@test "a refusal passes no control character to the terminal" {
	refused 1 'a.+\[31mb' report $'a\e[31mb'
	[[ $stderr != *$'\e'* ]]
	refused 2 'no command' $'two\nlines'
}
