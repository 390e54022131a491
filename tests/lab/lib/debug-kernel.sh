# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The kernel with KASAN, lockdep and kmemleak. It also stands for kernels that are not Debian's:
# its configuration is unrelated, and modules cannot link against Debian's extra exports.

# Recipe: debian_exports FOLDER SUITE. Lists in FOLDER/symbols what Debian's patches export.
debian_exports() {
	apt_use "$2" source
	rm -f ./*.debian.tar.xz
	apt-get "${APT[@]}" -q source --only-source --diff-only linux
	tar -xOf ./*.debian.tar.xz --wildcards 'debian/patches/*.patch' |
		sed -n 's/^\([-+]\)EXPORT_SYMBOL[A-Z_]*(\([A-Za-z0-9_]*\).*/\1 \2/p' |
		awk '{ net[$2] += $1 "1" } END { for (s in net) if (net[s] > 0) print s }' |
		sort >"$1/symbols"
}

# kernel_options SECTION: what debug.config has for every kernel, this architecture and that section.
kernel_options() {
	awk -v wanted="[$KERNEL_ARCH][$1]" '/^\[/ { skip = !index(wanted, $0) } !skip && /^CONFIG_/' \
		"$LAB/debug.config"
}

# Copies from the current kernel tree to FOLDER what is needed to build modules.
copy_module_headers() {
	mkdir "$1"
	cp -a --parents .config Makefile Module.symvers include scripts \
		"arch/$KERNEL_ARCH"/{Makefile,include} "$1"
	[[ ! -e tools/objtool/objtool ]] || cp --parents tools/objtool/objtool "$1"
}

# Recipe: debug_kernel FOLDER CROSS_COMPILE EXPORTS-FOLDER OPTIONS
debug_kernel() {
	local dir=$1 args=("ARCH=$KERNEL_ARCH" "CROSS_COMPILE=$2")
	if [[ ! -e unpacked ]]; then
		linux_source linux
		touch unpacked
	fi
	echo "$4" >options
	cd linux || return
	clean_make "${args[@]}" KCONFIG_ALLCONFIG=../options allnoconfig
	if grep -v '=n$' ../options | grep -vxFf .config; then
		die "these options of debug.config did not take"
	fi
	if [[ $ARCH == arm64 ]]; then
		clean_make "${args[@]}" Image modules
		cp arch/arm64/boot/Image "$dir/image"
	else
		# With KASAN, 6.1 does not boot through its PVH entry.
		clean_make "${args[@]}" bzImage modules
		cp arch/x86/boot/bzImage "$dir/image"
	fi
	copy_module_headers "$dir/build"
	grep -vwFf "$3/symbols" Module.symvers >"$dir/build/Module.symvers"
	mkdir "$dir/modules"
	printf '%s\n' "KDIR=$dir/build" "${args[@]}" >"$dir/make-args"
}
