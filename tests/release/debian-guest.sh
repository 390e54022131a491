#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs in the Debian guest: the life of the packages, from installation to purge.
set -eEuo pipefail
export DEBIAN_FRONTEND=noninteractive
trap 'echo "not ok: line $LINENO: $BASH_COMMAND"; cat /var/lib/dkms/upmu/*/build/make.log' ERR
cd /root

passed() {
	echo "ok: $* ($SECONDS s)"
}

fails() {
	! "$@"
}

module_for() {
	modinfo -k "$1" -F vermagic upmu | grep "^$1 "
}

example_counts_right() {
	[[ $(runuser -u nobody /tmp/example) == 'module: 1000 turns of the loop took 2000 instructions' ]]
}

apt-get install -y "linux-headers-$(uname -r)" ./*.deb
module_for "$(uname -r)"
[[ $(modinfo -F signer upmu) == DKMS* && -s /var/lib/dkms/mok.pub ]]
passed "DKMS builds and signs the module"

[[ $(systemctl is-enabled upmu || true) == disabled && ! -e /sys/module/upmu ]]
passed "installing loads and enables nothing"

read -ra flags < <(pkg-config --cflags --libs upmu)
gcc -O2 example.c "${flags[@]}" -o /tmp/example
modprobe upmu
upmu enable --stop-watchdog
runuser -u nobody /tmp/example
example_counts_right
upmu disable
rmmod upmu
passed "an example built with pkg-config counts right"

xz -dcf "$(modinfo -n upmu)" >signed.ko
openssl req -new -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=upmu/ \
	-keyout own.key -outform DER -out own.der 2>/dev/null
"/lib/modules/$(uname -r)/build/scripts/sign-file" sha256 own.key own.der signed.ko
[[ $(modinfo -F signer ./signed.ko) == upmu ]]
passed "a module can be signed with a key of one's own"

printf '\xef\xbb\xbf# ours\r\nevents = "instructions, branches"\r\nstop-watchdog = yes\r\n' >/etc/upmu.conf
systemctl enable upmu
systemctl start multi-user.target
[[ $(upmu status) == *branch* ]]
example_counts_right
systemctl stop upmu
[[ $(upmu status) != *branch* ]]
systemctl start upmu
passed "the unit enables the events of /etc/upmu.conf"

dpkg -i kernel/*.deb
module_for "$(basename /lib/modules/*cloud*)"
passed "the module is rebuilt for a second kernel"

apt-get purge -y upmu upmu-dkms libupmu1 libupmu-dev
[[ ! -e /sys/module/upmu ]]
fails systemctl is-active upmu
fails modprobe upmu
find / -xdev -name '*upmu*' ! -path '/root/*.deb' | fails grep .
fails grep upmu /lib/modules/*/modules.{dep,alias}
passed "a purge leaves nothing behind"

echo "All checks passed"
