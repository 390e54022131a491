# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The cache of downloads and slow builds, which all checkouts share.

CACHE=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/upmu")

digest() {
	sha256sum | cut -c1-10
}

# cached NAME RECIPE [ARG...]
#
# Prints the folder that "RECIPE FOLDER ARG..." has filled. The folder's name holds a digest of the
# recipe's text and arguments, so checkouts with different recipes never share one. It is filled in
# place, because compilers and kernel headers record their own path, and counts only once it is
# stamped. The recipe runs in a scratch folder that outlives an interruption, so it can resume.
cached() {
	local name=$1 recipe=$2 dir
	shift 2
	dir=$CACHE/$name-$({
		declare -f "$recipe"
		printf '%s\n' "$@"
	} | digest)
	if [[ ! -e $dir/.done ]]; then
		mkdir -p "$CACHE"
		(cache_fill "$name" "$dir" "$recipe" "$@") 9>"$dir.lock"
	fi
	echo "$dir"
}

cache_fill() {
	local name=$1 dir=$2 recipe=$3 status
	shift 3
	note "preparing $name (once; log in $dir.log)"
	flock 9
	[[ ! -e $dir/.done ]] || return 0
	rm -rf "$dir"
	mkdir -p "$dir" "$dir.work"
	# Testing the subshell with "if" or "||" would turn off errexit inside it.
	set +e
	(
		set -e
		cd "$dir.work"
		"$recipe" "$dir" "$@"
	) </dev/null >"$dir.log" 2>&1
	status=$?
	set -e
	if ((status)); then
		tail -n 20 "$dir.log" >&2
		die "could not prepare $name; the whole log is $dir.log"
	fi
	touch "$dir/.done"
	rm -rf "$dir.work" "$dir.log"
}
