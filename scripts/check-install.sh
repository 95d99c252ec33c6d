#!/bin/sh
# Installs the relay outside the checkout as a user would, and runs it: scripts/check-install.sh tarball|deb|rpm|others|clone
# The last takes the newest commit, and has no C compiler. The rest take what `make dist` left.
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

architecture=$(go env GOARCH)

# expect_built FILE OS ARCHITECTURE
expect_built() {
	settings=$(go version -m "$1")
	for setting in CGO_ENABLED=0 "GOOS=$2" "GOARCH=$3"; do
		echo "$settings" | grep -qw "$setting" || fail "$1 was not built with $setting."
	done
}

expect_static() { ! readelf --program-headers "$1" | grep -E 'INTERP|DYNAMIC' || fail "$1 is not static."; }

check_tarball() {
	tarball=$(packed "linux-$architecture.tar.gz")
	mkdir bin opt
	tar -xzf "$tarball" -C opt --strip-components=1
	ln -s "$scratch/opt/bin/relay" bin/relay
	expect_static bin/relay
	opt/bin/relay-gns version
	[ -s opt/licences/go/LICENSE ] || fail "Go's licence is missing."
	relay check opt/conf/minimal.yaml >/dev/null
	relay demo
}

# The packages are only unpacked, so that no service is left on this machine.
check_deb() {
	deb=$(packed "_$architecture.deb")
	dpkg-deb --raw-extract "$deb" unpacked
	ln -s unpacked/usr/bin bin
	(cd unpacked && md5sum --check --quiet DEBIAN/md5sums)
	dpkg --simulate --log=/dev/null --install "$deb"
	relay check "unpacked$(cat unpacked/DEBIAN/conffiles)" >/dev/null
	relay version
	bin/relay-gns version
}

check_rpm() {
	rpm=$(packed ".$(uname -m).rpm")
	mkdir unpacked
	rpm2archive - <"$rpm" | tar -xz -C unpacked
	ln -s unpacked/usr/bin bin
	rpm --dbpath "$scratch/database" --checksig --nosignature "$rpm"
	relay check "unpacked$(rpm --dbpath "$scratch/database" --query --configfiles --package "$rpm")" >/dev/null
	relay version
	bin/relay-gns version
}

# Most of these cannot run here, so each is only unpacked and asked what it was built for.
check_others() {
	for platform in $platforms; do
		name=$(echo "$platform" | sed 's/darwin/macos/; s|/|-|')
		if [ "${platform%/*}" = windows ]; then
			archive=$(packed "$name.zip")
			unzip -q "$archive"
		else
			archive=$(packed "$name.tar.gz")
			tar -xzf "$archive"
		fi
		for binary in snaprelay-*-"$name"/bin/relay*; do expect_built "$binary" "${platform%/*}" "${platform#*/}"; done
	done
}

check_clone() {
	git -c advice.detachedHead=false clone --quiet "file://$root" source
	# This saves compressing the same module again. The build checks it against its own.
	cp "$root/web/built/frames.wasm.br" source/web/built/ 2>/dev/null || true
	CC=false make -C source install PREFIX="$scratch"
	expect_static bin/relay
	rm -rf source
	relay version
	relay demo
}

case ${1:-} in
tarball) check_tarball ;;
deb) check_deb ;;
rpm) check_rpm ;;
others) check_others ;;
clone) check_clone ;;
*) fail "Usage: $0 tarball|deb|rpm|others|clone" ;;
esac
