# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Debian packages of any suite and architecture, through a private apt state: nothing is installed.

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# host_source SUFFIX: the address from which this host takes its own suite plus SUFFIX.
host_source() {
	grep -qx 'ID=debian' /etc/os-release || return 0
	local codename
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk -v suite="^($codename|(old)*stable|testing|unstable|sid)$1\$" \
			'$1 ~ suite && $2 == "main" && !seen++ { print $3 }'
}

debian_mirror() {
	local mirror=${UPMU_MIRROR:-$(host_source '')}
	if [[ ! $mirror && -r /usr/sbin/debootstrap ]]; then
		mirror=$(sed -n 's/^DEF_MIRROR="\(.*\)"$/\1/p' /usr/sbin/debootstrap)
	fi
	[[ $mirror ]] || die "no Debian mirror is known; set UPMU_MIRROR, or install debootstrap"
	echo "${mirror%/}"
}

# apt_sources SUITE KIND
apt_sources() {
	local suite=$1 line="$2 [signed-by=$KEYRING]" mirror security
	mirror=$(debian_mirror)
	security=${UPMU_SECURITY_MIRROR:-}
	[[ $security || ${UPMU_MIRROR-} ]] || security=$(host_source -security)
	echo "$line $mirror ${suite%-backports} main"
	if [[ $suite == *-backports ]]; then
		echo "$line $mirror $suite main"
	elif [[ $2 == deb && $suite != bullseye ]]; then
		# Debian 11's security archive lists packages that it no longer holds.
		echo "$line ${security:-$mirror-security} $suite-security main"
	fi
}

# apt_config FOLDER SUITE ARCH: read after the host's configuration, whose proxies stay in force.
apt_config() {
	cat <<-EOF
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		#clear APT::Architectures;
		#clear Acquire::IndexTargets::deb::DEP-11;
		#clear Acquire::IndexTargets::deb::CNF;
		APT::Architecture "$3";
		APT::Architectures { "$3"; };
		APT::Default-Release "";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::GzipIndexes "false";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::Cache "$1";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::Preferences "$1/preferences";
		Dir::Etc::PreferencesParts "$1/empty";
		Dir::Etc::SourceList "$1/sources.list";
		Dir::Etc::SourceParts "$1/empty";
		Dir::State "$1";
		Dir::State::Lists "$1/lists";
		Dir::State::status "$1/status";
	EOF
}

# apt_use SUITE ARCH: points the functions below at that archive. ARCH may be "source".
apt_use() {
	local suite=$1 arch=$2 kind=deb dir=$CACHE/apt/$1-$2
	need apt-get "apt (the lab needs Debian or Ubuntu)"
	[[ -r $KEYRING ]] || die "$KEYRING is missing; install the package debian-archive-keyring"
	[[ $arch != source ]] || kind=deb-src arch=$HOST_ARCH
	APT=(-c "$dir/apt.conf")
	mkdir -p "$dir"/{lists/partial,archives/partial,empty}
	(
		flock 8
		apt_sources "$suite" "$kind" >"$dir/sources.new"
		# Old lists name versions that have left the archive.
		if cmp -s "$dir"/sources.{new,list} && [[ $(find "$dir" -name updated -mmin -360) ]]; then
			exit 0
		fi
		rm -f "$dir/updated"
		cp "$dir"/sources.{new,list}
		apt_config "$dir" "$suite" "$arch" >"$dir/apt.conf"
		printf 'Package: linux-*\nPin: release n=%s\nPin-Priority: 500\n' "$suite" >"$dir/preferences"
		: >"$dir/status"
		apt-get "${APT[@]}" -q --error-on=any update
		touch "$dir/updated"
	) 8>"$dir/lock"
}

# apt_dependencies PACKAGE PATTERN: the direct dependencies that match, as NAME or NAME=VERSION.
apt_dependencies() {
	apt-cache "${APT[@]}" show --no-all-versions "$1" | sed -n 's/^Depends: //p' | tr ',' '\n' |
		sed -E 's/^ //; s/ \(= ([^)]*)\)/=\1/; s/ .*//' | { grep -E "$2" || true; }
}

# apt_closure PACKAGE...: those packages and all that they depend on.
apt_closure() {
	apt-get "${APT[@]}" --simulate install "$@" | awk '$1 == "Inst" { print $2 }'
}

# apt_download PACKAGE...: into the current folder; prints the files' names.
apt_download() {
	apt-get "${APT[@]}" -q download "$@" >&2
	# apt lists only the files that the current folder lacks.
	(cd "${APT[1]%/*}/empty" && apt-get "${APT[@]}" download --print-uris "$@") | cut -d' ' -f2
}

# apt_unpack FOLDER PACKAGE...
apt_unpack() {
	local dir=$1 debs deb link
	shift
	debs=$(apt_download "$@")
	for deb in $debs; do
		dpkg-deb -x "$deb" "$dir"
	done
	find "$dir" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$dir$(readlink "$link")" "$link"
	done
}

# Recipe: packages FOLDER SUITE ARCH PACKAGE...
packages() {
	apt_use "$2" "$3"
	apt_unpack "$1" "${@:4}"
}

# Recipe: the same, with their dependencies.
packages_with_dependencies() {
	local all
	apt_use "$2" "$3"
	all=$(apt_closure "${@:4}")
	# shellcheck disable=SC2086 # a list of names
	apt_unpack "$1" $all
}

# Makes the programs under FOLDER run on the C library that was unpacked beside them, so that a
# suite's compiler works on an older or newer host without a chroot.
relocate_programs() {
	local dir=$1 libs file loader
	need patchelf patchelf
	libs=$dir/usr/lib/$(triplet "$HOST_ARCH"):$dir/lib/$(triplet "$HOST_ARCH")
	loader=$(find "$dir" -name 'ld-linux-*' -path "*/lib/$(triplet "$HOST_ARCH")/*" -print -quit)
	find "$dir" -type f -perm -u+x ! -name '*.so*' | while read -r file; do
		if patchelf --print-interpreter "$file" &>/dev/null; then
			patchelf --force-rpath --set-rpath "$libs" "$file"
			patchelf --set-interpreter "$loader" "$file"
		fi
	done
}

# linux_source FOLDER [MEMBER...]: unpacks the source of the default kernel series, or part of it.
linux_source() {
	local dir=$1 deb
	shift
	apt_use bookworm "$HOST_ARCH"
	deb=$(apt_download linux-source-6.1)
	mkdir -p "$dir"
	dpkg-deb --fsys-tarfile "$deb" | tar -xO ./usr/src/linux-source-6.1.tar.xz |
		tar -xJ -C "$dir" --strip-components=1 "${@/#/linux-source-6.1/}"
}
