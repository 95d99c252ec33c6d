#!/bin/sh
# Builds the browser client's decoder of frames: scripts/wasm.sh [DIRECTORY], by default into web/.
# frames.wasm is for the npm package, and built/ is what the relay embeds.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/web}/built"
cd "${1:-$root/web}"

CGO_ENABLED=0 GOOS=js GOARCH=wasm go build -C "$root" -trimpath -buildvcs=false -ldflags '-s -w' -o "$PWD/frames.wasm" ./cmd/wasm

# The temporary names are hidden, so that a build of the relay never embeds half a file.
gzip -9 -n <frames.wasm >built/.frames.wasm.gz
{
	echo "export default function runtime(globalThis) {"
	cat "$(go env GOROOT)/lib/wasm/wasm_exec.js"
	echo "const { fs, Go } = globalThis;"
	echo "return new Go();"
	echo "}"
} >built/.go.js
mv built/.frames.wasm.gz built/frames.wasm.gz
mv built/.go.js built/go.js
