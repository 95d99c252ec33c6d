package sim

import (
	"time"

	"snaprelay/games/tessera/tesserawire"
)

// arrival is a snapshot or part that the client is working through.
type arrival struct {
	tick     uint32
	holdKeys int // the interval, if the message inserts hold keys
	owned    []tesserawire.Record
	current  bool // no newer tick has been heard of
	predicts bool
}

func (c *Client) snapshot(message []byte) error {
	if c.id == 0 {
		return nil
	}
	header, records, err := tesserawire.ParseSnapshot(message, c.records)
	c.records = records
	if len(message) < tesserawire.HeaderSize {
		return err
	}
	if c.audit != nil {
		c.audit.note(header.Tick, records)
	}
	legacy, interval := message[0] == tesserawire.TypeSnapshot, max(int(header.Interval), 1)
	ahead := since(header.Tick, c.clock.newest)
	fresh := !c.clock.set || ahead > 0
	if legacy && !fresh {
		return err
	}
	a := arrival{tick: header.Tick, current: fresh || ahead == 0}
	if legacy && c.clock.set && ahead == interval {
		a.holdKeys = interval
	}
	for _, r := range records {
		c.record(&a, r)
	}
	if err != nil {
		return err
	}
	if fresh {
		c.clock.hear(header.Tick, interval, header.Depth)
		c.log.Rounds++
	}
	c.correctOwned(&a)
	return nil
}

func (c *Client) record(a *arrival, r tesserawire.Record) {
	o := c.objects[r.ID]
	if o == nil {
		c.log.Unknown++
		return
	}
	if o.owner == c.id {
		a.owned = append(a.owned, r)
		return
	}
	if tesserawire.ClassOf(r.ID) == tesserawire.Scene {
		c.log.SceneKinds[r.Kind()]++
	}
	key := o.keyOf(a.tick, r)
	if o.fromInput && r.Kind() == tesserawire.Full {
		if a.current {
			a.predicts, o.corrected = true, new(key)
		}
		return
	}
	if r.Kind() == tesserawire.Predicted && !o.character {
		a.predicts = true
		if !o.predicted || since(a.tick, o.corrected.Tick) > 0 {
			o.predicted, o.corrected = true, new(key)
		}
		return
	}
	if o.predicted {
		o.keys = nil
	}
	o.predicted, o.corrected = false, nil
	if a.holdKeys > 0 {
		o.keys = o.keys.hold(a.tick, a.holdKeys)
	}
	o.keys = o.keys.add(key)
}

func (o *clientObject) keyOf(tick uint32, r tesserawire.Record) Key {
	body := r.Body()
	key := Key{Tick: tick, Pose: body.Pose, Stationary: r.Sleeping(), HasVelocity: r.Kind().HasVelocity() && !o.character}
	if key.HasVelocity && !key.Stationary {
		key.Velocity, key.Spin = body.Velocity, body.Spin
	}
	return key
}

// correctOwned takes the owned records of a message that is not older than the newest, and logs them in any case.
func (c *Client) correctOwned(a *arrival) {
	if len(a.owned) == 0 && !a.predicts {
		return
	}
	entry := Correction{Tick: a.tick, At: time.Now(), Predicted: a.predicts}
	for _, r := range a.owned {
		entry.Own = tesserawire.AppendRecord(entry.Own, r)
		if o := c.objects[r.ID]; a.current && r.Kind() == tesserawire.Full {
			o.predicted, o.corrected, entry.Accepted = false, new(o.keyOf(a.tick, r)), true
		}
	}
	c.log.Corrections = append(c.log.Corrections, entry)
}
