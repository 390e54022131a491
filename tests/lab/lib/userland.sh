# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# User space for a guest. For the host's architecture it is built like any other program. For the
# other one, the C and C++ libraries are the cross compiler's and the rest comes from Debian 12.

SYSROOT_PACKAGES=(
	libnl-3-200 libnl-3-dev libnl-genl-3-200 libnl-genl-3-dev libpfm4 libpfm4-dev
	libjansson4 libjansson-dev libdw1 libdw-dev libelf1 libelf-dev zlib1g zlib1g-dev
	liblzma5 liblzma-dev libbz2-1.0 libbz2-dev libzstd1 libzstd-dev libcmocka0 libcmocka-dev
	libkmod2 libkmod-dev libssl3
)

# Holds the checkout's build folder for this architecture, until unlock_build or exit.
lock_build() {
	mkdir -p "$BUILD"
	exec 7>"$BUILD.lock"
	flock 7
}

unlock_build() {
	exec 7>&-
}

# logged FILE COMMAND...: shows the output only if the command fails.
logged() {
	local log=$1
	shift
	"$@" </dev/null >"$log" 2>&1 && return
	cat "$log" >&2
	die "the build for the guest failed"
}

# Sets CROSS (the compiler's prefix) and SYSROOT; both are empty for the host's architecture.
prepare_compiler() {
	CROSS='' SYSROOT=''
	[[ $ARCH != "$HOST_ARCH" ]] || return 0
	CROSS=$TRIPLET-
	need "${CROSS}gcc" "gcc-${TRIPLET//_/-}"
	SYSROOT=$(cached "sysroot-$ARCH" packages bookworm "$ARCH" "${SYSROOT_PACKAGES[@]}")
}

# build_userland TARGET... Call under lock_build.
build_userland() {
	[[ -e $TOP/Makefile ]] || return 0
	logged "$BUILD/make.log" clean_make -C "$TOP" "B=${BUILD#"$TOP"/}" \
		"CROSS_COMPILE=$CROSS" "SYSROOT=$SYSROOT" "$@"
}

# Recipe: peers FOLDER ARCH. Static libperf and PAPI, in FOLDER/include and FOLDER/lib.
peers() {
	local dir=$1
	mkdir -p "$dir"/{include,lib} out
	packages papi bookworm "$2" libpapi-dev
	cp papi/usr/include/*.h "$dir/include"
	cp papi/usr/lib/*/libpapi.a "$dir/lib"
	linux_source linux tools/{arch,build,include,lib,scripts} scripts
	clean_make -C linux/tools/lib/perf "OUTPUT=$PWD/out/" "CROSS_COMPILE=$CROSS" \
		"ARCH=$KERNEL_ARCH" EXTRA_CFLAGS='-O2 -Wno-error' "$PWD/out/libperf.a"
	# The archive leaves out this part of libapi, which it needs.
	"${CROSS}gcc" -O2 -Ilinux/tools/include -c linux/tools/lib/api/fd/array.c -o out/array.o
	"${CROSS}ar" rs out/libperf.a out/array.o
	cp -r linux/tools/lib/perf/include/perf "$dir/include"
	cp out/libperf.a "$dir/lib"
}
