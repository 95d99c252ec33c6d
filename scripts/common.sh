# shellcheck shell=sh
# Functions that the other scripts source.

has() { command -v "$1" >/dev/null 2>&1; }

fail() {
	echo "$*" >&2
	exit 1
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

apt_install() {
	has apt-get || fail "Install what Debian calls $*, then run this again."
	as_root apt-get update -qq || echo "Some package lists could not be updated; trying with those at hand."
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# new_scratch sets $scratch to a folder that is removed when the script ends.
new_scratch() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	trap 'exit 1' HUP INT TERM
}

# fix_time makes the time of the commit stand for every file's, so that one commit always gives the same bytes.
fix_time() { export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}"; }

# What `make dist` and `make image` pack. PLATFORMS may name fewer.
# shellcheck disable=SC2034 # for the scripts that include this one
platforms=${PLATFORMS:-linux/amd64 linux/arm64 windows/amd64 darwin/arm64 darwin/amd64}
