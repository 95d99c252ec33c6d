#!/bin/sh
# Installs libenet and its headers, unless a C program can already link against it.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }
fail() { echo "$*" >&2; exit 1; }

has go || fail "Go is not on the PATH. Install it, then run this again."
cc=$(go env CC)
has "${cc%% *}" || fail "The C compiler '$cc' is not on the PATH. Install gcc or clang, then run this again."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
printf '#include <enet/enet.h>\nint main(void) { return enet_initialize(); }\n' >"$scratch/probe.c"

links() {
	brew_paths=
	if [ "$(uname)" = Darwin ]; then
		brew_paths="-I/opt/homebrew/include -L/opt/homebrew/lib -I/usr/local/include -L/usr/local/lib"
	fi
	# shellcheck disable=SC2086 # each of these holds several words
	$cc ${CGO_CFLAGS:-} $brew_paths "$scratch/probe.c" -o "$scratch/probe" ${CGO_LDFLAGS:-} -lenet 2>"$scratch/errors"
}

as_root() {
	echo "  $*"
	if [ "$(id -u)" -eq 0 ]; then
		"$@"
	elif has sudo; then
		sudo "$@"
	else
		fail "There is no sudo here. Run that command as root, then run this again."
	fi
}

links && exit 0

echo "libenet is missing. Installing it:"
if has apt-get; then
	as_root apt-get update -qq || echo "Some package lists could not be updated; trying with those at hand."
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends libenet-dev
elif has dnf; then
	as_root dnf install -y enet-devel
elif has pacman; then
	as_root pacman -S --needed --noconfirm enet
elif has brew; then
	echo "  brew install enet"
	brew install enet
else
	fail "None of apt, dnf, pacman and brew is here. Install ENet 1.3 with its headers, then run this again."
fi

links || fail "libenet is installed, but $cc cannot use it: $(cat "$scratch/errors")"
