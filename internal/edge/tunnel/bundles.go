package tunnel

import (
	"bytes"

	"snaprelay/adapters"
	"snaprelay/internal/edge/bundle"
	"snaprelay/internal/edge/motion"
	"snaprelay/world"
)

// Bundling says that envelopes travel in bundles.
type Bundling struct {
	// Probe says that the relay measures the path by them.
	Probe bool `json:"probe,omitempty"`
	// AckEachFrame is for updates that leave properties out, which they can do only once those are acknowledged.
	AckEachFrame bool `json:"ack_each_frame,omitempty"`
}

// startBundles puts bundles between the envelope and the carrier, if the welcome says so.
// They do zstd's work better, so the envelope then compresses only with S2.
func (c *Conn) startBundles(welcome Welcome, atRelay bool) {
	if welcome.Bundles == nil || c.revision < bundlesRevision {
		return
	}
	config := bundle.Config{AtRelay: atRelay, Probe: welcome.Bundles.Probe, MaxMessage: largestWhole + 1}
	if welcome.Compression == Zstd {
		config.Compress, config.Sample, c.compressor = true, welcome.sample, nil
	}
	if config.Compress && atRelay {
		config.Packed = welcome.packed
	}
	if c.virtual != nil {
		c.bundles = bundle.Stepped(c.Conn, c.raw, config, c.now)
	} else {
		c.bundles = bundle.Over(c.Conn, c.raw, config)
	}
	c.Conn, c.raw, c.ledger = c.bundles, nil, adapters.Ledger{}
}

// WholeMarker starts what travels among frames, and is not one as it stands.
const WholeMarker = "\xff\xff"

// packed reports whether an envelope from the relay holds a frame or a packet of motion.
func (w Welcome) packed(envelope []byte) bool {
	kind, body := envelope[0], envelope[1:]
	return kind == kindFrame && !bytes.HasPrefix(body, []byte(WholeMarker)) || kind == kindGame && w.Motion && motion.IsPacket(body)
}

// Bundles implements adapters.Bundler.
func (c *Conn) Bundles() bool { return c.bundles != nil }

// sendControl goes past the bundles, so that a reason can be given when they have failed.
func (c *Conn) sendControl(kind byte, body []byte) error {
	m := world.Message{Data: body, Delivery: world.Reliable}
	if c.bundles != nil {
		return c.wrapFor(c.bundles.Carry, kind, m)
	}
	err := c.wrap(kind, m)
	if err == nil {
		c.ledger.Carried(0)
	}
	return err
}
