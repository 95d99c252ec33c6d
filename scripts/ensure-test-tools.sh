#!/bin/sh
# Installs whichever of the programs that the tests drive is missing, on Debian.
set -eu
. "$(dirname "$0")/common.sh"

set --
has "${CHROMIUM:-chromium}" || has chromium-browser || has google-chrome || set -- chromium fonts-dejavu-core
has "${FIREFOX:-firefox-esr}" || has firefox || set -- "$@" firefox-esr
has node || set -- "$@" nodejs
has npm || set -- "$@" npm
has godot3-server || set -- "$@" godot3-server
has rpm || set -- "$@" rpm
has skopeo || set -- "$@" skopeo
has systemd-analyze || set -- "$@" systemd
has unzip || set -- "$@" unzip
if [ "$(uname -m)" = x86_64 ]; then
	has wine || set -- "$@" wine wine64
	has x86_64-w64-mingw32-gcc || set -- "$@" gcc-mingw-w64-x86-64-win32
fi
has cc || set -- "$@" gcc libc6-dev
has c++ || set -- "$@" g++
[ -e /usr/include/enet/enet.h ] || set -- "$@" libenet-dev
[ -e /usr/include/mbedtls/ssl.h ] || set -- "$@" libmbedtls-dev
[ $# -eq 0 ] || apt_install "$@"

# Installing Prometheus would start it as a service, so its two programs are only unpacked.
unpacked=${XDG_CACHE_HOME:-$HOME/.cache}/snaprelay-prometheus
if ! { has prometheus && has promtool; } && [ ! -x "$unpacked/promtool" ]; then
	has apt-get || fail "Install prometheus and promtool, then run this again."
	new_scratch
	download() { (cd "$scratch" && apt-get download -qq prometheus); }
	download || { as_root apt-get update -qq && download; }
	dpkg-deb -x "$scratch"/prometheus_*.deb "$scratch"
	mkdir -p "$unpacked"
	mv "$scratch/usr/bin/prometheus" "$scratch/usr/bin/promtool" "$unpacked"
fi

# Status 69 has been explained, and makes the tests skip.
"$(dirname "$0")/unstable.sh" --fetch || [ $? -eq 69 ]
