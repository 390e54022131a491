# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2153 # the lab's other files set the upper-case names
# Guest kernels, their compilers, and modules for them.
#
# A kernel's folder holds image (what QEMU boots), build (the KDIR), modules (loaded at boot) and
# make-args (what make needs to build a module for it, one argument a line).

KERNELS=(5.10 6.1 6.12 7.x rt debug)

select_kernel() {
	[[ " ${KERNELS[*]} " == *" $1 "* ]] ||
		usage_error "there is no kernel '$1'; choose from: ${KERNELS[*]}"
	KERNEL=$1
	case $1 in
	5.10) SUITE=bullseye KERNEL_GCC=gcc-10 ;;
	7.x) SUITE=trixie-backports KERNEL_GCC=gcc-14 ;;
	*) SUITE=bookworm KERNEL_GCC=gcc-12 ;;
	esac
}

# Recipe: toolchain FOLDER SUITE ARCH GCC. Fills FOLDER/cross with TRIPLET-gcc and its binutils.
toolchain() {
	local dir=$1 gcc=$4 triplet package=$4 tool
	triplet=$(triplet "$3")
	[[ $3 == "$HOST_ARCH" ]] || package=$gcc-${triplet//_/-}
	packages_with_dependencies "$dir" "$2" "$HOST_ARCH" "$package"
	rm -rf "${dir:?}/usr/share"
	find "$dir" \( -name lto1 -o -name '*lto-dump*' \) -delete
	relocate_programs "$dir"
	mkdir "$dir/cross"
	for tool in ar as ld nm objcopy objdump readelf strip; do
		ln -s "$dir/usr/bin/$triplet-$tool" "$dir/cross/"
		ln -s "$dir/usr/bin/$triplet-$tool" "$dir/cross/$tool"
	done
	printf '#!/bin/sh\nexec "%s" -B"%s" "$@"\n' "$dir/usr/bin/$triplet-$gcc" "$dir/cross/" \
		>"$dir/cross/$triplet-gcc"
	chmod +x "$dir/cross/$triplet-gcc"
}

# Unpacks a bzImage. QEMU enters the ELF file through its PVH note, which spares the emulated CPU
# seconds of decompression.
extract_vmlinux() {
	local sectors offset length
	sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$1")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$1")
	# The payload's last four bytes are its unpacked size.
	dd if="$1" of=payload bs=1M iflag=skip_bytes,count_bytes status=none \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4))
	if xz -t payload 2>/dev/null; then
		xz -dc payload
	else
		zstd -dc payload
	fi
}

# fetch_image FOLDER META-PACKAGE
fetch_image() {
	local dir=$1 package parts debs deb module
	package=$(apt_dependencies "$2" '^linux-image-')
	parts=$(apt_dependencies "$package" '^linux-(binary|modules)-')
	# shellcheck disable=SC2086 # a list of names
	debs=$(apt_download "$package" $parts)
	mkdir -p image "$dir/modules"
	for deb in $debs; do
		[[ $deb != linux-modules-* || $ARCH == amd64 ]] || continue
		# Each package has only some of the members; what is missing shows below.
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C image --wildcards '*/vmlinuz*' '*/kernel/msr.ko*' 2>/dev/null || true
	done
	find image -type f -name 'vmlinuz*' -exec mv {} vmlinuz \;
	if [[ $ARCH == arm64 ]]; then
		mv vmlinuz "$dir/image"
	else
		extract_vmlinux vmlinuz >"$dir/image"
		module=$(find image -name 'msr.ko*')
		xz -dcf "$module" >"$dir/modules/msr.ko"
	fi
}

# fetch_headers FOLDER SUITE META-PACKAGE
fetch_headers() {
	local dir=$1 package common kbuild all
	package=$(apt_dependencies "$3" '^linux-headers-')
	common=$(apt_dependencies "$package" '^linux-headers-.*-common')
	kbuild=$(apt_dependencies "$package" '^linux-kbuild-')
	apt_unpack "$dir" "$package" "$common"
	apt_use "$2" "$HOST_ARCH"
	all=$(apt_closure "$kbuild" | grep -E '^(lib|zlib|linux-kbuild)')
	# shellcheck disable=SC2086 # a list of names
	apt_unpack "$dir" $all
	relocate_programs "$dir"
	ln -s "usr/src/${package%=*}" "$dir/build"
	sed -i "s|\([ =]\)/usr/src/|\1$dir/usr/src/|" "$dir/build/Makefile"
	# This file would override our choice of compiler.
	sed -i '/KERNELRELEASE/!d' "$dir/build/.kernelvariables"
}

# Recipe: debian_kernel FOLDER SUITE FLAVOUR CROSS_COMPILE
debian_kernel() {
	apt_use "$2" "$ARCH"
	fetch_image "$1" "linux-image-$3"
	fetch_headers "$1" "$2" "linux-headers-$3"
	# A module's BTF would need pahole.
	printf '%s\n' "KDIR=$1/build" "ARCH=$KERNEL_ARCH" "CROSS_COMPILE=$4" \
		CONFIG_DEBUG_INFO_BTF_MODULES= >"$1/make-args"
}

# Debian's kernels have neither Apple's PMU driver nor pseudo-NMIs, so the lab builds one that has.
machine_has_kernel() {
	[[ $KERNEL == 6.1 || $MACHINE != @(apple|arm64-nmi) ]]
}

# Sets KERNEL_DIR, and KERNEL_MAKE to the arguments that build a module for that kernel.
prepare_kernel() {
	local name=linux-$KERNEL-$ARCH cross exports
	cross=$(cached "$KERNEL_GCC-$ARCH" toolchain "$SUITE" "$ARCH" "$KERNEL_GCC")/cross/$TRIPLET-
	machine_has_kernel || usage_error "$MACHINE has a kernel of its own, of the series 6.1 only"
	case $MACHINE/$KERNEL in
	apple/* | arm64-nmi/*)
		exports=$(cached "exports-$SUITE" debian_exports "$SUITE")
		KERNEL_DIR=$(cached linux-custom-arm64 debug_kernel "$cross" "$exports" "$(kernel_options custom)")
		;;
	*/debug)
		exports=$(cached "exports-$SUITE" debian_exports "$SUITE")
		KERNEL_DIR=$(cached "$name" debug_kernel "$cross" "$exports" "$(kernel_options checkers)")
		;;
	*/6.12 | */rt) KERNEL_DIR=$(cached "$name" debian_kernel "$SUITE" "$KERNEL-$ARCH" "$cross") ;;
	*) KERNEL_DIR=$(cached "$name" debian_kernel "$SUITE" "$ARCH" "$cross") ;;
	esac
	mapfile -t KERNEL_MAKE <"$KERNEL_DIR/make-args"
	# The lab makes no BTF, so the host's pahole need not match the kernel's.
	[[ $KERNEL != 7.x ]] || KERNEL_MAKE+=(PAHOLE=none CONFIG_PAHOLE_VERSION=0)
}

# Builds upmu.ko unless its sources are unchanged, and sets MODULE. Call under lock_build.
build_module() {
	local out=$BUILD/${KERNEL_DIR##*/} sources
	MODULE=$out/upmu.ko
	[[ -e $TOP/kmod/main.c ]] || { MODULE=/dev/null; return 0; }
	sources=$(cd "$TOP" && find Kbuild Makefile kmod -type f -exec sha256sum {} + | digest)
	[[ ! -e $MODULE || ! -e $out/sources || $(<"$out/sources") != "$sources" ]] || return 0
	rm -f "$out/sources"
	note "building upmu.ko for $KERNEL on $KERNEL_ARCH"
	logged "$out.log" clean_make -C "$TOP" module "B=${out#"$TOP"/}" "${KERNEL_MAKE[@]}"
	echo "$sources" >"$out/sources"
}

# build_test_module SOURCE OUTPUT. Call under lock_build.
build_test_module() {
	local name=${2##*/} dir
	name=${name%.ko}
	dir=$BUILD/${KERNEL_DIR##*/}-modules/$name
	if ! cmp -s "$1" "$dir/$name.c" || [[ ! -e $dir/$name.ko ]]; then
		rm -rf "$dir"
		mkdir -p "$dir"
		cp "$1" "$dir/$name.c"
		echo "obj-m := $name.o" >"$dir/Kbuild"
		logged "$dir/log" clean_make -C "$KERNEL_DIR/build" "M=$dir" "${KERNEL_MAKE[@]}" modules
	fi
	cp "$dir/$name.ko" "$2"
}
