package sim

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"snaprelay/games/tessera/tesserawire"
	"snaprelay/rangecoder"
	"snaprelay/world"
)

// Client is a stand-in for a stock Tessera client. Play runs it on a
// connection, or a test can feed it through Handle. It has no physics: an owned
// or predicted object stays at the host's last word. Its methods are safe for concurrent use.
type Client struct {
	mu      sync.Mutex
	id      int32 // zero before Welcome
	later   bool  // the Welcome was of the later version, whose habits it then has
	objects map[uint32]*clientObject
	clock   clock
	log     Log
	records []tesserawire.Record
	audit   *audit // nil unless Audit was called

	verdict  Verdict
	gotTruth chan struct{}
}

type clientObject struct {
	owner     int32
	character bool // it has no rigid body
	keys      keys
	predicted bool
	fromInput bool // another player, run from forwarded input
	corrected *Key // the host's last word on an owned or predicted object
}

// NewClient returns a client that has not been welcomed yet.
func NewClient() *Client {
	return &Client{objects: map[uint32]*clientObject{}, gotTruth: make(chan struct{})}
}

// Place gives the client objects that come without a Spawn: those of its scene, and fragments.
func (c *Client) Place(ids ...uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range ids {
		c.create(id, 0)
	}
}

// RemoveRigidBody makes an object a character, whose keys keep no velocities and which is never predicted.
func (c *Client) RemoveRigidBody(id uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.objects[id]; o != nil {
		o.character = true
	}
}

func (c *Client) create(id uint32, owner int32) {
	if c.objects[id] == nil {
		c.objects[id] = &clientObject{owner: owner}
	}
}

// ID returns the id that Welcome gave the client, or zero.
func (c *Client) ID() int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id
}

// Has reports whether the client has an object.
func (c *Client) Has(id uint32) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objects[id] != nil
}

// Keys returns an object's keys, oldest first.
func (c *Client) Keys(id uint32) []Key {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.objects[id]; o != nil {
		return slices.Clone(o.keys)
	}
	return nil
}

// Simulates reports whether the client would run its own physics for an object: it owns or predicts it.
func (c *Client) Simulates(id uint32) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := c.objects[id]
	return o != nil && (o.predicted || o.fromInput || o.owner == c.id && c.id != 0)
}

// Checked returns the tick of the host's last word on an object that the client simulates, or zero.
func (c *Client) Checked(id uint32) uint32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.objects[id]; o != nil && o.corrected != nil {
		return o.corrected.Tick
	}
	return 0
}

// Shown returns where the client displays an object at a view time, in host
// ticks. It returns false if the client has accepted no state for the object.
func (c *Client) Shown(id uint32, view float64) (world.Pose, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.shown(id, view)
}

func (c *Client) shown(id uint32, view float64) (world.Pose, bool) {
	switch o := c.objects[id]; {
	case o == nil:
	case o.corrected != nil:
		return o.corrected.Pose, true
	case len(o.keys) > 0:
		return o.keys.at(view, c.clock.interval), true
	}
	return world.Pose{}, false
}

// Handle takes one message from the host. Like the stock client it carries on
// after a malformed one, which is counted in the Log.
func (c *Client) Handle(message []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.handle(message); err != nil {
		c.log.Malformed++
	}
}

func (c *Client) handle(message []byte) (err error) {
	size := len(message)
	if size > 0 && message[0] == tesserawire.TypeCompressed {
		coder := new(rangecoder.Coder)
		defer coder.Close()
		if message, err = tesserawire.Expand(nil, coder, message); err != nil {
			return err
		}
		c.log.Compressed++
	}
	if len(message) == 0 {
		return nil
	}
	switch message[0] {
	case tesserawire.TypeWelcome:
		return apply(tesserawire.ParseWelcome, message, c.welcome)
	case tesserawire.TypeSpawn:
		return apply(tesserawire.ParseSpawn, message, func(s tesserawire.Spawn) { c.create(s.ID, s.Owner) })
	case tesserawire.TypeDespawn:
		return apply(tesserawire.ParseDespawn, message, func(d tesserawire.Despawn) { delete(c.objects, d.ID) })
	case tesserawire.TypeOwner:
		return apply(tesserawire.ParseOwner, message, c.changeOwner)
	case tesserawire.TypeCustom:
		return apply(tesserawire.ParseCustom, message, c.custom)
	case tesserawire.TypeForward:
		return c.forward(message)
	case tesserawire.TypeSnapshot, tesserawire.TypePart:
		c.log.LargestState = max(c.log.LargestState, size)
		return c.snapshot(message)
	}
	return nil
}

func apply[M any](parse func([]byte) (M, error), message []byte, use func(M)) error {
	m, err := parse(message)
	if err == nil {
		use(m)
	}
	return err
}

func (c *Client) welcome(w tesserawire.Welcome) {
	c.id, c.later, c.clock = w.Client, w.Later, newClock()
	var props uint16
	if _, err := fmt.Sscanf(w.Context, sceneFormat, &props); err == nil {
		for i := range uint32(props) {
			c.create(i+1, 0)
		}
	}
}

func (c *Client) changeOwner(m tesserawire.Owner) {
	if o := c.objects[m.ID]; o != nil {
		*o = clientObject{owner: m.Owner, character: o.character}
	}
}

func (c *Client) custom(m tesserawire.Custom) {
	switch {
	case m.Sub == customEvent && len(m.Payload) == 4:
		c.log.Events = append(c.log.Events, binary.LittleEndian.Uint32(m.Payload))
	case m.Sub == customTruth && !closed(c.gotTruth):
		var truth Truth
		if json.Unmarshal(m.Payload, &truth) == nil {
			c.verdict = c.judge(truth)
			close(c.gotTruth)
		}
	}
}
