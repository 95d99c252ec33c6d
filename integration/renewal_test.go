package integration

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"os"
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/lab/selfsigned"
)

func TestARenewedCertificateIsServedAndABadOneIsNot(t *testing.T) {
	skipIfShort(t, "it waits for the files to be looked at")
	t.Parallel()
	on(t, func(t *testing.T, via route) {
		old, renewed := selfsigned.For(t, "relay.test"), selfsigned.For(t, "relay.test")
		r := start(t, setup{route: via, listener: fmt.Sprintf("tls: {cert_file: '%s', key_file: '%s'}", old.Cert, old.Key)})
		expectServing := func(fingerprint string) {
			t.Helper()
			address := r.relay.Addrs()[0]
			if via.transport == conf.ENet {
				var o enet.Options
				o.TLS.On, o.TLS.Fingerprint = true, fingerprint
				conn, err := dial(address, o, twoChannels)
				must(t, err)
				conn.Close(context.Background(), 0)
				return
			}
			conn, err := tls.Dial("tcp", address.String(), &tls.Config{InsecureSkipVerify: true})
			must(t, err)
			defer conn.Close()
			if got := fmt.Sprintf("%x", sha256.Sum256(conn.ConnectionState().PeerCertificates[0].Raw)); got != fingerprint {
				t.Fatalf("the certificate is %s, want %s", got, fingerprint)
			}
		}
		must(t, os.Rename(renewed.Cert, old.Cert))
		r.log.Await("the old ones stay in use", "does not match")
		expectServing(old.Fingerprint)

		must(t, os.Rename(renewed.Key, old.Key))
		r.log.Await("serving a renewed certificate")
		expectServing(renewed.Fingerprint)
	}, route{transport: conf.ENet}, route{transport: conf.WebRTC})
}
