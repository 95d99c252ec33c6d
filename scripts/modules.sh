#!/bin/sh
# Runs a go command in each module beside the relay's, which ./... does not reach: scripts/modules.sh vet|test [FLAGS]
set -eu
cd "$(dirname "$0")/.."
command=$1
shift
for module in scripts/*/go.mod integration/*/go.mod; do
	# Kubernetes' types are large, and compile sooner unoptimised.
	CGO_ENABLED=0 go "$command" -C "${module%/*}" '-gcflags=k8s.io/...=-N -l -dwarf=false' "$@" ./...
done
