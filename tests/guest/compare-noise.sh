# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel
# cpu-flags: pmu-noise=on
# compare and asm on a PMU that, as hardware does, counts an instruction for each interrupt.

make_programs() {
	cp "$(which compare-body)" same
	cp same more
}

# measure PROGRAM ITERATIONS FILE: samples so long that every one holds ticks of the timer.
measure() {
	"./$1" -e instructions --warmup 1ms -n "$2" --samples 5 --json "$3" >/dev/null 2>&1
}

test_files_show_one_instruction() {
	make_programs
	measure same 14000 old.json
	measure same 5000 same.json
	measure more 5000 more.json
	expect_status 0 upmu compare --fail-above instructions=0% old.json same.json
	expect_match "$out" 'instructions:u .* 0% +exact +same$'
	expect_status 3 upmu compare --fail-above instructions=0% old.json more.json
	expect_match "$out" 'instructions:u .* \+0\.10% +exact +more$'
}

test_pairs_show_one_instruction() {
	make_programs
	expect_status 0 upmu compare --run --max-pairs 30 -e instructions ./same ./same -- --max-time 2ms
	expect_match "$out" 'instructions:u .* 0% +exact +same$'
	expect_status 0 upmu compare --run --max-pairs 30 -e instructions ./same ./more -- --max-time 2ms
	expect_match "$out" 'instructions:u .* \+0\.10% +exact +more$'
}

test_asm_counts_exactly() {
	printf '\271\003\000\000\000\377\311\165\374' >seven.bin # mov ecx, 3; 1: dec ecx; jnz 1b
	expect_status 0 upmu asm --max-time 0.003 --code seven.bin
	expect_match "$out" '^ +7\.00  instructions:u$'
	expect_status 0 upmu asm --max-time 0.003 --unroll 100 --loops 2000 --code seven.bin
	expect_match "$out" '^ +7\.00  instructions:u$'
}
