#!/bin/sh
# Copies the licences of Go and of every module linked into the relay: scripts/licences.sh DIRECTORY
set -eu
. "$(dirname "$0")/common.sh"
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

# copy_from FOLDER NAME fails if the folder holds no licence.
copy_from() {
	find "$1" -maxdepth 1 -type f ! -name '*.go' \
		\( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) |
		while read -r file; do install -v -D -m 644 "$file" "$out/$2/${file##*/}"; done | grep -c . >/dev/null
}

linked() {
	format='{{if and .Module (not .Module.Main)}}'$1'{{end}}'
	for system in linux windows darwin; do
		CGO_ENABLED=0 GOOS=$system go list -tags gns -deps -f "$format" ./cmd/relay
	done
	GOOS=js GOARCH=wasm go list -deps -f "$format" ./cmd/wasm
}

goroot=$(go env GOROOT)
copy_from "$goroot/" go || copy_from "$goroot/.." go || fail "There is no licence in $goroot."

modules=$(linked '{{.Module.Path}} {{.Module.Dir}}')
echo "$modules" | sort -u | while read -r module folder; do
	copy_from "$folder" "$module" || fail "The module $module has no licence file."
done

# A package that was borrowed from another project has a licence of its own.
linked '{{.ImportPath}} {{.Dir}}' | sort -u | while read -r package folder; do
	copy_from "$folder" "$package" || true
done

# The Mozilla Public License, which some of them use, asks that recipients be told where the source is.
{
	echo "The relay links these Go modules, unmodified. For the source of one: go mod download -json MODULE@VERSION"
	linked '{{.Module.Path}}@{{.Module.Version}}' | LC_ALL=C sort -u
} >"$out/MODULES"
