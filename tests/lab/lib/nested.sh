# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2153 # the lab's other files set the upper-case names
# The machines named *-guest: the emulator boots a KVM host, whose one job is to boot the same kernel
# again with tests/guest/bare-vmm.c. That file has the addresses too.

# nested_tree CPUS INITRD-BYTES KERNEL-ARGUMENTS: prints the source of the guest's device tree.
nested_tree() {
	local i ppi=$((0xff04))
	cat <<-EOF
		/dts-v1/;
		/ {
			#address-cells = <1>; #size-cells = <1>; interrupt-parent = <&gic>;
			compatible = "linux,dummy-virt";
			chosen {
				bootargs = "console=ttyS0 ${3//\"/\\\"}";
				linux,initrd-start = <0x48000000>; linux,initrd-end = <(0x48000000 + $2)>;
			};
			memory@40000000 { device_type = "memory"; reg = <0x40000000 0x20000000>; };
			psci { compatible = "arm,psci-0.2"; method = "hvc"; };
			pmu { compatible = "arm,armv8-pmuv3"; interrupts = <1 7 $ppi>; };
			timer {
				compatible = "arm,armv8-timer"; always-on;
				interrupts = <1 13 $ppi>, <1 14 $ppi>, <1 11 $ppi>, <1 10 $ppi>;
			};
			gic: gic@8000000 {
				compatible = "arm,cortex-a15-gic"; interrupt-controller; #interrupt-cells = <3>;
				reg = <0x8000000 0x1000>, <0x8010000 0x2000>;
			};
			cpus { #address-cells = <1>; #size-cells = <0>; };
		};
	EOF
	for ((i = 0; i < $1; i++)); do
		echo "&{/cpus} { cpu@$i { device_type = \"cpu\"; reg = <$i>; enable-method = \"psci\"; }; };"
	done
	for i in 0 1 2 3; do
		echo "/ { aliases { serial$i = &uart$i; }; uart$i: uart@900${i}000 { compatible = \"ns16450\";"
		echo "reg = <0x900${i}000 8>; interrupts = <0 $i 4>; clock-frequency = <1843200>; }; };"
	done
}

# nested_pack CPUS KERNEL-ARGUMENTS: like root_pack, but writes the archive of a host for $ROOT.
nested_pack() {
	local guest=$ROOT ROOT=$ROOT.host
	need dtc device-tree-compiler
	root_create
	echo "${MACHINE%-guest} $KERNEL $CONSOLE $PORTS" >"$ROOT/lab/settings"
	echo "$MACHINE $KERNEL ttyS0 ttyS1 ttyS2 ttyS3" >"$guest/lab/settings"
	ROOT=$guest root_pack >"$guest.host/work/initrd"
	nested_tree "$1" "$(stat -c%s "$ROOT/work/initrd")" "$2" | dtc -q -O dtb -o "$ROOT/work/tree"
	cp "$KERNEL_DIR/image" "$guest/usr/bin/bare-vmm" "$ROOT/work/"
	# Both kernels write to one console, so that a complaint of either fails the run.
	cat >"$ROOT/lab/command" <<-EOF
		./bare-vmm image tree initrd /dev/$CONSOLE /dev/stdout /dev/stderr verdict &&
			status=\$(tr -cd 0-9 <verdict) && [ "\$status" ] && exit "\$status"
		echo 'the guest of the KVM host ended without a verdict' >&2
		exit $LAB_FAILURE
	EOF
	root_pack
}
