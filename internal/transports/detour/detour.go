// Package detour puts an emulated link in front of a listener of any transport, for benchmarks and tests.
package detour

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/netem"
)

// Detour is an emulated link on loopback. Only datagrams cross it: WebRTC's signalling is not delayed.
type Detour struct {
	*netem.Proxy
	// Address is what a player dials in place of the listener's.
	Address string

	signalling *http.Server
	running    sync.WaitGroup
}

// Open starts a link to the listener that is bound at target. The carrier is conf.ENet or conf.WebRTC.
func Open(carrier string, target netip.AddrPort, up, down netem.Link, seed uint64) (*Detour, error) {
	proxy, err := netem.NewProxy(target, up, down, seed)
	if err != nil {
		return nil, err
	}
	d := &Detour{Proxy: proxy, Address: proxy.Addr().String()}
	if carrier != conf.WebRTC {
		return d, nil
	}
	port, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		proxy.Close()
		return nil, fmt.Errorf("link proxy: %w", err)
	}
	d.Address = port.Addr().String()
	d.signalling = &http.Server{Handler: redirecting(target, proxy.Addr()), ReadHeaderTimeout: time.Minute}
	d.running.Go(func() { _ = d.signalling.Serve(port) }) // it ends with Close
	return d, nil
}

// redirecting forwards signalling, and has the answer's candidate name the link in place of the listener.
func redirecting(listener, link netip.AddrPort) http.Handler {
	candidate := func(a netip.AddrPort) []byte { return fmt.Appendf(nil, " %s %d typ ", a.Addr(), a.Port()) }
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: listener.String()})
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	forward.ModifyResponse = func(r *http.Response) error {
		defer r.Body.Close()
		answer, err := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(answer, candidate(listener), candidate(link))))
		r.Header.Del("Content-Length")
		return err
	}
	return forward
}

// Close discards whatever is under way.
func (d *Detour) Close() {
	if d.signalling != nil {
		_ = d.signalling.Close()
	}
	d.running.Wait()
	d.Proxy.Close()
}
