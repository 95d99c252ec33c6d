package operations

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pion/dtls/v3/pkg/crypto/selfsign"
	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/serve/server"
)

// infoPort answers each datagram twice: with the datagram itself, and with the address that it came from.
func infoPort(t *testing.T, address string) netip.AddrPort {
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(address)))
	must(t, err)
	t.Cleanup(func() { socket.Close() })
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, from, err := socket.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			_, _ = socket.WriteToUDPAddrPort(buffer[:n], from)
			_, _ = socket.WriteToUDPAddrPort([]byte(from.String()), from)
		}
	}()
	return netip.MustParseAddrPort(socket.LocalAddr().String())
}

// browse asks an infoPort three times, and returns where it saw the asker. Its socket takes answers only from the address that it dialled.
func browse(t *testing.T, host string, port uint16) (seenAt netip.AddrPort) {
	t.Helper()
	socket, err := net.Dial("udp", net.JoinHostPort(host, fmt.Sprint(port)))
	must(t, err)
	defer socket.Close()
	must(t, socket.SetDeadline(time.Now().Add(patience)))
	read := func() string {
		buffer := make([]byte, 4096)
		n, err := socket.Read(buffer)
		must(t, err)
		return string(buffer[:n])
	}
	for _, query := range []string{"\xff\xff\xff\xffinfo", "\x01", strings.Repeat("status ", 200)} {
		_, err := socket.Write([]byte(query))
		must(t, err)
		echo, at := read(), netip.MustParseAddrPort(read())
		if echo != query || seenAt.IsValid() && at != seenAt {
			t.Fatalf("%.20q was answered with %.20q, and seen at %v after %v", query, echo, at, seenAt)
		}
		seenAt = at
	}
	return seenAt
}

func (r *rig) sidePort() uint16 {
	var line struct{ Address netip.AddrPort }
	must(r.t, json.Unmarshal([]byte(r.log.lines("forwarding a side port")[0]), &line))
	return line.Address.Port()
}

func TestASidePortIsCarriedBetweenIPVersions(t *testing.T) {
	t.Parallel()
	from(t, "127.0.0.2")
	for _, to := range []string{infoPort(t, "[::1]:0").String(), fmt.Sprint("localhost:", infoPort(t, anyPort).Port())} {
		r := start(t, fmt.Sprintf("forward: [{listen: '[::]:0', to: '%s'}]", to))
		for _, host := range []string{"127.0.0.1", "127.0.0.2", "::1"} {
			browse(t, host, r.sidePort())
		}
		if s := r.Stats().Forwarded; s.Answers != 18 {
			t.Errorf("%+v", s)
		}
	}
}

func TestASidePortShowsSeparateAddressesAndOutlastsAReload(t *testing.T) {
	t.Parallel()
	ann, host := from(t, "127.0.0.1"), hostOn(t, anyPort)
	upstream := fmt.Sprintf("{address: '%s', separate_addresses: true}", host.Addr())
	r := relayTo(t, upstream, fmt.Sprintf("forward: [{listen: '%s', to: '%s'}]", anyPort, infoPort(t, anyPort)))
	r.host = host
	report, err := r.Reload(configFor(t, upstream, "", everyTransport...))
	if must(t, err); !slices.Equal(report.NeedRestart, []string{"forward"}) {
		t.Errorf("%+v", report)
	}
	if asking, playing := browse(t, "127.0.0.1", r.sidePort()).Addr(), r.joinWith(conf.ENet, ann).seenAt(); asking != playing {
		t.Errorf("the host sees one address ask from %v and play from %v", asking, playing)
	}
}

// keyPair writes a certificate and its key into one file.
func keyPair(t *testing.T) string {
	certificate, err := selfsign.GenerateSelfSigned()
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "pair.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	return file
}

func TestQueriesPassOnTheGamesPortOnlyWhereAsked(t *testing.T) {
	t.Parallel()
	from(t, "127.0.0.2")
	cfg, err := conf.Parse("rig.yaml", fmt.Appendf(nil, `
upstream: {address: '%s'}
listen:
  - {address: '127.0.0.1:0'}
  - {address: '[::]:0', queries: true}
  - {address: '[::]:0', queries: true, transport: steam}
  - {address: '[::]:0', queries: true, tls: {cert_file: %[2]q, key_file: %[2]q}}
`, infoPort(t, anyPort), keyPair(t)))
	must(t, err)
	r := &rig{t: t}
	r.Server, err = server.Start(cfg, zerolog.New(&r.log))
	must(t, err)
	t.Cleanup(r.stop)
	for _, address := range r.Addrs()[1:] {
		browse(t, "127.0.0.2", address.Port())
		browse(t, "::1", address.Port())
	}
	socket, err := net.Dial("udp", r.Addrs()[0].String())
	must(t, err)
	defer socket.Close()
	_, err = socket.Write([]byte("info"))
	must(t, err)
	await(t, "the last query is junk, and no other", func() bool { s := r.Stats(); return s.Junk == 1 && s.Forwarded.Queries == 18 })
}
