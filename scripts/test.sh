#!/bin/sh
# Runs the Go tests of every package: scripts/test.sh quick|all [FLAGS OF go test]
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

suite=${1:-}
case $suite in
quick | all) shift ;;
*) fail "Usage: $0 quick|all [FLAGS OF go test]" ;;
esac
new_scratch
export LC_ALL=C GORACE=atexit_sleep_ms=0
module=$(go list -m)

# packages_with PATTERN [OPTIONS OF grep] prints the packages in which a Go file has the pattern.
packages_with() {
	grep -rlE --include='*.go' --exclude-dir=bin --exclude-dir=node_modules -e "$@" . | sed "s|^\.|$module|; s|/[^/]*\$||" | sort -u
}

go list ./... >"$scratch/every"

# The race detector makes arithmetic ten times slower, and finds nothing where there is one goroutine.
{
	packages_with '^\s*go [[:alpha:]]|\.Go\(|AfterFunc\(|sync\.(RW)?Mutex|"sync/atomic"' --exclude='*_test.go'
	grep -E "^$module/integration(/|\$)" "$scratch/every"
} >"$scratch/raced"

# These play whole games, mostly on virtual time. The race detector would make them half of the quick suite, so it waits for the whole one.
printf "$module/%s\n" internal/lab/bench internal/lab/demo integration/presets >"$scratch/games"
if [ "$suite" = quick ]; then
	grep -vxFf "$scratch/games" "$scratch/raced" >"$scratch/others"
	mv "$scratch/others" "$scratch/raced"
fi
# The long tests of these are mostly arithmetic, and use the same goroutines as their short ones. Only those are raced.
printf "$module/%s\n" adapters/enet adapters/webrtc integration internal/serve/pipeline | cat - "$scratch/games" >"$scratch/heavy"
grep -vxFf "$scratch/heavy" "$scratch/raced" >"$scratch/raced-long"

# Tests can do more without -short only if they or something that they import ask for it, as rapid does.
: >"$scratch/long"
if [ "$suite" = all ]; then
	packages_with 'testing\.Short\(' | cat - "$scratch/games" >"$scratch/long"
	{ packages_with 'testing\.Short\(' --exclude='*_test.go' && echo pgregory.net/rapid; } >"$scratch/helpers"
	go list -test -f '{{.ImportPath}} {{join .Deps " "}}' ./... >"$scratch/imports"
	grep -wFf "$scratch/helpers" "$scratch/imports" | sed -n 's/^\([^ ]*\)\.test .*/\1/p' >>"$scratch/long"
fi

among() { grep -xFf "$scratch/$1" || true; }
except() { grep -vxFf "$scratch/$1" || true; }
# The linter vets.
run() { xargs -r go test -vet=off "$@"; }

# Tests on real sockets mostly wait, so more of them run at once than there are cores.
# After the quick suite, Go's cache answers for the packages that have nothing more to run.
status=0
except long <"$scratch/every" | except raced | run -short "$@" || status=1
{ except long <"$scratch/every" && cat "$scratch/heavy"; } | sort -u | among raced | run -short -race -p 4 -parallel 8 "$@" || status=1

# The cache does not see the programs that these build and start.
among long <"$scratch/every" | except raced-long | run -count 1 -timeout 20m -parallel 4 "$@" || status=1
among long <"$scratch/every" | among raced-long | run -count 1 -timeout 20m -race -p 2 "$@" || status=1
exit $status
