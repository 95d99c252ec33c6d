package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

// record starts relay record in front of a host with some options, and returns the file's path.
func (r *rig) record(host enet.Options, flags ...string) string {
	r.must(r.host.Close())
	var err error
	r.host, err = enet.Listen("127.0.0.1:0", host)
	r.must(err)
	file := filepath.Join(r.t.TempDir(), "game.rec")
	r.start(append([]string{"record", "--upstream", r.host.Addr().String(), "--listen", "127.0.0.1:0", "--out", file}, flags...)...)
	return file
}

// crash kills the recorder once its file holds a message, and returns the settings in what is left.
func (r *rig) crash(file string, last []byte) (upstream, listen recording.Link) {
	var data []byte
	for ; !bytes.Contains(data, last); time.Sleep(5 * time.Millisecond) {
		var err error
		data, err = os.ReadFile(file)
		r.must(errors.Join(err, r.ctx.Err()))
	}
	r.must(r.process.Process.Kill())
	_ = r.process.Wait() // it reports the kill
	reader, err := recording.NewReader(bytes.NewReader(data))
	for err == nil {
		_, err = reader.Next()
	}
	if !errors.Is(err, recording.ErrCutOff) {
		r.t.Fatalf("the recording ends with %v", err)
	}
	upstream, listen = reader.Header.Upstream, reader.Header.Listen
	upstream.Address, listen.Address = "", ""
	return upstream, listen
}

func (r *rig) pass(from, to adapters.Conn, data []byte) {
	r.must(from.Send(world.Message{Data: data}))
	from.Flush()
	if got, err := r.receive(to); err != nil || !bytes.Equal(got[0].Data, data) {
		r.t.Fatalf("received %v, %v", got, err)
	}
}

// impatient keeps a test's end from waiting for the goodbye of a recorder that was killed.
func (r *rig) impatient() (stop func()) {
	r.ctx, stop = context.WithCancel(r.ctx)
	return stop
}

func TestARecordingThatIsCutOffHasTheGamesSettings(t *testing.T) {
	type link = recording.Link
	for name, c := range map[string]struct {
		host, client     enet.Options
		up, down         int // bytes that shrink well
		upstream, listen link
	}{
		"plain": {up: 900, down: 900, upstream: link{Compression: "none"}, listen: link{Compression: "none"}},
		"range and checksum": {
			host: enet.Options{Compression: "range", Checksum: true}, client: enet.Options{Compression: "range", Checksum: true},
			upstream: link{Compression: "range", Checksum: true}, listen: link{Compression: "range", Checksum: true},
		},
		"ends that differ": {
			host: enet.Options{Compression: "fastlz", Checksum: true}, client: enet.Options{Compression: "zlib"}, up: 900, down: 900,
			upstream: link{Compression: "fastlz", Checksum: true}, listen: link{Compression: "zlib"},
		},
		"zstd that only the host shows": {
			host: enet.Options{Compression: "zstd"}, client: enet.Options{Compression: "zstd"}, down: 900,
			upstream: link{Compression: "zstd"}, listen: link{Compression: "zstd"},
		},
		"zstd that only the client shows": {
			host: enet.Options{Compression: "zstd"}, client: enet.Options{Compression: "zstd"}, up: 900,
			upstream: link{Compression: "zstd"}, listen: link{Compression: "zstd"},
		},
		"another dialect": {
			host: enet.Options{Dialect: "zpl", Checksum: true}, client: enet.Options{Dialect: "zpl", Checksum: true},
			upstream: link{Compression: "none", Checksum: true, Dialect: "zpl"}, listen: link{Compression: "none", Checksum: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			defer r.impatient()()
			file, last := r.record(c.host), []byte("goodbye")
			r.client = c.client
			player, atHost := r.join(r.awaitAddress())
			r.pass(player, atHost, make([]byte, 1+c.up))
			r.pass(atHost, player, make([]byte, 1+c.down))
			r.pass(player, atHost, last)
			if upstream, listen := r.crash(file, last); upstream != c.upstream || listen != c.listen {
				t.Errorf("the file has %+v and %+v", upstream, listen)
			}
		})
	}
}

func TestTheFirstPlayerDecidesARecordingsSettings(t *testing.T) {
	r := newRig(t)
	defer r.impatient()()
	r.client = enet.Options{Compression: "range"}
	file, last := r.record(r.client), []byte("goodbye")
	address := r.awaitAddress()
	player, atHost := r.join(address)
	r.client = enet.Options{Compression: "range", Checksum: true}
	r.join(address)
	r.awaitLog("this connection's ENet settings differ")
	r.pass(player, atHost, last)
	if _, listen := r.crash(file, last); listen != (recording.Link{Compression: "range"}) {
		t.Errorf("the file has %+v", listen)
	}
}

func TestAConfigRulesOutDetection(t *testing.T) {
	r := newRig(t)
	defer r.impatient()()
	config := filepath.Join(t.TempDir(), "relay.yaml")
	r.must(os.WriteFile(config, []byte("upstream: {compression: zstd, dialect: stock}\nlisten: {checksum: true}"), 0o600))
	file, last := r.record(enet.Options{Compression: "zstd"}, "--config", config), []byte("goodbye")
	address := r.awaitAddress()
	r.client = enet.Options{Checksum: true}
	player, atHost := r.join(address)
	r.pass(atHost, player, make([]byte, 900))
	if _, err := enet.Dialer(address, enet.Options{})(r.ctx, adapters.Hello{Channels: 1}); err == nil {
		t.Error("a client without the checksum has joined")
	}
	r.pass(player, atHost, last)
	upstream, listen := r.crash(file, last)
	if upstream != (recording.Link{Compression: "zstd", Dialect: "stock"}) || listen != (recording.Link{Compression: "none", Checksum: true}) {
		t.Errorf("the file has %+v and %+v", upstream, listen)
	}
}

func TestASecondSignalLeavesTheRecordingWhole(t *testing.T) {
	r := newRig(t)
	defer r.impatient()()
	config := filepath.Join(t.TempDir(), "relay.yaml")
	r.must(os.WriteFile(config, []byte("limits: {close_timeout: 5m}"), 0o600))
	file := r.record(enet.Options{}, "--config", config)
	link, err := netem.NewProxy(netip.MustParseAddrPort(r.awaitAddress()), netem.Link{}, netem.Link{}, 1)
	r.must(err)
	defer link.Close()
	r.join(link.Addr().String())

	link.Set(netem.Link{Loss: 1}, netem.Link{}) // a clean close waits for this player
	r.must(r.process.Process.Signal(os.Interrupt))
	r.awaitLog("closing")
	r.must(r.process.Process.Signal(os.Interrupt))
	r.awaitLog("saved")
	r.expectExit(exitOK)
	data, err := os.ReadFile(file)
	r.must(err)
	reader, err := recording.NewReader(bytes.NewReader(data))
	for err == nil {
		_, err = reader.Next()
	}
	if !errors.Is(err, io.EOF) {
		t.Errorf("the recording ends with %v", err)
	}
}
