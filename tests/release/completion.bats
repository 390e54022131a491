#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load helpers

# offers WORD...: prints what bash would offer for the last word, on one line between spaces.
offers() {
	bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		_upmu "$1" "${@: -1}" "${@: -2:1}"; echo " ${COMPREPLY[*]} "' \
		"$TOP/user/cli/completion.bash" "$UPMU_BUILD/bin/upmu" "$@"
}

@test "commands" {
	[[ $(offers d) == ' disable doctor ' ]]
	[[ $(offers --v) == ' --version ' ]]
}

@test "every command offers the long options that its help describes, and it knows them all" {
	for command in $(tool_commands); do
		offered=$(offers "$command" --)
		for option in $(long_options "$command"); do
			[[ $offered == *" $option "* ]] || fail "$command does not offer $option"
		done
		for option in $offered; do
			run "$UPMU_BUILD/bin/upmu" "$command" "$option" --help --help
			[[ $output != *'there is no option'* ]]
		done
	done
	[[ $(offers enable --stop) == ' --stop-watchdog ' ]]
}

@test "events, also after a comma or an equals sign" {
	[[ $(offers enable -e page-f) == ' page-faults ' ]]
	[[ $(offers run --events = cycles,page-f) == ' cycles,page-faults ' ]]
}

@test "the words that an option takes" {
	[[ $(offers asm --syntax '') == ' intel att ' && $(offers report -u m) == ' ms ' ]]
	[[ $(offers report --sort = m) == ' min max ' && $(offers list page-f) == ' page-faults ' ]]
}

@test "users, and a command after the double dash" {
	[[ $(offers run --user roo) == *' root '* ]]
	[[ $(offers run -- uname) == *' uname '* ]]
}

@test "file names are left to bash" {
	[[ $(offers profile -o '') == '  ' && $(offers compare '') == '  ' ]]
	[[ $(offers compare --run old new -- uname) == '  ' ]]
}
