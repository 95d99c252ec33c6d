#!/bin/sh
# Packs an archive for each platform, a .deb and an .rpm for each Linux, and their checksums: scripts/dist.sh VERSION [DIRECTORY]
# PLATFORMS may name fewer. It needs the WebAssembly module, which `make dist` sees to.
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
packed=$scratch/packed manual=$scratch/manual pack=$scratch/pack
export CGO_ENABLED=0
fix_time

# The manual links to the examples, so they keep their places beside it.
copy_manual() {
	scripts/manual-files.sh | while read -r file; do install -D -m 644 "$file" "$manual/$file"; done
	scripts/licences.sh "$manual/licences"
	find "$manual" -exec touch -d "@$SOURCE_DATE_EPOCH" {} + # nfpm keeps the times within a tree
}

# dpkg and rpm want a version that starts with a digit and sorts: v1.2.0-rc1-3-gabc1234 gives 1.2.0~rc1+3.gabc1234.
package_version() {
	case ${version#v} in
	[0-9]*.*) echo "${version#v}" | sed -E 's/-([0-9]+)-g/+\1.g/; s/-dirty$/+dirty/; s/-/~/g' ;;
	*) echo "0~$(date -u -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S).$version" | tr -c 'A-Za-z0-9.~\n' + ;;
	esac
}

# pack_platform OS ARCHITECTURE
pack_platform() {
	name=snaprelay-$version-$(echo "$1" | sed s/darwin/macos/)-$2
	tree=$scratch/$name
	cp -r "$manual" "$tree"
	install -m 644 LICENSE "$tree"
	GOOS=$1 GOARCH=$2 go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$tree/bin/" ./cmd/relay
	if [ "$1" = linux ]; then
		GOOS=$1 GOARCH=$2 go build -tags gns -trimpath -ldflags "-s -w -X main.version=$version" -o "$tree/bin/relay-gns" ./cmd/relay
	fi

	if [ "$1" = windows ]; then
		"$pack" zip "$tree" "$packed/$name.zip"
	else
		tar -C "$scratch" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
			-I 'gzip -n' -cf "$packed/$name.tar.gz" "$name"
	fi
	[ "$1" = linux ] || return 0
	for format in deb rpm; do
		GOARCH=$2 PACKAGE_VERSION=$(package_version) BINARY=$tree/bin/relay MANUAL=$manual \
			"$pack" $format deploy/packages/nfpm.yaml "$packed"
	done
}

mkdir "$packed"
go build -C scripts/pack -trimpath -o "$pack" .
copy_manual
for platform in $platforms; do
	echo "Building for $platform"
	pack_platform "${platform%/*}" "${platform#*/}"
done
(cd "$packed" && sha256sum snaprelay* | LC_ALL=C sort -k 2 >SHA256SUMS)
for file in "$packed"/*; do
	mv "$file" "$out"
	echo "$out/${file##*/}"
done
