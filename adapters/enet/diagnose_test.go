package enet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/world"
)

func TestMismatchIsNamedAtBothEnds(t *testing.T) {
	all := []Options{{}, {Compression: "range"}, {Checksum: true}, {Compression: "range", Checksum: true}, {Compression: "zlib"}, {Compression: "fastlz"}}
	for _, host := range all {
		t.Run(fmt.Sprint(host.settings()), func(t *testing.T) {
			t.Parallel()
			var log logBook
			host.Log = zerolog.New(&log)
			l := listening(t, host)
			for _, client := range all {
				if client.settings() == host.settings() {
					continue
				}
				_, err := Dialer(l.Addr().String(), client)(patient(t), adapters.Hello{Channels: 1})
				wantError(t, err, l.Addr().String()+": "+mismatch(client.settings(), host.settings()))
				line := "connect: " + mismatch(host.settings(), client.settings()) + `"`
				eventually(t, "the listener logs "+line, func() bool { return log.count(line) == 1 })
			}
			if lines := log.count("\n"); lines != len(all)-1 {
				t.Errorf("%d log lines, want %d", lines, len(all)-1)
			}
			dialing(t, l.Addr().String(), host)
			if data := accepted(t, l).Hello().Data; data != 0xfeedface {
				t.Error("a probe was accepted as a player")
			}
		})
	}
}

func TestZstdIsNamedOnceItShows(t *testing.T) {
	var log logBook
	l := listening(t, Options{Log: zerolog.New(&log)})
	// Whether the handshake shrinks, and so fails, depends on its random bytes.
	if client, err := Dialer(l.Addr().String(), Options{Compression: "zstd"})(patient(t), adapters.Hello{Channels: 1}); err == nil {
		send(t, client, numbered(0, 1000, world.Reliable))
		t.Cleanup(func() { client.Close(t.Context(), 0) })
	}
	eventually(t, "the listener names zstd", func() bool { return log.count("zstd at the other end, and none here") > 0 })
}

func TestMismatchWords(t *testing.T) {
	got := mismatch(Options{Checksum: true}.settings(), Options{Compression: "range"}.settings())
	want := "compression mismatch: range at the other end, and none here; " +
		"checksum mismatch: the checksum is off at the other end and on here"
	if got != want {
		t.Fatalf("got %q", got)
	}
}

func TestHostThatIsDownIsNamed(t *testing.T) {
	l := listening(t, Options{})
	must(t, l.Close())
	_, err := Dialer(l.Addr().String(), Options{})(patient(t), adapters.Hello{Channels: 1})
	wantError(t, err, "the host is down: nothing listens")
}

func TestSilentHostEndsWithTheContext(t *testing.T) {
	t.Parallel()
	silent, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, silent.Close()) }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err = Dialer(silent.LocalAddr().String(), Options{})(ctx, adapters.Hello{Channels: 1})
	wantError(t, err, "no answer")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("%v does not wrap the context's error", err)
	}
}
