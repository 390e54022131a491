# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of the command line share.

bats_require_minimum_version 1.5.0

# jq_true JQ-ARGUMENT...: the filter gives at least one result, and none that is false or null.
# 'jq -e' would accept empty input, and looks at the last result alone.
jq_true() {
	local results

	results=$(jq -c "$@") || return
	if [[ -z $results ]] || grep -qxE 'false|null' <<<"$results"; then
		echo "not true: jq $*" >&2
		echo "it gave: ${results:-nothing}" >&2
		return 1
	fi
}
