#!/bin/sh
# Builds the files of the container image, for GOARCH: scripts/image-root.sh VERSION DIRECTORY
# `make image` and the Dockerfile both take theirs from here. It needs the WebAssembly module.
set -eu
umask 022
mkdir -p "$2"
out=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

GOOS=linux go build -trimpath -ldflags "-s -w -X main.version=$1" -o "$out/usr/local/bin/relay" ./cmd/relay
unset GOOS GOARCH

install -D -m 644 LICENSE "$out/usr/share/doc/snaprelay/copyright"
scripts/licences.sh "$out/usr/share/doc/snaprelay/licences"

# For a host or a relay that is reached by HTTPS or DTLS.
mkdir -p "$out/etc/ssl/certs"
go run -C scripts/pack -trimpath ./roots >"$out/etc/ssl/certs/ca-certificates.crt"

# The relay itself needs neither of these. They give its user a name, and `relay record` a place to write.
echo 'relay:x:65532:65532:Snaprelay:/tmp:/sbin/nologin' >"$out/etc/passwd"
echo 'relay:x:65532:' >"$out/etc/group"
install -d -m 1777 "$out/tmp"
