#!/bin/sh
# Downloads packages into $2/debs, with what they need beyond those that the dpkg
# status file $1 lists. This machine's apt does it, as for a layer.
set -eu
status=$1 build=$2
shift 2
cd "$build"
mkdir -p lists/partial debs/partial
cp "$status" status # apt takes a lock beside it
apt_get() {
	apt-get -q -o "Dir::State::lists=$build/lists" -o "Dir::State::status=$build/status" \
		-o "Dir::Cache=$build" -o "Dir::Cache::archives=$build/debs" -o APT::Sandbox::User=root "$@"
}
apt_get update
apt_get install --yes --download-only --no-install-recommends "$@"
cd debs
rm -r partial lock
dpkg-scanpackages --multiversion . >Packages
