package enet

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"snaprelay/adapters/internal/certs"
	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
)

// tlsKeys are WebRTC's, and for a dialer also whom to trust. Those are flat, so that a URL's query can hold them.
func tlsKeys(e *link.Endpoint, s link.Section) []keys.Key {
	t := &e.ENet.TLS
	if s.Listener {
		return []keys.Key{certs.Key(s.Document, func() bool { return e.Uses(link.ENet) }, &t.CertFile, &t.KeyFile)}
	}
	trust := []keys.Key{
		keys.UnlessZero("tls_ca_file", &t.CAFile, s.Document.Path()).Checked(func(n *keys.Node) {
			if !e.Uses(link.ENet) {
				return
			}
			if _, err := certs.Pool(t.CAFile); err != nil {
				n.Fail("%s", keys.Printable(err.Error()))
			}
		}),
		keys.UnlessZero("tls_server_name", &t.ServerName, keys.FreeText("a host name", "give the name in the host's certificate")),
		keys.UnlessZero("tls_fingerprint", &t.Fingerprint, fingerprint),
		keys.UnlessZero("tls_insecure", &t.Insecure, keys.Boolean),
	}
	// One who says whom to trust expects encryption. tls is read last, so it can still say no.
	described := func() bool { return *t != link.TLS{} }
	for i, k := range trust {
		trust[i] = k.Checked(func(*keys.Node) { t.On = described() })
	}
	return append(trust, keys.Value("tls", &t.On, keys.Boolean).ShownIf(described()))
}

const expectedFingerprint = "a certificate's SHA-256, as 64 hexadecimal digits with or without colons"

var fingerprint = keys.Syntax[string]{Expected: expectedFingerprint, Parse: func(text string) (string, error) {
	sum, err := hex.DecodeString(strings.ReplaceAll(text, ":", ""))
	if err != nil || len(sum) != sha256.Size {
		return "", errors.New("is not " + expectedFingerprint)
	}
	return hex.EncodeToString(sum), nil
}, Format: keys.Quoted}
