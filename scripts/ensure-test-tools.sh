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

# Status 69 has been explained, and makes the tests skip.
"$(dirname "$0")/unstable.sh" --fetch || [ $? -eq 69 ]
