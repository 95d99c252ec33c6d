#!/bin/sh
# Installs libenet and its headers, unless a C program can already link against it.
set -eu
. "$(dirname "$0")/common.sh"

has go || fail "Go is not on the PATH. Install it, then run this again."
cc=$(go env CC)
has "${cc%% *}" || fail "The C compiler '$cc' is not on the PATH. Install gcc or clang, then run this again."

new_scratch
printf '#include <enet/enet.h>\nint main(void) { return enet_initialize(); }\n' >"$scratch/probe.c"

links() {
	brew_paths=
	if [ "$(uname)" = Darwin ]; then
		brew_paths="-I/opt/homebrew/include -L/opt/homebrew/lib -I/usr/local/include -L/usr/local/lib"
	fi
	# shellcheck disable=SC2086 # each of these holds several words
	$cc ${CGO_CFLAGS:-} $brew_paths "$scratch/probe.c" -o "$scratch/probe" ${CGO_LDFLAGS:-} -lenet 2>"$scratch/errors"
}

links && exit 0

echo "libenet is missing. Installing it:"
if has apt-get; then
	apt_install libenet-dev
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
