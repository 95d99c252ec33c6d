package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// RestTolerance is how far from its resting pose a body may end without being astray.
var RestTolerance = world.Deviation{Position: 0.002, Rotation: math.Pi / 180}

// Truth is what the host knows of one client's session.
type Truth struct {
	Tick    uint32                // when it was taken
	Events  int                   // sent, numbered from 1
	Inputs  int                   // client ticks whose input arrived
	Own     map[uint32][]byte     // the owned record, by the tick at which it was sent
	Resting map[uint32]world.Pose // where each object ends, by id
}

// Truth returns what the host has sent a client so far. It is empty for an id that the host never gave out.
func (h *Host) Truth(client int32) Truth {
	h.mu.Lock()
	defer h.mu.Unlock()
	if client < 1 || int(client) > len(h.guests) {
		return Truth{}
	}
	return h.truth(h.guests[client-1])
}

func (h *Host) truth(g *guest) Truth {
	t := Truth{Tick: h.tick, Events: g.events, Inputs: g.received, Own: maps.Clone(g.own), Resting: map[uint32]world.Pose{}}
	for i := range h.objects {
		if o := &h.objects[i]; o.exists {
			t.Resting[o.id] = h.options.Trace.Resting(o.body)
		}
	}
	return t
}

func (t Truth) message() []byte {
	payload, _ := json.Marshal(t) // fails only on values that are not finite, which a trace does not have
	return tesserawire.Custom{Sub: customTruth, Payload: payload}.Append(nil)
}

// GotTruth is closed when a host with SendTruth has sent the client its Truth.
func (c *Client) GotTruth() <-chan struct{} { return c.gotTruth }

// Verdict returns the verdict as of the moment when the Truth arrived, before
// other players leave. It waits for GotTruth.
func (c *Client) Verdict() Verdict {
	<-c.gotTruth
	return c.verdict
}

// Log is what a client has noted about the messages that it took.
type Log struct {
	Events       []uint32 // their numbers, as they arrived
	Corrections  []Correction
	Rounds       int                                 // host ticks heard of, in order
	SceneKinds   [tesserawire.ExactTransform + 1]int // records of scene objects, by kind
	LargestState int                                 // bytes in a snapshot or part, as it travelled
	Compressed   int                                 // messages that came in compressed frames
	LateForwards int                                 // that came after a part of their own round
	Unknown      int                                 // records of objects that the client did not have
	Malformed    int                                 // messages
}

// Correction is a message with owned or Predicted records, which make a stock client check its own physics.
type Correction struct {
	Tick      uint32
	At        time.Time
	Own       []byte // the owned records, ids included
	Accepted  bool   // they were Full and not late
	Predicted bool
}

// Log returns a copy of the client's notes.
func (c *Client) Log() Log {
	c.mu.Lock()
	defer c.mu.Unlock()
	log := c.log
	log.Events, log.Corrections = slices.Clone(log.Events), slices.Clone(log.Corrections)
	return log
}

// TakeLog returns the client's notes and starts afresh, so that an endless game does not fill the memory.
func (c *Client) TakeLog() Log {
	c.mu.Lock()
	defer c.mu.Unlock()
	log := c.log
	c.log = Log{}
	return log
}

// Verdict compares what a client has with what the host sent it.
type Verdict struct {
	Events           int `json:"events"` // sent
	EventsLost       int `json:"events_lost"`
	EventsOutOfOrder int `json:"events_out_of_order"` // repeats included
	OwnRecords       int `json:"own_records"`         // that arrived
	OwnAltered       int `json:"own_altered"`         // that are not what the host sent at that tick
	Astray           int `json:"astray"`
	PredictedParts   int `json:"predicted_parts"`
	PredictedAlone   int `json:"predicted_alone"` // parts that lacked their tick's owned records
	LargestState     int `json:"largest_state_bytes"`
	Malformed        int `json:"malformed"`
}

// Err describes what a player must never see, or returns nil.
func (v Verdict) Err() error {
	if v.EventsLost+v.EventsOutOfOrder+v.OwnAltered+v.Astray+v.Malformed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d events lost, %d out of order, %d own records altered, %d bodies misplaced, %d messages malformed",
		v.EventsLost, v.Events, v.EventsOutOfOrder, v.OwnAltered, v.Astray, v.Malformed)
}

// Judge gives the verdict on a session whose world has come to rest.
func (c *Client) Judge(truth Truth) Verdict {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.judge(truth)
}

func (c *Client) judge(truth Truth) Verdict {
	log := &c.log
	v := Verdict{Events: truth.Events, Astray: len(c.astray(truth, RestTolerance)), LargestState: log.LargestState, Malformed: log.Malformed}
	arrived, highest := map[uint32]bool{}, uint32(0)
	for _, number := range log.Events {
		if number <= highest {
			v.EventsOutOfOrder++
		}
		highest = max(highest, number)
		if number >= 1 && int(number) <= truth.Events {
			arrived[number] = true
		}
	}
	v.EventsLost = truth.Events - len(arrived)

	for _, correction := range log.Corrections {
		if correction.Tick >= truth.Tick {
			continue // perhaps sent after the truth was taken
		}
		sent := truth.Own[correction.Tick]
		if len(correction.Own) > 0 {
			v.OwnRecords++
			if !bytes.Equal(correction.Own, sent) {
				v.OwnAltered++
			}
		}
		if correction.Predicted {
			v.PredictedParts++
			if len(correction.Own) < len(sent) {
				v.PredictedAlone++
			}
		}
	}
	return v
}

// Astray returns the ids of the objects that the client will leave more than
// 2 mm or 1° from their resting pose unless more arrives. One for which it has no state is astray.
func (c *Client) Astray(truth Truth) []uint32 { return c.AstrayBeyond(truth, RestTolerance) }

// AstrayBeyond is Astray with other thresholds.
func (c *Client) AstrayBeyond(truth Truth, limit world.Deviation) []uint32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.astray(truth, limit)
}

func (c *Client) astray(truth Truth, limit world.Deviation) []uint32 {
	var astray []uint32
	pastExtrapolation := float64(c.clock.newest) + float64(c.clock.interval)
	for id, resting := range truth.Resting {
		if pose, ok := c.shown(id, pastExtrapolation); !ok || !pose.Deviation(resting).Within(limit) {
			astray = append(astray, id)
		}
	}
	slices.Sort(astray)
	return astray
}
