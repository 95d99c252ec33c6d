package secure

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

// Trust says which host a client accepts.
type Trust struct {
	Name  string
	Roots *x509.CertPool // nil: the system's
	// Fingerprint is the SHA-256 of the one certificate to accept, in lower-case hex. It stands in for Name and Roots.
	Fingerprint string
	// Anyone accepts what Name and Roots would not.
	Anyone bool
}

func (t Trust) verify(chain [][]byte, _ [][]*x509.Certificate) error {
	if len(chain) == 0 {
		return errors.New("the host has no certificate")
	}
	sum := sha256.Sum256(chain[0])
	switch fingerprint := hex.EncodeToString(sum[:]); {
	case t.Fingerprint != "" && t.Fingerprint != fingerprint:
		return fmt.Errorf("the host's certificate is not trusted: its fingerprint is %s, which is not tls_fingerprint", fingerprint)
	case t.Fingerprint != "" || t.Anyone:
		return nil
	}
	leaf, err := t.verifyChain(chain)
	if err != nil {
		return fmt.Errorf("the host's certificate is not trusted: %w; if it is the right one, give tls_ca_file or tls_fingerprint (it has %x)", err, sum)
	}
	// Godot's generator puts the name in the subject alone, where Mbed TLS looks for it and Go does not.
	if len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 {
		leaf.DNSNames = []string{leaf.Subject.CommonName}
		if leaf.Subject.CommonName == t.Name { // an IP address too
			return nil
		}
	}
	if leaf.VerifyHostname(t.Name) != nil {
		names := slices.Clone(leaf.DNSNames)
		for _, ip := range leaf.IPAddresses {
			names = append(names, ip.String())
		}
		return fmt.Errorf("the host's certificate is for %q, and not for %q: give the name to expect in tls_server_name", names, t.Name)
	}
	return nil
}

func (t Trust) verifyChain(chain [][]byte) (*x509.Certificate, error) {
	certificates, err := x509.ParseCertificates(slices.Concat(chain...))
	if err != nil || len(certificates) != len(chain) {
		return nil, errors.Join(errors.New("it cannot be read"), err)
	}
	options := x509.VerifyOptions{Roots: t.Roots, Intermediates: x509.NewCertPool()}
	for _, c := range certificates[1:] {
		options.Intermediates.AddCert(c)
	}
	_, err = certificates[0].Verify(options)
	return certificates[0], err
}
