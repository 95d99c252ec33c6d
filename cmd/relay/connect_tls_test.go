package main

import (
	"fmt"
	"strings"
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/adapters/link"
	"snaprelay/internal/lab/selfsigned"
)

func TestConnectSpeaksDTLSToTheGameAndToTheRelay(t *testing.T) {
	ofRelay, ofGame := selfsigned.For(t, "relay.test"), selfsigned.For(t, "game.test")
	for transport, trust := range map[string][]string{
		"enet":  {"?tls_fingerprint=" + ofRelay.Fingerprint},
		"steam": {"?tls_server_name=relay.test", "--tls-ca-file", ofRelay.Cert},
	} {
		t.Run(transport, func(t *testing.T) {
			relay := newRig(t)
			_, address := relay.runWithListener(fmt.Sprintf("transport: %s, tls: {cert_file: %q, key_file: %q}", transport, ofRelay.Cert, ofRelay.Key))
			flags := []string{"--tls-cert-file", ofGame.Cert, "--tls-key-file", ofGame.Key, "--relay", transport + "://" + address + trust[0]}
			player := relay.behindConnect(append(flags, trust[1:]...)...)
			player.client = enet.Options{TLS: link.TLS{On: true, CAFile: ofGame.Cert, ServerName: "game.test"}}
			player.join(player.awaitAddress())
			player.interrupt()
			relay.interrupt()
		})
	}
}

func TestConnectExplainsBadDTLSFlags(t *testing.T) {
	files := selfsigned.For(t, "a")
	for want, c := range map[string]connectCommand{
		"give both or neither":     {Relay: "enet://127.0.0.1:1", TLS: connectTLS{CertFile: files.Cert}},
		"holds no PEM certificate": {Relay: "enet://127.0.0.1:1", TLS: connectTLS{CAFile: files.Key}},
		"would override it":        {Relay: "enet://127.0.0.1:1?tls_insecure=true", TLS: connectTLS{CAFile: files.Cert}},
		"reached by WebRTC":        {Relay: "https://127.0.0.1:1", TLS: connectTLS{CAFile: files.Cert}},
	} {
		c.Listen, c.Compression, c.Timeout = "127.0.0.1:0", "none", link.Default().Timeout
		if _, _, err := c.endpoints(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
