PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

export CGO_ENABLED := 1

.PHONY: build test demo install lint libenet wasm clean

build: libenet wasm
	go build -trimpath -ldflags "-X main.version=$(VERSION)" -o bin/relay ./cmd/relay

test: libenet wasm
	go test -race ./...
	scripts/web.sh test

demo: build
	bin/relay demo

# Under sudo, Go is often not on the PATH: a binary that is already built then serves.
install:
	@test -x bin/relay && ! command -v go >/dev/null || $(MAKE) build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/relay "$(DESTDIR)$(PREFIX)/bin/relay"

lint: libenet
	scripts/lint.sh
	scripts/web.sh lint

libenet:
	@scripts/ensure-libenet.sh

wasm:
	scripts/wasm.sh

clean:
	rm -rf bin web/frames.wasm web/built/frames.wasm.gz web/built/go.js
