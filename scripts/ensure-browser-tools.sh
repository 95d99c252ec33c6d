#!/bin/sh
# Installs whichever of Chromium, Node.js and npm is missing, on Debian.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

missing=
has "${CHROMIUM:-chromium}" || has chromium-browser || has google-chrome || missing="chromium fonts-dejavu-core"
has node || missing="$missing nodejs"
has npm || missing="$missing npm"
[ -n "$missing" ] || exit 0

if ! has apt-get; then
	echo "Install these, then run this again: $missing" >&2
	exit 1
fi
sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo

echo "Installing $missing"
$sudo apt-get update -qq || echo "Some package lists could not be updated; trying with those at hand."
# shellcheck disable=SC2086 # a list of packages
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
