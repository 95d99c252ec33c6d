#!/bin/sh
# Prints the folder of a Go that is new enough for go.mod. If there is none, it installs one from conda-forge.
set -eu
. "$(dirname "$0")/common.sh"
cd "$(dirname "$0")/.."

wanted=$(sed -n 's/^go //p' go.mod)
own=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/snaprelay/go-$wanted

# An older Go fails here, unless it is allowed to fetch a newer one by itself.
for go in "$(command -v go || true)" "${GOROOT:-/usr/local/go}/bin/go" "$own/bin/go"; do
	if [ -x "$go" ] && "$go" list -m >/dev/null 2>&1; then
		dirname "$go"
		exit
	fi
done

has micromamba || fail "Go $wanted or later is needed: see https://go.dev/doc/install."
echo "Installing Go ${wanted%.*} into $own" >&2
micromamba create -q -y -p "$own" -c conda-forge "go=${wanted%.*}" >&2
echo "$own/bin"
