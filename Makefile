PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

# The relay is all Go. Its tests need C, for the race detector and for libenet as a peer.
test test-all bench lint: export CGO_ENABLED := 1

.PHONY: build gns test test-all demo install dist image bench lint libenet wasm clean help

build: wasm ## Build bin/relay, a static binary
	CGO_ENABLED=0 go build -trimpath -ldflags "-X main.version=$(VERSION)" -o bin/relay ./cmd/relay

gns: wasm ## Build bin/relay-gns, which can also load GameNetworkingSockets (Linux)
	CGO_ENABLED=0 go build -tags gns -trimpath -ldflags "-X main.version=$(VERSION)" -o bin/relay-gns ./cmd/relay

test: libenet wasm ## Run the quick tests of every package
	scripts/test.sh quick
	scripts/web.sh test

test-all: libenet wasm ## Run every test, with the long runs and the real peers
	scripts/test.sh all
	scripts/modules.sh test -vet=off -count 1
	scripts/web.sh test

demo: build ## Play the built-in game, direct and relayed
	bin/relay demo

# Under sudo, Go is often not on the PATH: a binary that is already built then serves.
install: ## Install the binary under PREFIX (/usr/local)
	@test -x bin/relay && ! command -v go >/dev/null || $(MAKE) build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/relay "$(DESTDIR)$(PREFIX)/bin/relay"

dist: wasm ## Pack for Linux, Windows and macOS into dist/, with checksums
	scripts/dist.sh "$(VERSION)"

image: wasm ## Pack an OCI image for amd64 and arm64 into dist/, with no engine
	scripts/image.sh "$(VERSION)"

bench: libenet build ## Measure delay, CPU and memory, beside nginx
	@scripts/ensure-nginx.sh
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m ./integration/speed

lint: libenet ## Check the Go and browser code, and the exported API
	scripts/lint.sh
	scripts/web.sh lint

libenet:
	@scripts/ensure-libenet.sh

wasm: ## Build the browser's decoder of frames
	scripts/wasm.sh

clean: ## Remove what was built
	rm -rf bin dist web/*.wasm web/built/*.wasm.* web/built/go.js

help: ## Print this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' Makefile
