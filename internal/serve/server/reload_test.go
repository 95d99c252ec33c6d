package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/serve/server"
)

// reloading is a relay that nobody joins, so its upstream is never dialled.
type reloading struct {
	*server.Server
	t *testing.T
}

const oneListener = "listen: [{address: '127.0.0.1:0'}]\n"

func startReloading(t *testing.T, config string) reloading {
	t.Helper()
	r := reloading{t: t}
	var err error
	r.Server, err = server.Start(r.parse(config), zerolog.New(zerolog.NewTestWriter(t)))
	r.must(err)
	t.Cleanup(func() { r.must(r.Close()) })
	return r
}

func (r reloading) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r reloading) parse(config string) *conf.Config {
	r.t.Helper()
	if !strings.Contains(config, "upstream:") {
		config += "\nupstream: {address: '127.0.0.1:7777'}"
	}
	cfg, err := conf.Parse("relay.yaml", []byte(config))
	r.must(err)
	return cfg
}

func (r reloading) expect(config string, want server.Reloaded) {
	r.t.Helper()
	got, err := r.Reload(r.parse(config))
	if r.must(err); !reflect.DeepEqual(got, want) {
		r.t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func needRestart(names ...string) server.Reloaded { return server.Reloaded{NeedRestart: names} }

func TestAReloadNamesAndKeepsWhatNeedsARestart(t *testing.T) {
	const webrtc = "listen: [{address: '127.0.0.1:0', transport: webrtc}]"
	for _, c := range []struct{ before, after, name string }{
		{oneListener, oneListener + "upstream: {address: '127.0.0.1:7000'}", "upstream"},
		{oneListener, oneListener + "upstream: {address: '127.0.0.1:7777', separate_addresses: true}", "upstream.separate_addresses"},
		{oneListener + "game: tessera", oneListener, "game"},
		{oneListener + "game: godot4", oneListener + "game: {name: godot4, units_per_metre: 2}", "game"},
		{oneListener, oneListener + "admin: {address: '127.0.0.1:0'}", "admin"},
		{oneListener, oneListener + "limits: {players: 9}", "limits.players"},
		{oneListener, oneListener + "limits: {message_bytes: 9kB}", "limits.message_bytes"},
		{oneListener, webrtc, "the transport or transport settings of listener 127.0.0.1:0"},
		{oneListener, "listen: [{address: '127.0.0.1:0', checksum: true}]", "the transport or transport settings of listener 127.0.0.1:0"},
		{webrtc, "listen: [{address: '127.0.0.1:0', transport: webrtc, output: frames}]", "the output of listener 127.0.0.1:0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := startReloading(t, c.before)
			const live = "\nshaping: {packet_bytes: 500}"
			for range 2 {
				r.expect(c.after+live, needRestart(c.name))
				if got, want := r.Config(), r.parse(c.before+live); !reflect.DeepEqual(got, want) {
					t.Errorf("in force:\n got %+v\nwant %+v", got, want)
				}
			}
			r.expect(c.before, server.Reloaded{})
		})
	}
}

func TestAReloadNamesWhatReachesOnlyNewPlayers(t *testing.T) {
	const frames = "game: tessera\nlisten: [{address: '127.0.0.1:0', output: frames}]\n"
	for after, want := range map[string][]string{
		frames + "limits: {objects: 9}":                                         {"limits"},
		frames + "limits: {drain_timeout: 1s}":                                  nil,
		frames + "policy: {radius: 9m, preset: bolt}":                           nil,
		frames + "policy: {tolerance: exact}":                                   {"the tolerance, longest max_gap and inactivity threshold of frames on listener 127.0.0.1:0"},
		"game: tessera\n" + oneListener:                                         {"the output of listener 127.0.0.1:0"},
		strings.Replace(frames, "frames", "frames, message_compression: s2", 1): {"the message compression of listener 127.0.0.1:0"},
	} {
		startReloading(t, frames).expect(after, server.Reloaded{NewPlayersOnly: want})
	}
}

func TestAFirstRateOnAPassThroughPortIsNamedUntilARestart(t *testing.T) {
	r := startReloading(t, oneListener)
	for _, rate := range []string{"10kB/s", "20kB/s"} {
		r.expect(oneListener+"shaping: {rate: "+rate+"}", needRestart("following the link below the rate of listener 127.0.0.1:0"))
	}
}

func TestAnotherNameForAnOpenPortNeedsARestart(t *testing.T) {
	free, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.LocalAddr().String()
	free.Close()
	r := startReloading(t, fmt.Sprintf("listen: [{address: '%s'}]", address))
	r.expect(fmt.Sprintf("listen: [{address: '%s'}]", strings.Replace(address, "127.0.0.1", "localhost", 1)), needRestart("the address of listener "+address))
}

func TestARenewedCertificateNeedsNoRestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tls.pem")
	renew := func() {
		must := reloading{t: t}.must
		public, private, err := ed25519.GenerateKey(nil)
		must(err)
		certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
		must(err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		must(err)
		must(os.WriteFile(path, slices.Concat(
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), 0o600))
	}
	config := fmt.Sprintf("listen: [{address: '127.0.0.1:0', transport: webrtc, tls: {cert_file: %[1]q, key_file: %[1]q}}]", path)
	renew()
	r := startReloading(t, config)
	r.expect(config, server.Reloaded{})
	renew()
	r.expect(config, server.Reloaded{})
}

func TestListenersOnPortZeroKeepTheirPorts(t *testing.T) {
	r := startReloading(t, "listen: [{address: '127.0.0.1:0'}, {address: '127.0.0.1:0', output: frames}]")
	before := r.Addrs()
	r.expect("listen: [{address: '127.0.0.1:0', output: frames}]", server.Reloaded{})
	if after := r.Addrs(); !slices.Equal(after, before[1:]) {
		t.Errorf("%v became %v", before, after)
	}
}

func TestAPortThatCannotBeOpenedRefusesTheWholeReload(t *testing.T) {
	r := startReloading(t, oneListener)
	taken, err := net.ListenPacket("udp4", "127.0.0.1:0")
	r.must(err)
	defer taken.Close()
	free, err := net.ListenPacket("udp4", "127.0.0.1:0")
	r.must(err)
	free.Close()
	cfg, addrs := r.Config(), r.Addrs()

	_, err = r.Reload(r.parse(fmt.Sprintf("shaping: {rate: 9kB/s}\nlisten: [{address: '%s'}, {address: '%s'}]", free.LocalAddr(), taken.LocalAddr())))
	if err == nil || !strings.Contains(err.Error(), taken.LocalAddr().String()) {
		t.Errorf("got %v, want the address that is taken", err)
	}
	if r.Config() != cfg || !slices.Equal(r.Addrs(), addrs) {
		t.Errorf("the relay has changed, and listens on %v", r.Addrs())
	}
	free, err = net.ListenPacket("udp4", free.LocalAddr().String())
	r.must(err)
	free.Close()
}

func TestADrainingRelayTakesNoConfig(t *testing.T) {
	r := startReloading(t, oneListener)
	r.Drain(t.Context())
	if _, err := r.Reload(r.parse(oneListener)); err == nil || !strings.Contains(err.Error(), "shutting down") {
		t.Errorf("got %v", err)
	}
}
