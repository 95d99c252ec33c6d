// Package selfsigned makes certificates for tests.
package selfsigned

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Files is a certificate and its key.
type Files struct{ Cert, Key, Fingerprint string }

// For returns an ECDSA certificate for a host name.
func For(t testing.TB, name string) Files {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return write(t, key, &x509.Certificate{Subject: pkix.Name{CommonName: "test"}, DNSNames: []string{name}})
}

// SubjectOnly returns an RSA certificate with the name in its subject alone.
func SubjectOnly(t testing.TB, name string) Files {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	return write(t, key, &x509.Certificate{Subject: pkix.Name{CommonName: name}})
}

func write(t testing.TB, key crypto.Signer, c *x509.Certificate) Files {
	c.NotBefore, c.NotAfter, c.IsCA, c.BasicConstraintsValid = time.Now().Add(-time.Hour), time.Now().Add(time.Hour), true, true
	certificate, err := x509.CreateCertificate(rand.Reader, c, c, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	dir, sum := t.TempDir(), sha256.Sum256(certificate)
	f := Files{filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), hex.EncodeToString(sum[:])}
	must(t, os.WriteFile(f.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	must(t, os.WriteFile(f.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
