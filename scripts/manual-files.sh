#!/bin/sh
# Lists the manual, with the examples and sample games that it refers to. Archives and packages hold these files at these paths.
set -eu
cd "$(dirname "$0")/.."
echo README.md
find docs conf/*.yaml conf/profiles web/godot deploy testdata/godot3 testdata/godot4 -type f \
	! -path '*/.*' ! -name '*.go' ! -name '*.uid' ! -path 'deploy/packages/*' ! -path 'testdata/*/README.md'
