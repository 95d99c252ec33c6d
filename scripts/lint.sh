#!/bin/sh
# Checks formatting and the exported API, vets and lints all code, and builds the portable packages for WebAssembly.
# GOLANGCI_LINT may name a linter that is already installed.
set -eu
cd "$(dirname "$0")/.."

lint_version=2.12.2
tools=$PWD/bin/tools-$lint_version
linter=${GOLANGCI_LINT:-$tools/bin/golangci-lint}
# Findings are cached by content but name absolute paths, so another checkout's would miss the nolint comments of this one.
export GOLANGCI_LINT_CACHE="$PWD/bin/lint-cache"
portable="./world/... ./games/... ./policy/... ./shaping/... ./frame ./internal/edge/rebuild"

install_linter() {
	echo "Installing golangci-lint $lint_version into $tools"
	# A prebuilt linter saves minutes of compiling.
	if command -v micromamba >/dev/null && micromamba create -q -y -p "$tools" -c conda-forge "golangci-lint=$lint_version"; then
		return
	fi
	GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version"
}

echo "gofmt"
unformatted=$(find . -name '*.go' ! -path './bin/*' ! -path '*/node_modules/*' -exec "$(go env GOROOT)/bin/gofmt" -l {} +)
if [ -n "$unformatted" ]; then
	printf 'These files need gofmt:\n%s\n' "$unformatted" >&2
	exit 1
fi

# golangci-lint vets the rest.
echo "go vet"
CGO_ENABLED=0 GOOS=windows go vet ./cmd/relay
scripts/modules.sh vet

echo "exported API"
scripts/check-api.sh

echo "js/wasm build"
# shellcheck disable=SC2086 # a list of patterns
CGO_ENABLED=0 GOOS=js GOARCH=wasm go build $portable
CGO_ENABLED=0 GOOS=js GOARCH=wasm go vet ./cmd/wasm
CGO_ENABLED=0 GOOS=js GOARCH=wasm go vet -tags lean ./cmd/wasm

echo "golangci-lint"
[ -n "${GOLANGCI_LINT:-}" ] || [ -x "$linter" ] || install_linter
"$linter" run --allow-parallel-runners ./...
CGO_ENABLED=0 GOOS=js GOARCH=wasm "$linter" run --allow-parallel-runners ./cmd/wasm
