#!/bin/sh
# Packs a tarball, a .deb and their checksums for this machine's architecture: scripts/dist.sh VERSION [DIRECTORY]
# It needs libenet and the WebAssembly module, which `make dist` sees to.
set -eu
. "$(dirname "$0")/common.sh"
umask 022
[ "$(uname)" = Linux ] || fail "Packages are made on Linux only. Here, use make install."

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${2:-$root/dist}"
out=$(cd "${2:-$root/dist}" && pwd)
cd "$root"
new_scratch

version=$1
# The time of the commit stands for every file's, so that one commit always gives the same bytes.
export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}"

# link FILE [LINKER FLAGS]
link() { go build -trimpath -ldflags "-s -w -X main.version=$version ${2:-}" -o "$1" ./cmd/relay; }

# The manual links to the examples, so they keep their places beside it.
copy_manual() {
	mkdir -p "$1"
	{
		find . -maxdepth 1 -name README.md
		find docs conf/*.yaml web/godot deploy -type f ! -name '.*' ! -name '*.go' ! -path 'deploy/debian/*'
	} | while read -r file; do install -D -m 644 "$file" "$1/$file"; done
	cp -r "$scratch/licences" "$1/licences"
}

libenet_licence() {
	for file in "${ENET_LICENCE:-}" /usr/share/doc/libenet7/copyright /usr/share/licenses/enet/LICENSE; do
		[ -f "$file" ] && echo "$file" && return
	done
	fail "libenet's licence was not found. Name the file in ENET_LICENCE."
}

make_tarball() {
	name=snaprelay-$version-linux-$(go env GOARCH)
	tree=$scratch/$name
	# The loader takes $ORIGIN from the binary's real path, so a symbolic link to it works.
	# shellcheck disable=SC2016
	link "$tree/bin/relay" '-r $ORIGIN/../lib'
	libenet=$(ldd "$tree/bin/relay" | awk '/libenet.*=> \// { print $3 }')
	[ -n "$libenet" ] || fail "The loader finds no shared libenet to bundle."
	install -D -m 644 "$libenet" "$tree/lib/${libenet##*/}"

	copy_manual "$tree"
	install -m 644 LICENSE "$tree"
	licence=$(libenet_licence)
	install -D -m 644 "$licence" "$tree/licences/libenet/LICENSE"

	tar -C "$scratch" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
		-I 'gzip -n' -cf "$scratch/packed/$name.tar.gz" "$name"
	glibc=$(objdump -T "$tree/bin/relay" "$libenet" | sed -n 's/.*GLIBC_\([0-9.]*[0-9]\).*/\1/p' | sort -V | tail -n 1)
	echo "$out/$name.tar.gz${glibc:+ needs glibc $glibc or later}"
}

# dpkg wants a version that starts with a digit and sorts: v1.2.0-rc1-3-gabc1234 gives 1.2.0~rc1+3.gabc1234.
debian_version() {
	case ${version#v} in
	[0-9]*.*) echo "${version#v}" | sed -E 's/-([0-9]+)-g/+\1.g/; s/-dirty$/+dirty/; s/-/~/g' ;;
	*) echo "0~$(date -u -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S).$version" | tr -c 'A-Za-z0-9.~\n' + ;;
	esac
}

make_deb() {
	tree=$scratch/debian/snaprelay
	link "$tree/usr/bin/relay"
	install -D -m 644 deploy/systemd/relay.yaml "$tree/etc/snaprelay/relay.yaml"
	install -D -m 644 deploy/systemd/snaprelay.service "$tree/lib/systemd/system/snaprelay.service"
	copy_manual "$tree/usr/share/doc/snaprelay"
	install -m 644 LICENSE "$tree/usr/share/doc/snaprelay/copyright"

	install -D -m 644 -t "$tree/DEBIAN" deploy/debian/conffiles
	install -m 755 -t "$tree/DEBIAN" deploy/debian/postinst deploy/debian/prerm deploy/debian/postrm
	(cd "$tree" && find lib usr -type f -exec md5sum {} + | LC_ALL=C sort -k 2 >DEBIAN/md5sums)
	# dpkg-shlibdeps insists on this file, and needs nothing from it.
	: >"$scratch/debian/control"
	libraries=$(cd "$scratch" && dpkg-shlibdeps -O "$tree/usr/bin/relay")
	sed -e "s/@VERSION@/$(debian_version)/" \
		-e "s/@ARCHITECTURE@/$(dpkg --print-architecture)/" \
		-e "s/@SIZE@/$(du -sk --apparent-size "$tree" | cut -f 1)/" \
		-e "s/@LIBRARIES@/${libraries#shlibs:Depends=}/" deploy/debian/control >"$tree/DEBIAN/control"

	dpkg-deb --root-owner-group -Zgzip -z6 --build "$tree" "$scratch/packed" >/dev/null
	echo "$out/$(basename "$scratch"/packed/*.deb)"
}

mkdir "$scratch/packed"
scripts/licences.sh "$scratch/licences"
make_tarball
if has dpkg-deb && has dpkg-shlibdeps; then
	make_deb
else
	echo "No .deb was made: that needs Debian's dpkg-dev." >&2
fi
(cd "$scratch/packed" && sha256sum snaprelay* >SHA256SUMS)
mv "$scratch"/packed/* "$out"
echo "$out/SHA256SUMS"
