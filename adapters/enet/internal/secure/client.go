package secure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/pion/dtls/v3"

	"snaprelay/adapters/internal/udp"
)

var errRefused = errors.New("the host does not speak DTLS 1.2: if it has no tls, switch tls off here")

// ClientConfig describes a dialed socket.
type ClientConfig struct {
	Trust Trust
	// Done is called when the handshake ends, unless Close ended it. Until then, Write drops everything.
	Done func(error)
	// Plain sees each datagram that is not DTLS, until the host has spoken DTLS.
	Plain func([]byte)
}

// Client is a dialed socket with DTLS.
type Client struct {
	config      ClientConfig
	link        association
	ctx         context.Context
	cancel      context.CancelCauseFunc
	heard, open atomic.Bool
}

// NewClient takes over a socket that was dialed to remote. Serve starts the handshake.
func NewClient(socket *udp.Socket, remote netip.AddrPort, config ClientConfig) (*Client, error) {
	options := []dtls.ClientOption{
		dtls.WithServerName(config.Trust.Name),
		dtls.WithInsecureSkipVerify(true), dtls.WithVerifyPeerCertificate(config.Trust.verify), // in place of pion's check
	}
	for _, o := range commonOptions() {
		options = append(options, o)
	}
	p := newPipe(socket, udp.Path{Remote: remote})
	p.verified.Store(true) // we chose the address
	conn, err := dtls.ClientWithOptions(p, p.remote, options...)
	if err != nil {
		return nil, err
	}
	c := &Client{config: config, link: association{p, conn}}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	return c, nil
}

// Serve is that of udp.Socket.
func (c *Client) Serve(handle func([]udp.Datagram), refused func()) {
	var reader sync.WaitGroup
	defer reader.Wait()
	reader.Go(func() { c.link.socket.Serve(c.sort, refused) })
	err := c.link.shakeHands(c.ctx)
	switch cause := context.Cause(c.ctx); {
	case errors.Is(cause, errRefused):
		c.config.Done(cause)
	case cause != nil:
	case err != nil:
		c.config.Done(fmt.Errorf("DTLS: %w", err))
	default:
		c.open.Store(true)
		c.config.Done(nil)
		c.link.deliver(handle)
	}
}

func (c *Client) sort(datagrams []udp.Datagram) {
	for _, d := range datagrams {
		switch {
		case !c.Heard() && bytes.Equal(d.Data, Refusal):
			c.cancel(errRefused)
		case isRecord(d.Data):
			c.heard.Store(true)
			c.link.put(d.Data)
		case !c.Heard():
			c.config.Plain(d.Data)
		}
	}
}

// Heard reports whether the host has sent any DTLS.
func (c *Client) Heard() bool { return c.heard.Load() }

// Write never blocks.
func (c *Client) Write(_ udp.Path, datagrams [][]byte) {
	if c.open.Load() {
		c.link.write(datagrams)
	}
}

// Addr returns the local address.
func (c *Client) Addr() netip.AddrPort { return c.link.socket.Addr() }

// Close tells the host, and ends Serve.
func (c *Client) Close() error {
	c.cancel(nil)
	c.link.end()
	return c.link.socket.Close()
}
