// Package certs reads certificates, and has the config key that names a listener's.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"snaprelay/conf/keys"
)

// Key is a listener's section tls. The files are read only if they are needed.
func Key(d *keys.Document, needed func() bool, certFile, keyFile *string) keys.Key {
	return keys.Section("tls",
		keys.Value("cert_file", certFile, d.Path()).Required("give the certificate chain, in PEM"),
		keys.Value("key_file", keyFile, d.Path()).Required("give the private key, in PEM"),
	).ShownIf(*certFile != "").Checked(func(n *keys.Node) {
		if !needed() {
			return
		}
		if _, err := tls.LoadX509KeyPair(*certFile, *keyFile); err != nil {
			n.Fail("%s", keys.Printable(err.Error()))
		}
	})
}

// Pool reads the certificates to trust.
func Pool(file string) (*x509.CertPool, error) {
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}
