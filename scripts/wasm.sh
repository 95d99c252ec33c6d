#!/bin/sh
# Builds the browser client's decoder of frames: scripts/wasm.sh [DIRECTORY], by default into web/.
# The modules there are for the npm package, and built/ is what the relay embeds.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/web}/built"
cd "${1:-$root/web}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

link() {
	CGO_ENABLED=0 GOOS=js GOARCH=wasm go build -C "$root" -tags "$1" -trimpath -buildvcs=false -ldflags '-s -w' -o "$scratch/$1" ./cmd/wasm
}

CGO_ENABLED=0 GOOS='' GOARCH='' go build -C "$root" -trimpath -buildvcs=false -o "$scratch/pack" ./cmd/wasm/internal/pack
link lean
# Brotli takes as long as all the rest.
"$scratch/pack" "$scratch/lean" built/frames.wasm.br &
brotli=$!
"$scratch/pack" "$scratch/lean" frames.wasm built/frames.wasm.gz
link full
"$scratch/pack" "$scratch/full" frames-full.wasm built/frames-full.wasm.gz
wait "$brotli"

# The temporary name is hidden, so that a build of the relay never embeds half a file.
{
	echo "export default function runtime(globalThis) {"
	cat "$(go env GOROOT)/lib/wasm/wasm_exec.js"
	echo "const { fs, Go } = globalThis;"
	echo "return new Go();"
	echo "}"
} >built/.go.js
mv built/.go.js built/go.js
