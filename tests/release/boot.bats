#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# /etc/upmu.conf, as people save it.
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	fake upmu "printf '[%s]' \"\$@\""
}

# gives TEXT ARGUMENTS: the file TEXT, with printf's escapes, runs the tool with those arguments.
gives() {
	printf %b "$1" >upmu.conf
	run -0 "$TOP/dkms/enable-at-boot" bin/upmu upmu.conf
	[[ $output == "$2" ]]
}

# refused TEXT SENTENCE
refused() {
	printf %b "$1" >upmu.conf
	run -1 "$TOP/dkms/enable-at-boot" bin/upmu upmu.conf
	[[ $output == "upmu: upmu.conf, line $2"* && ${#lines[@]} == 1 ]]
}

@test "no file, an empty one and the shipped one give the defaults" {
	[[ $("$TOP/dkms/enable-at-boot" bin/upmu none) == '[enable]' ]]
	gives '' '[enable]'
	gives "$(<"$TOP/dkms/upmu.conf")" '[enable]'
	gives 'events=\ncpus = ""\nstop-watchdog = # later' '[enable]'
}

@test "the shipped examples are valid" {
	gives "$(sed 's/^#\([a-z]\)/\1/' "$TOP/dkms/upmu.conf")" '[enable][-e][cycles,instructions][-C][2-3]'
}

@test "byte-order marks, line ends, quotes, comments and spellings make no difference" {
	want='[enable][-e][cycles, branches][-C][1,3][--stop-watchdog]'
	gives 'events=cycles, branches\ncpus=1,3\nstop-watchdog=yes' "$want"
	gives '\xef\xbb\xbfEVENTS="cycles, branches"\r\nCPUS=\x271,3\x27\r\nSTOP_WATCHDOG=1\r\n' "$want"
	gives '; it\x27s ours\r\tevents = cycles, branches\t# "two"\rcpus = 1, 3;\rexport Stop-Watchdog=True' "$want"
	iconv -t UTF-16 upmu.conf >wide.conf
	[[ $("$TOP/dkms/enable-at-boot" bin/upmu wide.conf) == "$want" ]]
}

@test "a value is text, and is never run" {
	gives 'events = cpu/event=0xc2,umask=1/:uk' '[enable][-e][cpu/event=0xc2,umask=1/:uk]'
	gives "events = \"\$(touch ran) * #\"" "[enable][-e][\$(touch ran) * #]"
	[[ ! -e ran ]]
}

@test "a mistake is named with its line, and nothing is enabled" {
	refused '#\r\nevnts = cycles\r\n' "2: there is no setting 'evnts'"
	refused 'cpus = 1\ncycles' '2: this is no setting'
	refused 'events = "cycles' '1: the quotes do not match'
	refused 'stop-watchdog = maybe' "1: stop-watchdog is 'maybe'"
	refused 'events = cycles\n\nEVENTS = branches' '3: events was already set on line 1'
	run -1 "$TOP/dkms/enable-at-boot" bin/upmu bin
	[[ $output == 'upmu: cannot read bin as text;'* ]]
}

@test "the real tool takes the arguments" {
	printf 'events = cylces\ncpus = 0\nstop-watchdog = on\n' >upmu.conf
	run ! "$TOP/dkms/enable-at-boot" "$UPMU_BUILD/bin/upmu" upmu.conf
	[[ $output != *'no option'* && $output == upmu:* ]]
}
