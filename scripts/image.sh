#!/bin/sh
# Packs an OCI image for each Linux into one archive, with no engine and no base image: scripts/image.sh VERSION [DIRECTORY]
# PLATFORMS may name fewer, and IMAGE another NAME:TAG. It needs the WebAssembly module, which `make image` sees to.
set -eu
. "$(dirname "$0")/common.sh"
[ "$(uname)" = Linux ] || fail "The image is packed on Linux only. Here, use docker build."

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${2:-$root/dist}"
out=$(cd "${2:-$root/dist}" && pwd)
cd "$root"
new_scratch
fix_time

version=$1
set --
for platform in $platforms; do
	[ "${platform%/*}" = linux ] || continue
	echo "Building for $platform"
	GOARCH=${platform#*/} scripts/image-root.sh "$version" "$scratch/$platform"
	set -- "$@" "${platform#*/}=$scratch/$platform"
done
[ $# -gt 0 ] || fail "PLATFORMS names no Linux, such as linux/amd64."

archive=snaprelay-$version-image.tar
CGO_ENABLED=0 go run -C scripts/pack -trimpath ./image "$scratch/$archive" "${IMAGE:-snaprelay:local}" "$version" "$@"
mv "$scratch/$archive" "$out"
echo "$out/$archive"
