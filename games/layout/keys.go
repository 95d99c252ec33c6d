//go:build !js

package layout

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"snaprelay/conf/keys"
	"snaprelay/games/internal/fields"
)

// Keys is the description of a game, or the path of a file that holds it.
func (entry) Keys(doc *keys.Document, settings *any) []keys.Key {
	own, _ := (*settings).(Settings)
	k := layoutSection(&own)
	readDescription := k.Read
	k.Read = func(n *keys.Node) {
		if n.IsValue() {
			if n = doc.Include(n, "the layout"); n == nil {
				return
			}
		}
		before := len(doc.Problems())
		readDescription(n)
		mistakes := own.Mistakes()
		for i, m := range mistakes { // the first snapshot may stand alone or in a list
			if rest, first := strings.CutPrefix(m.Key, "snapshot."); first {
				mistakes[i].Key = "snapshot[0]." + rest
			}
		}
		fields.ReportMistakes(n, mistakes, slices.Clone(doc.Problems()[before:]))
		*settings = own
	}
	return []keys.Key{k.Required("describe the game's messages here, or name a file that does")}
}

// Advice follows from what the layout says of the client.
func (entry) Advice(settings any, frames bool) (a keys.Advice) {
	own, described := settings.(Settings)
	if !described || frames {
		return a
	}
	g, mistakes := compile(own)
	switch {
	case len(mistakes) > 0:
	case !own.Client.Omission:
		a.NoSelection = "without the layout's client.omission, every snapshot is sent whole"
	case !g.client.Omission:
		a.NoSelection = "snapshots are sent whole, since " + g.whyWhole()
		a.Unmet = "client.omission has no effect: " + a.NoSelection
	case g.kinds > 1:
		a.Unmet = "client.omission applies only to the first kind of snapshot; the others are passed on whole"
	}
	return a
}

var span = keys.Duration(50*time.Millisecond, time.Hour).OrZero("none", "never")

func layoutSection(l *Settings) keys.Key {
	return keys.Section("layout",
		fields.ByteOrderKey(&l.ByteOrder),
		keys.UnlessZero("units_per_metre", &l.UnitsPerMetre, fields.NonZeroRatio),
		keys.UnlessZero("up", &l.Up, keys.FreeText("an axis such as y or -z", "give an axis")),
		keys.UnlessZero("gravity", &l.Gravity, fields.Ratio),
		keys.UnlessZero("tick_rate", &l.TickRate, keys.Whole[int]("ticks", 1, MaxTickRate)),
		keys.Section("client",
			keys.Value("omission", &l.Client.Omission, keys.Boolean),
			keys.Value("splitting", &l.Client.Splitting, keys.Boolean),
			keys.Value("unsequenced", &l.Client.Unsequenced, keys.Boolean),
			keys.Value("longest_silence", &l.Client.LongestSilence, span),
		),
		snapshotsKey(l).Required("describe the message that carries the objects' states"),
		noticeSection("welcome", &l.Welcome),
		noticeSection("spawn", &l.Spawn),
		noticeSection("despawn", &l.Despawn),
		keys.List("batch", &l.Batches, maxKinds, func() Batch { return Batch{} }, batchSection).ShownIf(len(l.Batches) > 0),
	)
}

// snapshotsKey holds one kind of snapshot, or a list of them.
func snapshotsKey(l *Settings) keys.Key {
	all := append([]Snapshot{l.Snapshot}, l.MoreSnapshots...)
	one, k := snapshotSection(&l.Snapshot), keys.List("snapshot", &all, maxKinds, func() Snapshot { return Snapshot{} }, snapshotSection)
	readList := k.Read
	k.Read = func(n *keys.Node) {
		if len(n.Elements()) == 0 {
			one.Read(n)
		} else if readList(n); len(all) > 1 {
			l.Snapshot, l.MoreSnapshots = all[0], all[1:]
		} else {
			l.Snapshot, l.MoreSnapshots = all[0], nil
		}
	}
	if len(all) == 1 {
		k.Show = one.Show
	}
	return k
}

func snapshotSection(s *Snapshot) keys.Key {
	return keys.Section("",
		channelKey(&s.Channel),
		fields.ListKey("header", &s.Header),
		fields.ListKey("record", &s.Record).Required("list the fields of one object's state"),
		fields.ListKey("trailer", &s.Trailer),
		keys.UnlessZero("reliable", &s.Reliable, keys.Boolean),
		keys.Value("forget_after", &s.ForgetAfter, span),
	)
}

func batchSection(b *Batch) keys.Key {
	other := func(list *[]Field) keys.Key {
		return keys.Section("", fields.ListKey("fields", list).Required("list the message's fields"))
	}
	return keys.Section("",
		channelKey(&b.Channel),
		fields.ListKey("header", &b.Header),
		keys.List("others", &b.Others, maxKinds, func() []Field { return nil }, other).ShownIf(len(b.Others) > 0),
	)
}

func noticeSection(name string, setting **Notice) keys.Key {
	return fields.IfWritten(setting, func(n *Notice) keys.Key {
		return keys.Section(name, channelKey(&n.Channel), fields.ListKey("fields", &n.Fields).Required("list the message's first fields"))
	})
}

func channelKey(channel *uint8) keys.Key {
	return keys.Value("channel", channel, channelNumber).Required("give the ENet channel of the message, from 0 to 254")
}

var channelNumber = keys.Syntax[uint8]{Expected: "a channel's number", Parse: func(text string) (uint8, error) {
	v, err := strconv.ParseUint(text, 10, 8)
	if err != nil || v == math.MaxUint8 {
		return 0, errors.New("is not a channel; expected 0 to 254")
	}
	return uint8(v), nil
}, Format: keys.AsIs[uint8]}
