#!/bin/sh
# Installs the relay outside the checkout as a user would, and runs it: scripts/check-install.sh tarball|deb|clone
# The first two take what `make dist` left. The last takes the newest commit.
set -eu
. "$(dirname "$0")/common.sh"
root=$(cd "$(dirname "$0")/.." && pwd)
new_scratch
cd "$scratch"

# packed SUFFIX prints the path of the newest package, once its checksum holds.
packed() {
	(cd "$root/dist" && sha256sum --check --quiet SHA256SUMS >&2) || fail "Run make dist first."
	name=$(awk '{ print $2 }' "$root/dist/SHA256SUMS" | grep "$1\$") || fail "make dist left no $1."
	echo "$root/dist/$name"
}

# relay runs the installed binary with no Go and none of this shell's settings.
relay() { timeout 120 env -i PATH="$scratch/bin" relay "$@"; }

check_tarball() {
	tarball=$(packed .tar.gz)
	mkdir bin opt
	tar -xzf "$tarball" -C opt --strip-components=1
	ln -s "$scratch/opt/bin/relay" bin/relay

	# This machine has a libenet of its own, so the loader is asked which one it started.
	env -i LD_DEBUG=libs bin/relay version 2>loader.log
	loaded=$(sed -n 's/.*calling init: \(.*libenet.*\)/\1/p' loader.log)
	[ "$(realpath "$loaded")" = "$(realpath opt/lib/libenet.so.*)" ] || fail "The relay loaded '$loaded', not its own libenet."
	echo "It loaded $loaded"

	grep -q 'Lee Salzman' opt/licences/libenet/LICENSE || fail "libenet's licence is missing."
	relay check opt/conf/minimal.yaml >/dev/null
	relay demo
}

# The package is only unpacked, so that no service is left on this machine.
check_deb() {
	deb=$(packed .deb)
	dpkg-deb --raw-extract "$deb" unpacked
	ln -s unpacked/usr/bin bin
	(cd unpacked && md5sum --check --quiet DEBIAN/md5sums)
	grep '^Depends:.*libenet' unpacked/DEBIAN/control || fail "The package does not depend on libenet."
	dpkg --simulate --log=/dev/null --install "$deb"
	relay check "unpacked$(cat unpacked/DEBIAN/conffiles)" >/dev/null
	relay version
}

check_clone() {
	git -c advice.detachedHead=false clone --quiet "file://$root" source
	make -C source install PREFIX="$scratch"
	rm -rf source
	relay version
	relay demo
}

case ${1:-} in
tarball) check_tarball ;;
deb) check_deb ;;
clone) check_clone ;;
*) fail "Usage: $0 tarball|deb|clone" ;;
esac
