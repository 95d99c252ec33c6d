package webrtc

import (
	"snaprelay/adapters"
	"snaprelay/world"
)

// Begin implements adapters.Streamer. There is one reliable lane, so later reliable
// messages wait behind this one, and each lets as many of its bytes leave.
func (c *conn) Begin(m world.Message) error { return c.begin(c, m) }

// begin withholds what the connection, or a dialect around it, packs for a message.
func (c *conn) begin(through adapters.Conn, m world.Message) error {
	through.Flush()
	c.mu.Lock()
	predicted, unprobed := c.predicted, c.prober.unprobed
	c.mu.Unlock()
	if err := through.Send(m); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.predicted, c.prober.unprobed = predicted, unprobed // Release counts it as it leaves
	c.withheld += min(len(m.Data), c.batch.payload)
	c.flush()
	return nil
}

// Release implements adapters.Streamer.
func (c *conn) Release(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	bytes = min(bytes, c.withheld)
	c.withheld, c.released = c.withheld-bytes, true
	c.predict(bytes)
}

// streamingDialect makes a dialect's connection an adapters.Streamer. A message leaves in the packets that the dialect cuts.
type streamingDialect struct{ dialectConn }

func (d streamingDialect) Begin(m world.Message) error { return d.inner.begin(d.Conn, m) }
func (d streamingDialect) Release(bytes int)           { d.inner.Release(bytes) }
