# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The cache of downloads and slow builds, which all checkouts share.

CACHE=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/upmu")

digest() {
	sha256sum | cut -c1-10
}

cache_folder() {
	echo "$CACHE/$1-$({
		declare -f "$2"
		printf '%s\n' "${@:3}"
	} | digest)"
}

# cached NAME RECIPE [ARG...]
#
# Prints the folder that "RECIPE FOLDER ARG..." has filled. The folder's name holds a digest of the
# recipe's text and arguments, so checkouts with different recipes never share one. It is filled in
# place, because compilers and kernel headers record their own path, and counts only once it is
# stamped. The recipe runs in a scratch folder that outlives an interruption, so it can resume.
# The text of the functions that a recipe calls is not in the digest.
cached() {
	local dir
	dir=$(cache_folder "$@")
	if [[ ! -e $dir/.done ]]; then
		mkdir -p "$CACHE"
		(cache_fill "$dir" "$@") 9>"$dir.lock"
	fi
	echo "$dir"
}

# The same, but prints nothing if the folder is yet to be filled.
cached_if_ready() {
	local dir
	dir=$(cache_folder "$@")
	[[ ! -e $dir/.done ]] || echo "$dir"
}

cache_fill() {
	local dir=$1 name=$2 recipe=$3
	shift 3
	note "preparing $name (once; log in $dir.log)"
	flock 9
	[[ ! -e $dir/.done ]] || return 0
	rm -rf "$dir"
	mkdir -p "$dir" "$dir.work"
	cd "$dir.work" || return
	attempt "$recipe" "$dir" "$@" </dev/null >"$dir.log" 2>&1
	if ((STATUS)); then
		tail -n 20 "$dir.log" >&2
		die "could not prepare $name; the whole log is $dir.log"
	fi
	touch "$dir/.done"
	rm -rf "$dir.work" "$dir.log"
}
