#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs in the Debian guest: the life of the packages, from installation to purge.
set -uo pipefail
export DEBIAN_FRONTEND=noninteractive
cd /root || exit

# A boot is slow, so a failure does not end it.
faults=0 reported=0
trap 'echo "failed: line $LINENO: $BASH_COMMAND"; faults=$((faults + 1))' ERR

report() {
	((faults == reported)) || printf 'not '
	echo "ok: $*"
	reported=$faults
}

fails() {
	! "$@"
}

module_for() {
	modinfo -k "$1" -F vermagic upmu | grep "^$1 " && return
	cat /var/lib/dkms/upmu/*/build/make.log
	return 1
}

example_counts_right() {
	local said

	said=$(runuser -u nobody /tmp/example)
	echo "$said"
	[[ $said == 'module: 1000 turns of the loop took 2000 instructions' ]]
}

apt-get install -qq "linux-headers-$(uname -r)" ./*.deb
module_for "$(uname -r)"
[[ $(modinfo -F signer upmu) == DKMS* && -s /var/lib/dkms/mok.pub ]]
report "DKMS builds and signs the module"

[[ $(systemctl is-enabled upmu || true) == disabled && ! -e /sys/module/upmu ]]
report "installing loads and enables nothing"

read -ra flags < <(pkg-config --cflags --libs upmu)
gcc -O2 example.c "${flags[@]}" -o /tmp/example
modprobe upmu
upmu enable --stop-watchdog
example_counts_right
upmu doctor
upmu disable
rmmod upmu
report "an example built with pkg-config counts right"

printf '\xef\xbb\xbf# ours\r\nevents = "instructions, branches"\r\nstop-watchdog = yes\r\n' >/etc/upmu.conf
systemctl enable upmu
systemctl start multi-user.target
[[ $(upmu status) == *branch* ]]
example_counts_right
systemctl disable --now upmu
[[ $(upmu status) != *branch* ]]
systemctl enable --now upmu
report "the unit enables the events of /etc/upmu.conf"

dpkg -i kernel/*.deb
module_for "$(basename /lib/modules/*cloud*)"
report "the module is rebuilt for a second kernel"

apt-get purge -qq upmu upmu-dkms libupmu1 libupmu-dev
[[ ! -e /sys/module/upmu ]]
fails systemctl is-active upmu
fails modprobe upmu
find / -xdev -name '*upmu*' ! -path '/root/*.deb' | fails grep .
fails grep upmu /lib/modules/*/modules.{dep,alias}
report "a purge leaves nothing behind"

((faults)) || echo "All checks passed"
