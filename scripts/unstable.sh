#!/bin/sh
# Runs a program of Debian unstable, which has Godot 4 and GameNetworkingSockets, on an older Debian. Nothing is installed.
#   unstable.sh --fetch            unpacks the packages under $UNSTABLE (about 700 MB), unless they are there
#   unstable.sh PROGRAM ARGS...    runs one of their programs, or any that is named by its path, with their libraries
#   unstable.sh --command PROGRAM  prints the command that would, a word on each line
#   unstable.sh --root             prints the folder that holds them
# Status 69 says that the packages could not be had when they were last fetched: unstable moves.
set -eu
. "$(dirname "$0")/common.sh"
root=${UNSTABLE:-${XDG_CACHE_HOME:-$HOME/.cache}/snaprelay-unstable}

unavailable() {
	echo "*** The packages of Debian unstable cannot be had. The tests with real Godot 4 and GameNetworkingSockets are SKIPPED. ***" >&2
	touch "$root/.unavailable"
	exit 69
}

apt_unstable() {
	apt-get -qq -o "Dir::Etc::sourcelist=$scratch/sources.list" -o "Dir::Etc::sourceparts=$scratch/none" \
		-o "Dir::State::lists=$scratch/lists" -o "Dir::State::status=$scratch/status" -o "Dir::Cache=$scratch/cache" "$@" >&2
}

fetch() {
	new_scratch
	chmod 755 "$scratch" # apt downloads as a user of its own
	mkdir -p "$root" "$scratch/lists/partial" "$scratch/cache/archives/partial" "$scratch/none"
	rm -f "$root/.unavailable"
	: >"$scratch/status"
	has apt-get || unavailable
	[ -n "$(mirror)" ] || as_root apt-get update -qq || unavailable
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(mirror) sid main" >"$scratch/sources.list"
	apt_unstable update || unavailable
	apt_unstable install -y --download-only --no-install-recommends godot libgamenetworkingsockets-dev || unavailable
	# The engine comes last, so that its presence means that all is there.
	mv "$scratch"/cache/archives/godot_*.deb "$scratch/last.deb"
	for package in "$scratch"/cache/archives/*.deb "$scratch/last.deb"; do dpkg-deb -x "$package" "$root"; done
}

# shellcheck disable=SC2016 # apt expands it
mirror() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1; }

fetched() { [ -e "$root/usr/bin/godot" ] && [ -d "$root/usr/include/GameNetworkingSockets" ]; }

[ $# -gt 0 ] || fail "Usage: $0 --fetch | --root | [--command] PROGRAM ARGS..."
if [ "$1" = --fetch ]; then
	fetched || fetch
	exit
fi
if ! fetched; then
	[ ! -e "$root/.unavailable" ] || unavailable
	fail "Run $0 --fetch first."
fi

if [ "$1" = --root ]; then
	echo "$root"
	exit
fi

run="exec"
if [ "$1" = --command ]; then
	run='printf %s\n'
	shift
fi
case $1 in
*/*) program=$1 ;;
*) program=$root/usr/bin/$1 ;;
esac
shift
libraries=$root/usr/lib/$(uname -m)-linux-gnu
for loader in "$libraries"/ld-linux*.so.*; do break; done
$run "$loader" --library-path "$libraries:$libraries/pulseaudio" "$program" "$@"
