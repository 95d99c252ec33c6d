package steam

import (
	"bytes"
	"time"

	"snaprelay/world"
)

// streaming is a conn whose inner connection is an adapters.Streamer, which makes it one too.
type streaming struct{ *conn }

func (c streaming) Begin(m world.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.check(m)
	if err == nil {
		c.begin(time.Now(), m)
	}
	return err
}

func (c streaming) Release(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	c.advance(now)
	c.release(now, bytes)
}

func (c *conn) begin(now time.Time, m world.Message) {
	m.Data, c.withheld = bytes.Clone(m.Data), len(m.Data)
	c.buffer.push(queued{Message: m, step: stepBegin, nagleEnds: now.Add(c.nagle)})
}

func (c *conn) release(now time.Time, bytes int) {
	if bytes = min(bytes, c.withheld); bytes > 0 && c.ended == nil {
		c.withheld -= bytes
		c.buffer.push(queued{step: stepRelease, size: bytes, nagleEnds: now.Add(c.nagle)})
	}
}
