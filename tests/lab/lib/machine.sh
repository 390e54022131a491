# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034 # the lab's other files read these variables
# The machines and their architectures. ARCH is Debian's name: arm64 or amd64.

PMU_MACHINES=(arm64 arm64-v8.5 intel intel-icl intel-hybrid amd amd-v2)
MACHINES=("${PMU_MACHINES[@]}" arm64-nopmu x86-nopmu)
PMU_MACHINES+=(arm64-biglittle arm64-vhe arm64-nvhe arm64-nmi apple)
# A guest of a guest is slow, so it runs only the tests that name it.
MACHINES+=(arm64-biglittle arm64-vhe arm64-nvhe arm64-nmi apple arm64-vhe-guest arm64-nvhe-guest)

# The PMU of Ice Lake, and of Alder Lake's performance cores.
BIG_INTEL=Skylake-Client,check=off,pmu=on,pdcm=on,pmu-version=5,pmu-counters=8,pmu-fixed=0xf

case $(uname -m) in
x86_64) HOST_ARCH=amd64 ;;
aarch64) HOST_ARCH=arm64 ;;
*) die "the lab runs on x86-64 and arm64 hosts only" ;;
esac

triplet() {
	case $1 in
	amd64) echo x86_64-linux-gnu ;;
	arm64) echo aarch64-linux-gnu ;;
	esac
}

# Sets MACHINE, CPU (QEMU's model), ARCH, KERNEL_ARCH, TRIPLET and BUILD (the output folder).
select_machine() {
	MACHINE=$1
	case $1 in
	arm64) CPU=cortex-a57 ;;
	arm64-v8.5) CPU=max,pauth-impdef=on ;;
	arm64-nopmu) CPU=cortex-a57,pmu=off ;;
	arm64-biglittle) CPU=cortex-a76,little-midr=0x412fd050 ;;
	arm64-vhe | arm64-vhe-guest | arm64-nmi) CPU=neoverse-n1 ;;
	arm64-nvhe | arm64-nvhe-guest) CPU=cortex-a57 ;;
	apple) CPU=cortex-a76,pmu=off,apple-pmu=on,midr=0x611f0231,little-midr=0x611f0221 ;;
	intel) CPU=Skylake-Client,check=off,pmu=on,pdcm=on ;;
	intel-icl) CPU=$BIG_INTEL,model=126 ;;
	intel-hybrid) CPU=$BIG_INTEL,model=151,level=0x23,pmu-atom-counters=6 ;;
	amd) CPU=EPYC-Rome,check=off,pmu=on ;;
	amd-v2) CPU=EPYC-Milan,check=off,pmu=on,xlevel=0x80000022 ;;
	x86-nopmu) CPU=Skylake-Client,check=off ;;
	*) usage_error "there is no machine '$1'; choose from: ${MACHINES[*]}" ;;
	esac
	case $1 in
	arm64* | apple) ARCH=arm64 KERNEL_ARCH=arm64 ;;
	*) ARCH=amd64 KERNEL_ARCH=x86 ;;
	esac
	TRIPLET=$(triplet "$ARCH")
	BUILD=$TOP/build/lab/$KERNEL_ARCH
}
