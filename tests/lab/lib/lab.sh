# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What every lab command sources first.

set -euo pipefail
shopt -s inherit_errexit nullglob

LAB=$(realpath "${BASH_SOURCE[0]%/*}/..")
TOP=$(realpath "$LAB/../..")

# The lab's own failures, kept apart from the statuses that commands commonly return.
LAB_FAILURE=125

die() {
	echo "${0##*/}: $*" >&2
	exit "$LAB_FAILURE"
}

usage_error() {
	echo "${0##*/}: $*; see --help" >&2
	exit 2
}

# Prints the comment at the top of the running script.
show_help() {
	sed -n '3,/^$/s/^# \{0,1\}//p' "$0"
	exit 0
}

# Call with the remaining arguments when $1 is an option that takes a value.
need_value() {
	(($# > 1)) || usage_error "$1 needs a value"
}

need_number() {
	[[ ${2-} =~ ^[1-9][0-9]*$ ]] || usage_error "$1 needs a positive whole number"
}

# need PROGRAM PACKAGE
need() {
	command -v "$1" >/dev/null || die "$1 is missing; install the package $2"
}

# Progress goes to a terminal only: in a pipe, both streams belong to the guest's command.
note() {
	if [[ -t 2 ]]; then
		echo "lab: $*" >&2
	fi
}

# attempt FUNCTION [ARG...]: sets STATUS. Testing it with "if" would turn off errexit inside it.
attempt() {
	set +e
	(
		set -e
		"$@"
	)
	STATUS=$?
	set -e
}

# Runs make without the variables and job server of any make that called the lab.
clean_make() {
	env -i PATH="$PATH" HOME="${HOME-}" TMPDIR="${TMPDIR:-/tmp}" make -s -j"$(nproc)" "$@"
}

# shellcheck source=tests/lab/lib/cache.sh
. "$LAB/lib/cache.sh"
# shellcheck source=tests/lab/lib/debian.sh
. "$LAB/lib/debian.sh"
# shellcheck source=tests/lab/lib/machine.sh
. "$LAB/lib/machine.sh"
# shellcheck source=tests/lab/lib/kernel.sh
. "$LAB/lib/kernel.sh"
# shellcheck source=tests/lab/lib/debug-kernel.sh
. "$LAB/lib/debug-kernel.sh"
# shellcheck source=tests/lab/lib/userland.sh
. "$LAB/lib/userland.sh"
# shellcheck source=tests/lab/lib/initramfs.sh
. "$LAB/lib/initramfs.sh"
# shellcheck source=tests/lab/lib/nested.sh
. "$LAB/lib/nested.sh"
# shellcheck source=tests/lab/lib/qemu.sh
. "$LAB/lib/qemu.sh"
