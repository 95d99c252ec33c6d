#!/bin/sh
# Installs whichever of the programs that the tests drive is missing, on Debian.
set -eu
. "$(dirname "$0")/common.sh"

set --
has "${CHROMIUM:-chromium}" || has chromium-browser || has google-chrome || set -- chromium fonts-dejavu-core
has node || set -- "$@" nodejs
has npm || set -- "$@" npm
has godot3-server || set -- "$@" godot3-server
[ $# -eq 0 ] || apt_install "$@"

# Status 69 has been explained, and makes the tests skip.
[ -n "${GODOT4:-}" ] || "$(dirname "$0")/unstable.sh" --fetch || [ $? -eq 69 ]
