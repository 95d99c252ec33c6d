package webrtc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/sdp/v3"
	pion "github.com/pion/webrtc/v4"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

const (
	// windowFloor is the least that SCTP's congestion window can be. The two
	// lanes' windows stay under it together, so pion sends whatever it is given at
	// once, and loss on the reliable lane never delays the other.
	windowFloor     = 256 << 10
	handshakeResend = 200 * time.Millisecond
)

var (
	errSilent  = adapters.ErrTimedOut
	errDropped = errors.New("the other end dropped the connection")
)

// blueprint is what a connection is made from.
type blueprint struct {
	options Options
	hello   adapters.Hello
	codec   func(channels, maxMessage int, p *prober) codec
	share   *share
	lite    bool
	servers []pion.ICEServer
	session string // the secret with which the client may restart ICE

	// For a dialect: the largest packet to receive, the pace of sending, and what Accept returns.
	largestIn int
	pace      dialect.Pace
	wrap      func(*conn) adapters.Conn
}

func (b blueprint) peerConnection() (*pion.PeerConnection, error) {
	settings := pion.SettingEngine{LoggerFactory: silent}
	settings.SetICEUDPMux(b.share)
	settings.SetLite(b.lite)
	settings.SetNetworkTypes([]pion.NetworkType{pion.NetworkTypeUDP4, pion.NetworkTypeUDP6})
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetICETimeouts(0, 0, b.options.keepalive()) // pion would count only the silence of the pair that it has chosen
	if b.lite {
		settings.SetICEBindingRequestHandler(b.share.route.onCheck)
	}
	settings.SetPrflxAcceptanceMinWait(0)
	settings.SetDTLSRetransmissionInterval(handshakeResend)
	// Every WebRTC endpoint has AES-GCM (RFC 8827), and Overhead and the pacer count on its sizes.
	settings.SetDTLSCipherSuites(dtls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, dtls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256)
	settings.SetSCTPMinCwnd(windowFloor)
	settings.SetSCTPRTOMin(resendFloor)
	settings.SetSCTPRTOMax(resendCeiling)
	settings.SetSCTPMaxMessageSize(uint32(cmp.Or(b.largestIn, largestPacket)))
	api := pion.NewAPI(pion.WithSettingEngine(settings), pion.WithMediaEngine(&pion.MediaEngine{}), pion.WithInterceptorRegistry(&interceptor.Registry{}))
	return api.NewPeerConnection(pion.Configuration{ICEServers: b.servers})
}

// newConn returns a connection that has nothing to travel on yet.
func (b blueprint) newConn() *conn {
	c := &conn{
		options: b.options, hello: b.hello, share: b.share, prober: newProber(b.options.Probe),
		ready: make(chan struct{}, 1), freed: make(chan struct{}),
	}
	b.share.route.challenges, b.share.route.moves = make(chan challenge, 1), c.moved
	b.share.pacer.thrifty = b.lite && b.wrap == nil // a dialect may have an ordered channel that waits for FORWARD-TSN
	if !b.lite && !b.options.Probe {
		c.prober.interval = dialerPingInterval
	}
	c.drained = sync.NewCond(&c.mu)
	c.codec = b.codec(b.hello.Channels, b.options.MaxMessageBytes, c.prober)
	c.layout, c.allowance.Pace = c.codec.dataChannels(), b.pace
	c.opened = make(chan struct{}, len(c.layout))
	c.life, c.stop = context.WithCancel(context.Background())
	return c
}

// build returns a connection that is ready for signalling. It lives until free is called or it ends.
func (b blueprint) build() (*conn, error) {
	peer, err := b.peerConnection()
	if err != nil {
		return nil, err
	}
	c := b.newConn()
	c.peer = peer
	context.AfterFunc(c.life, func() {
		b.share.pacer.stop()
		_ = peer.GracefulClose()
		close(c.freed)
	})
	for l, d := range c.layout {
		if err := c.addChannel(lane(l), d); err != nil {
			c.free()
			return nil, err
		}
	}
	// The reliable lane's reader reports the end, because it first hands over all that has arrived.
	c.channels[reliableLane].OnClose(func() { c.fail(errDropped) })
	for _, other := range c.channels[unreliableLane:] {
		other.OnClose(func() { time.AfterFunc(linger, func() { c.fail(errDropped) }) })
	}
	peer.OnDataChannel(func(*pion.DataChannel) { c.fail(errors.New("the other end opened a data channel that was not agreed")) })
	return c, nil
}

func (c *conn) addChannel(l lane, d dialect.Channel) error {
	init := pion.DataChannelInit{Negotiated: new(true), ID: new(d.ID)}
	if d.Delivery != world.Reliable {
		init.Ordered, init.MaxRetransmits = new(d.Delivery == world.Sequenced), new(uint16(0))
	}
	channel, err := c.peer.CreateDataChannel(d.Label, &init)
	if err != nil {
		return err
	}
	channel.OnOpen(func() { c.opened <- struct{}{} })
	channel.OnMessage(func(m pion.DataChannelMessage) { c.arrive(l, m.Data) })
	c.channels = append(c.channels, channel)
	return nil
}

// establish waits until every data channel is open.
func (c *conn) establish(ctx context.Context) error {
	began := time.Now()
	for range c.layout {
		select {
		case <-c.opened:
		case <-c.life.Done():
			return c.ended
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	pair, err := c.peer.SCTP().Transport().ICETransport().GetSelectedCandidatePair()
	if err != nil || pair == nil {
		return errDropped
	}
	ip, err := netip.ParseAddr(pair.Remote.Address)
	if err != nil {
		return err
	}
	c.share.route.open(netip.AddrPortFrom(ip.Unmap(), pair.Remote.Port), time.Now())
	c.overhead = c.codec.overhead()
	c.overhead.Datagram += udpAndIPHeaders(c.Remote())

	resend := resendCapOf(c.peer.SCTP())
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open, c.resendCap = true, resend
	c.resendCap.follow(time.Since(began) / handshakeTrips)
	c.share.pacer.start(c.codec.shortestPacket())
	c.predicted = c.share.wire.Load() // the handshake is not charged to the player's budget
	c.advance()
	return nil
}

// withoutCandidates checks that a description is for data channels alone, and
// takes its candidates out, so that nothing is sent to an address that it names.
func withoutCandidates(text string) (bare string, candidates []string, err error) {
	var description sdp.SessionDescription
	if err := description.UnmarshalString(text); err != nil {
		return "", nil, errors.New("it is not SDP")
	}
	if media := description.MediaDescriptions; len(media) != 1 || media[0].MediaName.Media != "application" {
		return "", nil, errors.New("it must describe data channels and nothing else")
	}
	for _, attributes := range []*[]sdp.Attribute{&description.Attributes, &description.MediaDescriptions[0].Attributes} {
		*attributes = slices.DeleteFunc(*attributes, func(a sdp.Attribute) bool {
			if a.IsICECandidate() {
				candidates = append(candidates, a.Value)
			}
			return a.IsICECandidate() || a.Key == sdp.AttrKeyEndOfCandidates
		})
	}
	stripped, err := description.Marshal()
	if err != nil {
		return "", nil, fmt.Errorf("rewriting it: %w", err)
	}
	return string(stripped), candidates, nil
}
