#!/bin/sh
# Fails if the exported Go API breaks the released one: scripts/check-api.sh [added|record]
# "added" also lists what is new. "record" writes the baseline again from the release's commit, and alone needs git's history.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

release=35bf179
baseline=$PWD/scripts/apicheck/released.zip
apicheck=$PWD/bin/apicheck

go build -C scripts/apicheck -o "$apicheck" .
case ${1:-} in
"" | added)
	"$apicheck" ${1:+-added} "$baseline" || fail "The exported API does not pass for that of $release."
	;;
record)
	git cat-file -e "$release^{commit}" || fail "This checkout lacks the commit $release. Fetch the whole history."
	new_scratch
	git archive "$release" | tar -x -C "$scratch"
	cd "$scratch"
	GOFLAGS="$(go env GOFLAGS) -trimpath" "$apicheck" -record "$baseline"
	;;
*) fail "Usage: $0 [added|record]" ;;
esac
