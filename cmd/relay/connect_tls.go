package main

import (
	"crypto/tls"
	"errors"
	"fmt"

	"snaprelay/conf"
)

// connectTLS holds the DTLS settings that name files, which a URL may not.
type connectTLS struct {
	CertFile string `placeholder:"FILE" help:"For a game client that uses DTLS: the certificate chain to show it, in PEM."`
	KeyFile  string `placeholder:"FILE" help:"The private key of that certificate, in PEM."`
	CAFile   string `name:"ca-file" placeholder:"FILE" help:"Use DTLS toward the relay, and trust these certificates in place of the system's."`
}

func (t connectTLS) apply(local, relay *conf.Endpoint) error {
	toGame, toRelay := local.Link(), relay.Link()
	if (t.CertFile == "") != (t.KeyFile == "") {
		return errors.New("--tls-cert-file and --tls-key-file: give both or neither")
	}
	if t.CertFile != "" {
		if _, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile); err != nil {
			return fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
		}
		toGame.ENet.TLS.CertFile, toGame.ENet.TLS.KeyFile = t.CertFile, t.KeyFile
	}
	if t.CAFile != "" {
		if relay.Carrier() != conf.ENet {
			return errors.New("--tls-ca-file: it is for DTLS on ENet, and this relay is reached by WebRTC")
		}
		checked, err := conf.ParseUpstream("", map[string]string{"address": relay.Address, "tls_ca_file": t.CAFile})
		if err != nil {
			return fmt.Errorf("--tls-ca-file: %w", err)
		}
		// A URL may come from anyone, so it cannot undo the flag.
		trust := &toRelay.ENet.TLS
		if trust.Insecure || trust.Fingerprint != "" {
			return errors.New("--tls-ca-file: the URL's tls_insecure or tls_fingerprint would override it; leave one out")
		}
		trust.On, trust.CAFile = true, checked.Link().ENet.TLS.CAFile
	}
	*local, *relay = conf.EndpointOf(toGame), conf.EndpointOf(toRelay)
	return nil
}
