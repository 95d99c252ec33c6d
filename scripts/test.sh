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

# The race detector makes code ten times slower, and finds nothing where there is one goroutine.
# These packages, and all of integration, have goroutines but also play whole games or move megabytes.
# They run without it, and the whole suite then races the short tests of the files below.
samples='
adapters/enet/*_test.go
adapters/webrtc/*_test.go
cmd/relay/connect_test.go cmd/relay/drain_test.go cmd/relay/launch_test.go cmd/relay/log_test.go cmd/relay/record_test.go cmd/relay/run_test.go
integration/connect_test.go integration/lifetime_test.go integration/passthrough_test.go integration/transports_test.go
integration/admin/*_test.go
integration/operations/*_test.go
integration/reload/*_test.go
internal/edge/bundle/conn_test.go
internal/lab/bench/frames_test.go
internal/lab/demo/demo_test.go
internal/lab/demo/compare/controls_test.go
internal/lab/sim/host_test.go
internal/serve/pipeline/player_test.go internal/serve/pipeline/replica_test.go internal/serve/pipeline/shortcut_test.go
'
# Loops over bytes that share nothing, which the detector need not watch.
unwatched='internal/edge/lossless rangecoder frame/internal/...'
# These mostly wait, so they start first.
waiting='integration adapters/gns adapters/webrtc adapters/enet cmd/relay integration/godot4 integration/godot integration/browser integration/operations'

real_time='integration|adapters|cmd/relay|internal/edge/connect|internal/serve/(admin|forward|reload|server)|internal/lab/(bench|demo|netem|sim)'

package_of() { sed "s|^\./||; s|^|$module/|; s|/[^/]*\$||" | sort -u; }
# packages_with PATTERN [OPTIONS OF grep] prints the packages in which a Go file has the pattern.
packages_with() { grep -rlE --include='*.go' --exclude-dir=bin --exclude-dir=node_modules -e "$@" . | package_of; }
among() { grep -xFf "$scratch/$1" || true; }
except() { grep -vxFf "$scratch/$1" || true; }

go list ./... >"$scratch/listed"
# shellcheck disable=SC2086 # lists
{
	printf "$module/%s\n" $waiting | cat - "$scratch/listed" | awk '!seen[$0]++' >"$scratch/every"
	ls $samples >"$scratch/samples"
}
package_of <"$scratch/samples" >"$scratch/sampled"
packages_with '^\s*go [[:alpha:]]|\.Go\(|AfterFunc\(|sync\.(RW)?Mutex|"sync/atomic"' --exclude='*_test.go' |
	grep -vE "^$module/integration(/|\$)" | except sampled >"$scratch/raced"

# Tests can do more without -short only if they or something that they import ask for it, as rapid does.
: >"$scratch/long"
if [ "$suite" = all ]; then
	packages_with 'testing\.Short\(' >"$scratch/long"
	{ packages_with 'testing\.Short\(' --exclude='*_test.go' && echo pgregory.net/rapid; } >"$scratch/helpers"
	go list -test -f '{{.ImportPath}} {{join .Deps " "}}' ./... >"$scratch/imports"
	grep -wFf "$scratch/helpers" "$scratch/imports" | sed -n 's/^\([^ ]*\)\.test .*/\1/p' >>"$scratch/long"
fi

# The linter vets.
run() {
	{ xargs -r go test -vet=off "$@" 2>&1 || echo "go test failed"; } | tee "$scratch/output"
	! grep -qx 'go test failed' "$scratch/output" || again "$@"
}

# Real engines, browsers and sockets run on real time, and the tests beside them can starve them of a core. So a few
# such tests that have failed get one more run, alone. A race, a panic or a failure of any other package gets none.
again() {
	awk '/^--- FAIL: / { names = names sep $3; sep = "|" } /^FAIL\t/ { print $2, names; names = sep = "" }' "$scratch/output" >"$scratch/failed"
	[ -s "$scratch/failed" ] && [ "$(grep -c '^--- FAIL: ' "$scratch/output")" -le 5 ] || return 1
	! grep -qE 'DATA RACE|^panic: |^fatal error: ' "$scratch/output" || return 1
	! grep -qvE "^$module/($real_time)[^ ]* Test" "$scratch/failed" || return 1
	while read -r package names; do
		echo "Once more, alone: $package $names"
		go test -vet=off "$@" -count 1 -parallel 2 -run "^($names)\$" "$package" </dev/null || return 1
	done <"$scratch/failed"
}

race() {
	for package in $unwatched; do set -- "-gcflags=$module/$package=-race=false" "$@"; done
	run -race "$@"
}

# Tests on real sockets mostly wait, so more of them run at once than there are cores.
# After the quick suite, Go's cache answers for the packages that have nothing more to run.
status=0
except long <"$scratch/every" | except raced | run -short -p 5 "$@" || status=1
except long <"$scratch/every" | among raced | race -short -p 3 "$@" || status=1
[ "$suite" = all ] || exit $status

# The cache does not see the programs that these build and start.
among long <"$scratch/every" | except raced | run -count 1 -timeout 20m -p 3 "$@" || status=1
among long <"$scratch/every" | among raced | race -count 1 -p 2 "$@" || status=1

names=$(xargs sed -n 's/^func \(Test[[:alnum:]_]*\)(.*/\1/p' <"$scratch/samples" | paste -sd '|' -)
among sampled <"$scratch/every" | race -short -p 2 -parallel 3 -run "^($names)\$" "$@" || status=1
exit $status
