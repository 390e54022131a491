# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The emulators and their command lines.

# Recipe: patched_qemu FOLDER PATCH-DIGEST. Debian 12's QEMU, with the lab's patches.
patched_qemu() {
	if [[ ! -e configured ]]; then
		rm -rf qemu build ./*.dsc
		apt_use bookworm source
		apt-get "${APT[@]}" -q source --download-only qemu
		dpkg-source --no-check -x ./*.dsc qemu
		cat "$LAB"/qemu/*.patch | patch -d qemu -p1
		mkdir build
		env -i -C build PATH=/usr/bin:/bin ../qemu/configure \
			--target-list=x86_64-softmmu,aarch64-softmmu \
			--without-default-features --without-default-devices --with-devices-x86_64=pmu \
			--with-devices-aarch64=pmu --enable-tcg --enable-fdt=system --disable-install-blobs \
			--disable-debug-info --disable-qom-cast-debug --disable-werror --disable-docs \
			--disable-tools --with-git-submodules=ignore
		touch configured
	fi
	env -i PATH=/usr/bin:/bin ninja -C build -j"$(nproc)" qemu-system-{x86_64,aarch64}
	cp build/qemu-system-{x86_64,aarch64} "$1/"
}

# with_patched_qemu cached|cached_if_ready: prints the emulators' folder. Whoever works on the
# patches names their own build in UPMU_QEMU.
with_patched_qemu() {
	if [[ ${UPMU_QEMU-} ]]; then
		echo "$UPMU_QEMU"
		return
	fi
	"$1" qemu patched_qemu "$(cat "$LAB"/qemu/*.patch | digest)"
}

# Sets QEMU to the emulator and the board, and CONSOLE and PORTS to the guest's names for the
# console and for the three serial ports: standard output, standard error, verdict.
# shellcheck disable=SC2034,SC2054 # the caller reads these; the commas are QEMU's
prepare_emulator() {
	local dir
	if [[ $ARCH == arm64 ]]; then
		# The host's QEMU will do until ours is built, though it mixes the CPUs' counts.
		dir=$(with_patched_qemu cached_if_ready)
		[[ $MACHINE == arm64?(-v8.5|-nopmu) ]] || dir=$(with_patched_qemu cached)
		[[ $dir ]] || need qemu-system-aarch64 qemu-system-arm
		# With GICv3, a CPU in the deep idle state never wakes.
		QEMU=("${dir:+$dir/}qemu-system-aarch64" -machine virt,gic-version=2)
		case $MACHINE in
		*vhe* | apple) QEMU+=(-machine virtualization=on) ;;
		arm64-nmi) QEMU+=(-machine gic-version=3,its=off) ;;
		esac
		PORT_DEVICES=(-device pci-serial-2x,chardev1=stdout,chardev2=stderr
			-device pci-serial,chardev=verdict)
		CONSOLE=ttyAMA0 PORTS='ttyS0 ttyS1 ttyS2'
		return
	fi
	[[ -e /usr/share/seabios/bios-256k.bin ]] || die "the BIOS is missing; install the package seabios"
	dir=$(with_patched_qemu cached)
	QEMU=("$dir/qemu-system-x86_64" -machine pc -L /usr/share/seabios -L /usr/share/qemu)
	PORT_DEVICES=(-device isa-serial,chardev=stdout,index=1
		-device isa-serial,chardev=stderr,index=2,irq=5
		-device isa-serial,chardev=verdict,index=3,irq=7)
	CONSOLE=ttyS0 PORTS='ttyS1 ttyS2 ttyS3'
}

# add_deep_idle DTB CPUS: gives each CPU an idle state for which Linux saves and resets the PMU.
add_deep_idle() {
	local dtb=$1 state=/cpus/idle-states/deep phandle=4096 cpu property
	need fdtput device-tree-compiler
	logged "$dtb.log" "${QEMU[@]}" -machine "dumpdtb=$dtb"
	fdtput -p -ts "$dtb" /cpus/idle-states entry-method psci
	fdtput -p -ts "$dtb" $state compatible arm,idle-state
	for property in phandle=$phandle arm,psci-suspend-param=1 entry-latency-us=10 \
		exit-latency-us=10 min-residency-us=100; do
		fdtput -tu "$dtb" $state "${property%=*}" "${property#*=}"
	done
	for ((cpu = 0; cpu < $2; cpu++)); do
		fdtput -tu "$dtb" "/cpus/cpu@$cpu" cpu-idle-states $phandle
		fdtput -ts "$dtb" "/cpus/cpu@$cpu" enable-method psci
	done
	QEMU+=(-dtb "$dtb")
}
