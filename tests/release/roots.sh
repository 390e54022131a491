# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Real Debian root file systems, made with mmdebstrap and kept in the lab's cache.

# shellcheck source=tests/lab/lib/lab.sh
. "${BASH_SOURCE[0]%/*}/../lab/lib/lab.sh"

# Recipe: debian_root FOLDER SUITE MMDEBSTRAP-OPTION...
debian_root() {
	apt_sources "$2" deb >sources.list
	apt-config dump | { grep -iE '^Acquire::https?::Proxy' || true; } >proxies
	mmdebstrap --mode=root --variant=minbase --aptopt=proxies "${@:3}" "$2" "$1/root.tar" sources.list
}

need_root() {
	((EUID == 0)) || die "only root can enter another root file system; run this with sudo"
}

# Sets WORK to a temporary folder.
make_work_folder() {
	WORK=$(mktemp -d "${TMPDIR:-/var/tmp}/upmu-root.XXXXXX")
	trap 'rm -rf --one-file-system "$WORK"' EXIT
}

# unpack_root NAME SUITE MMDEBSTRAP-OPTION...: makes the folder $ROOT.
unpack_root() {
	local dir
	need mmdebstrap mmdebstrap
	dir=$(cached "root-$1" debian_root "${@:2}")
	mkdir -p "$ROOT"
	tar -x -f "$dir/root.tar" -C "$ROOT" --numeric-owner --exclude='./dev/*'
	cp /etc/{hosts,resolv.conf} "$ROOT/etc/"
	echo force-unsafe-io >"$ROOT/etc/dpkg/dpkg.cfg.d/no-sync"
	# Packages must start no service on the host.
	printf '#!/bin/sh\nexit 101\n' >"$ROOT/usr/sbin/policy-rc.d"
	chmod +x "$ROOT/usr/sbin/policy-rc.d"
}

# The host's folders that enter_root shows at the same path.
SHARED_FOLDERS=(/dev /proc /sys)

# enter_root [NAME=VALUE]... COMMAND...: the mounts are private, and go when the command ends.
enter_root() {
	local proxies
	mapfile -t proxies < <(env | grep -iE '^(https?|no)_proxy=' || true)
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount --propagation private bash -ec '
		root=$1 && shift
		mount --bind "$root" "$root"
		while [[ $1 != -- ]]; do
			mkdir -p "$root$1" && mount --rbind "$1" "$root$1" && shift || exit
		done
		exec chroot "$root" "${@:2}"' bash "$ROOT" "${SHARED_FOLDERS[@]}" -- \
		env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root "${proxies[@]}" "$@"
}
