#!/bin/bash
# SPDX-License-Identifier: MIT
# Cross-checks the latencies of 'upmu asm --table' with llvm-mca's model of this CPU, which has
# errors of its own. Targets: 90% agree within 10%, and on x86-64 'imul rax, rax' is 3 within 5%.
set -euo pipefail
export LC_ALL=C
upmu=${UPMU_BUILD:-$PWD/build}/bin/upmu

# A recent CPU needs a recent LLVM, which Debian installs as llvm-mca-VERSION.
mca=$(compgen -c llvm-mca | sort -V | tail -n 1) || true
cpu=$("$mca" --version 2>/dev/null | sed -n 's/ *Host CPU: //p') || true

# model SNIPPET: cycles for each copy in a chain, or nothing if the model lacks the instruction.
model() {
	{
		[[ $(uname -m) != x86_64 ]] || echo .intel_syntax noprefix
		echo "$1"
	} | "$mca" -mcpu="$cpu" -iterations=1000 -all-views=0 -summary-view 2>/dev/null |
		awk '/^Total Cycles:/ { print $3 / 1000 }' || true
}

check_table() {
	local name latency snippet
	"$upmu" asm --table --json |
		jq -r '.instructions[] | select(.latency) | [.name, .latency, .latency_snippet] | @tsv' |
		while IFS=$'\t' read -r name latency snippet; do
			printf '%s\t%s\t%s\n' "$name" "$latency" "$(model "$snippet")"
		done |
		awk -F '\t' -v cpu="$cpu" '
			BEGIN { printf "%-34s %8s %8s\n", "latencies that differ", "upmu", "llvm-mca" }
			$3 && $2 >= 0.9 * $3 && $2 <= 1.1 * $3 { agree++; next }
			{ printf "%-34s %8.2f %8s\n", $1, $2, $3 ? sprintf("%.2f", $3) : "none" }
			END {
				printf "%d of %d (%.1f%%) are within 10%% of the model of %s; target 90%%\n",
					agree, NR, NR ? 100 * agree / NR : 0, cpu
				exit !(NR >= 50 && agree >= 0.9 * NR)
			}'
}

check_imul() {
	for _ in {1..20}; do
		"$upmu" asm --json 'imul rax, rax'
	done | jq -rs '"\(map(.cycles) | "\(min) \(max)") \(length) \(.[0].source)"' | awk '
		{ least = $1 + 0; most = $2 + 0; runs = $3; source = $4 }
		END {
			printf "imul rax, rax: %.3f to %.3f cycles in %d runs (%s); target 2.85 to 3.15\n",
				least, most, runs, source
			exit !(runs == 20 && least >= 2.85 && most <= 3.15)
		}'
}

status=0
if [[ -z $cpu || $cpu == generic || $cpu == '(unknown)' ]]; then
	echo "asm: no llvm-mca here has a model of this CPU; install a newer one, such as llvm-22" >&2
	status=77
else
	check_table || status=1
fi
[[ $(uname -m) != x86_64 ]] || check_imul || status=1
exit $status
