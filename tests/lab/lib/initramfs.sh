# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2153 # the lab's other files set the upper-case names
# The guest's root file system, put together in the folder $ROOT.

# Where shared libraries are looked for, after the compiler's own folders.
LIBRARY_ROOTS=()

root_create() {
	local busybox
	busybox=$(cached "busybox-$ARCH" packages bookworm "$ARCH" busybox-static)
	mkdir -p "$ROOT"/{bin,dev,etc,lab,lib,proc,root,run,sys,tmp,usr/bin,work}
	chmod 1777 "$ROOT"/{tmp,work}
	ln -s lib "$ROOT/lib64"
	ln -s ../lib "$ROOT/usr/lib"
	cp "$busybox/bin/busybox" "$ROOT/bin/"
	cp "$LAB/init" "$ROOT/init"
	cp -r "$KERNEL_DIR/modules" "$ROOT/lab/"
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$ROOT/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$ROOT/etc/group"
}

# Call under lock_build.
root_add_upmu() {
	local file
	cp "$MODULE" "$ROOT/upmu.ko"
	for file in "$BUILD"/{bin,examples,tests/guest}/*; do
		if [[ -f $file && -x $file ]]; then
			cp "$file" "$ROOT/usr/bin/"
		fi
	done
	for file in "$BUILD"/lib/*.so*; do
		cp -P "$file" "$ROOT/lib/"
	done
}

root_add_perf() {
	local dir
	dir=$(cached "perf-$ARCH" packages_with_dependencies bookworm "$ARCH" linux-perf)
	cp "$dir/usr/bin/perf" "$ROOT/usr/bin/"
	LIBRARY_ROOTS+=("$dir")
}

find_library() {
	local file root
	file=$("${CROSS}gcc" -print-file-name="$1")
	if [[ $file == /* ]]; then
		echo "$file"
		return
	fi
	for root in ${SYSROOT:+"$SYSROOT"} "${LIBRARY_ROOTS[@]}"; do
		for file in "$root"{,/usr}"/lib/$TRIPLET/$1"; do
			if [[ -e $file ]]; then
				echo "$file"
				return
			fi
		done
	done
}

# Prints the loaders and libraries that these files name. Files that are not ELF name none.
needed_libraries() {
	{ LC_ALL=C readelf -dlW "$@" 2>/dev/null || true; } |
		sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p; s/.*program interpreter: .*\/\(.*\)\]/\1/p' | sort -u
}

# Adds the shared libraries that anything in the root needs. One that the host lacks may be among
# the copied files, so it is left for the guest's loader to find or to miss.
root_add_libraries() {
	local files names name file
	mapfile -t files < <(find "$ROOT"/{lib,usr,work} -type f)
	# pthread_exit() loads libgcc_s at run time.
	names="libgcc_s.so.1 $(needed_libraries "${files[@]}")"
	while [[ $names ]]; do
		files=()
		for name in $names; do
			[[ ! -e $ROOT/lib/$name ]] || continue
			file=$(find_library "$name")
			[[ $file ]] || continue
			cp "$file" "$ROOT/lib/$name"
			files+=("$file")
		done
		names=$(needed_libraries "${files[@]}")
	done
}

# Writes the archive to standard output. The caller's umask must not lock "nobody" out.
root_pack() {
	need cpio cpio
	chmod -R a+rX,u+w "$ROOT"
	(cd "$ROOT" && find . -print0 | cpio -0 -o -H newc -R 0:0 --quiet -C 65536)
}
