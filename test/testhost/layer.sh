#!/bin/sh
# Installs packages on top of the base root $1, into the overlay layer $2/upper.
# This machine's apt downloads them, so the root needs no network and no sources.
set -eu
base=$1 build=$2
shift 2
cd "$build"
mkdir -p upper work merged lists/partial debs/partial
cp "$base/var/lib/dpkg/status" . # apt takes a lock beside it
apt_get() {
	apt-get -q -o "Dir::State::lists=$build/lists" -o "Dir::State::status=$build/status" \
		-o "Dir::Cache=$build" -o "Dir::Cache::archives=$build/debs" -o APT::Sandbox::User=root "$@"
}
apt_get update
apt_get install --yes --download-only --no-install-recommends "$@"

mount -t overlay overlay -o "lowerdir=$base,upperdir=upper,workdir=work,volatile" merged
mount -t proc proc merged/proc
mount --bind debs merged/mnt
printf '#!/bin/sh\nexit 101\n' >merged/usr/sbin/policy-rc.d # keeps daemons from starting
chmod +x merged/usr/sbin/policy-rc.d
unshare --net chroot merged env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive \
	sh -c 'apt-get install --yes --no-install-recommends -o Dpkg::Use-Pty=0 /mnt/*.deb'
rm merged/usr/sbin/policy-rc.d
