package webrtc

import (
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
)

const (
	// longestKeepalive is the interval between a dialer's checks, unless its timeout needs a shorter one.
	longestKeepalive = 2 * time.Second
	// consentInterval is the longest that any WebRTC client waits between its own checks (RFC 7675).
	consentInterval = 6 * time.Second
	// checksPerTimeout lets a few be lost.
	checksPerTimeout = 5
)

func (o Options) keepalive() time.Duration { return min(longestKeepalive, o.Timeout/checksPerTimeout) }

// keepAsking makes an idle client speak, until the connection ends. An ICE-lite agent sends
// no checks, and a client's own are too rare for a short timeout.
func (c *conn) keepAsking() {
	if c.options.Timeout >= checksPerTimeout*consentInterval {
		return
	}
	transport := c.peer.SCTP().Transport().ICETransport()
	ours, err := transport.GetLocalParameters()
	theirs, theirErr := transport.GetRemoteParameters()
	if err != nil || theirErr != nil {
		return // it has ended
	}
	ticker := time.NewTicker(c.options.Timeout / checksPerTimeout)
	defer ticker.Stop()
	for {
		select {
		case <-c.life.Done():
			return
		case <-ticker.C:
		}
		check, err := stun.Build(stun.BindingRequest, stun.TransactionID, stun.NewUsername(theirs.UsernameFragment+":"+ours.UsernameFragment),
			ice.AttrControlled(0), ice.PriorityAttr(1), stun.NewShortTermIntegrity(theirs.Password), stun.Fingerprint)
		if err == nil {
			c.share.wire.Add(uint64(len(check.Raw) + udpAndIPHeaders(c.remote)))
			_, _ = c.share.port.WriteToAddrPort(check.Raw, c.remote)
		}
	}
}
