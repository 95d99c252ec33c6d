package drafting

import (
	"fmt"
	"strings"

	"snaprelay/games/draft"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/rangecoder"
	"snaprelay/world"
)

// NewSpeller returns a speller that names each message's fields.
func NewSpeller() draft.Speller {
	return func(e draft.Event) string {
		data := e.Message.Data
		if len(data) == 0 || data[0] != wire.TypeCompressed {
			return spell(data, "")
		}
		coder := new(rangecoder.Coder)
		defer coder.Close()
		expanded, err := wire.Expand(nil, coder, data)
		if err != nil {
			return ""
		}
		return spell(expanded, " (compressed)")
	}
}

func spell(data []byte, remark string) string {
	if len(data) == 0 || typeNames[data[0]] == "" {
		return ""
	}
	fields, err := spellFields(data)
	if err != nil {
		return ""
	}
	return typeNames[data[0]] + remark + " " + fields
}

func spellFields(data []byte) (string, error) {
	switch data[0] {
	case wire.TypeWelcome:
		w, err := wire.ParseWelcome(data)
		return fmt.Sprintf("client=%d tick=%d context=%q deltas=%t lockstep=%t", w.Client, w.Tick, w.Context, w.Deltas, w.Lockstep), err
	case wire.TypeSpawn:
		s, err := wire.ParseSpawn(data)
		return fmt.Sprintf("id=%d owner=%d prefab=%q %s", s.ID, s.Owner, s.Prefab, spellPose(s.Pose)), err
	case wire.TypeDespawn:
		d, err := wire.ParseDespawn(data)
		return fmt.Sprintf("id=%d", d.ID), err
	case wire.TypeOwner:
		o, err := wire.ParseOwner(data)
		return fmt.Sprintf("id=%d owner=%d", o.ID, o.Owner), err
	case wire.TypeHide:
		id, tick, err := wire.ParseHide(data)
		return fmt.Sprintf("id=%d tick=%d", id, tick), err
	case wire.TypeForward:
		ids, err := wire.ParseForward(data, nil)
		return fmt.Sprintf("ids=%v", ids), err
	case wire.TypeCustom:
		c, err := wire.ParseCustom(data)
		return fmt.Sprintf("sub=%d payload=%x", c.Sub, c.Payload), err
	case wire.TypeInput:
		in, err := wire.ParseInput(data)
		return fmt.Sprintf("tick=%d view=%d entries=%+v tail=%x", in.Tick, in.View, in.Entries, in.Tail), err
	case wire.TypeSnapshot, wire.TypePart:
		return spellSnapshot(data)
	}
	return fmt.Sprintf("%x", data[1:]), nil
}

func spellSnapshot(data []byte) (string, error) {
	h, records, err := wire.ParseSnapshot(data, nil)
	if err != nil {
		return "", err
	}
	var s strings.Builder
	fmt.Fprintf(&s, "tick=%d ack=%d interval=%d depth=%d", h.Tick, h.Ack, h.Interval, h.Depth)
	for _, r := range records {
		body := r.Body()
		fmt.Fprintf(&s, " {id=%d %v %s", r.ID, r.Kind(), spellPose(body.Pose))
		if r.Kind().HasVelocity() {
			fmt.Fprintf(&s, " velocity=%v spin=%v", body.Velocity, body.Spin)
		}
		if r.Kind() == wire.Full {
			fmt.Fprintf(&s, " prediction=%v", body.Prediction)
		}
		if r.Sleeping() {
			s.WriteString(" sleeping")
		}
		s.WriteString("}")
	}
	return s.String(), nil
}

func spellPose(p world.Pose) string {
	return fmt.Sprintf("position=%v rotation=%v", p.Position, p.Rotation)
}
