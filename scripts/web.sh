#!/bin/sh
# Tests or lints the browser client: scripts/web.sh test|lint
set -eu
cd "$(dirname "$0")/../web"

if ! command -v node >/dev/null || ! command -v npm >/dev/null; then
	echo "The browser client's $1 needs Node.js 20 or later, with npm: see https://nodejs.org." >&2
	[ -z "${CI:-}" ] || exit 1
	echo "Skipping it." >&2
	exit 0
fi

# The tests need no packages.
if [ "$1" = lint ] && ! cmp -s package-lock.json node_modules/.installed-lock; then
	npm ci --no-audit --no-fund
	cp package-lock.json node_modules/.installed-lock
fi
npm run --silent "$1"
