package webrtc

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	neturl "net/url"
	"slices"

	"github.com/pion/ice/v4"
	pion "github.com/pion/webrtc/v4"

	"snaprelay/adapters"
	"snaprelay/adapters/internal/certs"
	"snaprelay/adapters/internal/udp"
)

// mostCandidates bounds the addresses that an answer can make a dialer try.
const mostCandidates = 32

// Dialer connects to the listener at an http or https URL. Each connection has its own UDP socket.
// If nothing answers on that, and Via is not set, it falls back to a WebSocket.
func Dialer(url string, o Options) adapters.Dialer { return dialerBy((*dialer).dial, url, o) }

func dialerBy(dial func(*dialer, context.Context, adapters.Hello) (adapters.Conn, error), url string, o Options) adapters.Dialer {
	return func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
		d, err := newDialer(url, o)
		if err != nil {
			return nil, err
		}
		c, err := dial(d, ctx, hello)
		if err != nil {
			return nil, fmt.Errorf("connecting to %s: %w", d.endpoint.Host, err)
		}
		return c, nil
	}
}

type dialer struct {
	options  Options
	endpoint *neturl.URL // without the token, so that errors may quote it
	servers  []pion.ICEServer
	client   http.Client
	attempt  string
}

func newDialer(url string, o Options) (*dialer, error) {
	base, err := neturl.Parse(url)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("a WebRTC address must be of the form http://host:port or https://host:port")
	}
	o.Token = cmp.Or(o.Token, base.Query().Get("token"))
	base.RawQuery = ""
	d := &dialer{endpoint: base.JoinPath(connectPath), attempt: rand.Text()}
	if d.options, err = o.complete(); err != nil {
		return nil, err
	}
	if d.servers, err = o.iceServers(); err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if o.CertFile != "" {
		roots, err := certs.Pool(o.CertFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	// A redirect would turn the POST into a GET, or take the token elsewhere.
	d.client = http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return d, nil
}

func (d *dialer) dial(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
	if err := cmp.Or(ctx.Err(), checkHello(hello)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, d.options.HandshakeTimeout)
	defer cancel()
	opened, err := udp.Listen(":0")
	if err != nil {
		return nil, err
	}
	s := newSocket(&port{Socket: opened, roaming: true})
	// ICE needs a local candidate for each IP version. The listener never sees them, and the system picks the route.
	local := []netip.AddrPort{
		netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), s.bound.Port()),
		netip.AddrPortFrom(netip.IPv6Loopback(), s.bound.Port()),
	}
	c, err := blueprint{options: d.options, hello: hello, codec: newFraming, servers: d.servers, share: &share{socket: s, candidates: local}}.build()
	if err != nil {
		return nil, errors.Join(err, s.mux.Close())
	}
	c.release = func() { _ = s.mux.Close() }
	if fallback, err := d.handshake(ctx, c); fallback != nil || err != nil {
		c.free()
		c.release()
		return fallback, err
	}
	go c.keepInTouch(false)
	return c, nil
}

func (d *dialer) handshake(ctx context.Context, c *conn) (fallback adapters.Conn, err error) {
	offer, err := c.peer.CreateOffer(nil)
	if err == nil {
		err = c.peer.SetLocalDescription(offer)
	}
	if err != nil {
		return nil, err
	}
	answer, err := d.post(ctx, connectRequest{Version: protocolVersion, SDP: offer.SDP, Data: c.hello.Data, Channels: c.hello.Channels})
	if err != nil {
		return nil, err
	}
	targets, err := d.takeAnswer(c.peer, answer)
	if err != nil {
		return nil, fmt.Errorf("the answer is unusable: %.200q", err.Error())
	}
	if fallback, err = d.establishOrFallBack(ctx, c); err != nil {
		return nil, fmt.Errorf("the relay took the offer, but no connection came about over UDP to %v; "+
			"a firewall may block that port, or the relay's public address is wrong: %w", targets, err)
	}
	return fallback, nil
}

func (d *dialer) post(ctx context.Context, offer connectRequest) (answer string, err error) {
	body, err := json.Marshal(offer)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.endpoint.String()+"?"+attemptKey+"="+d.attempt, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if d.options.Token != "" {
		request.Header.Set("Authorization", "Bearer "+d.options.Token)
	}
	response, err := d.client.Do(request)
	if err != nil {
		return "", fmt.Errorf("the relay is unreachable: %w", err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, largestSignal))
	if response.StatusCode != http.StatusOK {
		return "", refusedWith(response.StatusCode, string(body))
	}
	if err != nil {
		return "", fmt.Errorf("reading the answer: %w", err)
	}
	var reply connectResponse
	if json.Unmarshal(body, &reply) != nil || reply.SDP == "" {
		return "", fmt.Errorf("this is not a relay's WebRTC listener: it replied %.60q", body)
	}
	return reply.SDP, nil
}

// takeAnswer returns the addresses that will be tried.
func (d *dialer) takeAnswer(peer *pion.PeerConnection, answer string) ([]netip.AddrPort, error) {
	bare, candidates, err := withoutCandidates(answer)
	if err != nil {
		return nil, err
	}
	targets := addressesOf(candidates)
	if d.options.Via.IsValid() {
		targets = []netip.AddrPort{udp.Unmapped(d.options.Via)}
	}
	if len(targets) == 0 {
		return nil, errors.New("it names no UDP address")
	}
	if err := peer.SetRemoteDescription(pion.SessionDescription{Type: pion.SDPTypeAnswer, SDP: bare}); err != nil {
		return nil, err
	}
	for i, target := range targets {
		line := fmt.Sprintf("candidate:%d 1 udp %d %s %d typ host", i, 1<<30-i, target.Addr(), target.Port())
		if err := peer.AddICECandidate(pion.ICECandidateInit{Candidate: line}); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

func addressesOf(candidates []string) (addresses []netip.AddrPort) {
	for _, line := range candidates {
		candidate, err := ice.UnmarshalCandidate(line)
		if err != nil || !candidate.NetworkType().IsUDP() {
			continue
		}
		ip, err := netip.ParseAddr(candidate.Address())
		address := netip.AddrPortFrom(ip.Unmap().WithZone(""), uint16(candidate.Port()))
		if err == nil && len(addresses) < mostCandidates && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
