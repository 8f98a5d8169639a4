#!/bin/sh
# Builds the base root of the test hosts in the folder $1: Debian, from this
# machine's own apt sources, able to boot. Its only apt source afterwards is the
# file: repository /srv/repo. Changing this script makes a new base root.
set -eu
root=$1
. /etc/os-release
sources=/etc/apt/sources.list.d/debian.sources
[ -f "$sources" ] || sources=/etc/apt/sources.list

# The download runs before curl is there, so that it misses no dependency.
mmdebstrap --mode=root --variant=apt \
	--include="systemd-sysv,udev,dbus,linux-image-cloud-$(dpkg --print-architecture)" \
	--customize-hook='mkdir -p "$1/srv/repo/partial"' \
	--customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes --download-only -o "Dir::Cache::archives=$1/srv/repo" nginx-light' \
	--customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes -o "DPkg::Chroot-Directory=$1" curl' \
	"$VERSION_CODENAME" "$root" "$sources"

cd "$root"
rm -rf srv/repo/partial srv/repo/lock etc/apt/sources.list etc/apt/sources.list.d/*
(cd srv/repo && dpkg-scanpackages --multiversion . >Packages)
echo 'deb [trusted=yes] file:/srv/repo ./' >etc/apt/sources.list
echo testhost >etc/hostname
printf '127.0.0.1 localhost\n127.0.1.1 testhost\n' >etc/hosts
: >etc/resolv.conf
chroot . apt-get update
