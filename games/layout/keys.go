//go:build !js

package layout

import (
	"slices"
	"strings"
	"time"

	"snaprelay/conf/keys"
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
		reportMistakes(n, own.Mistakes(), slices.Clone(doc.Problems()[before:]))
		*settings = own
	}
	return []keys.Key{k.Required("describe the game's messages here, or name a file that does")}
}

// Advice follows from what the layout says of the client.
func (entry) Advice(settings any, _ bool) (a keys.Advice) {
	own, described := settings.(Settings)
	switch {
	case !described:
	case !own.Client.Omission:
		a.NoSelection = "without the layout's client.omission, every snapshot is sent whole"
	case !own.Client.Splitting:
		a.NoFrames = "frames need the layout's client.splitting as well as client.omission: each frame becomes a message of its own"
	}
	return a
}

// reportMistakes puts the compiler's findings on their lines, but for those that follow from a problem in reading.
func reportMistakes(root *keys.Node, mistakes []Mistake, unread []keys.Problem) {
	for _, m := range mistakes {
		n := root.Descend(m.Key)
		if !slices.ContainsFunc(unread, func(p keys.Problem) bool { return leadsTo(p.Key, n.Path()) || leadsTo(n.Path(), p.Key) }) {
			n.Fail("%s", m.Message)
		}
	}
}

// leadsTo reports whether one key's path is another's, or leads to it.
func leadsTo(outer, inner string) bool {
	rest, found := strings.CutPrefix(inner, outer)
	return found && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

func layoutSection(l *Settings) keys.Key {
	span := keys.Duration(50*time.Millisecond, time.Hour).OrZero("none", "never")
	return keys.Section("layout",
		keys.UnlessZero("byte_order", &l.ByteOrder, keys.OneOf("little", "big")),
		keys.UnlessZero("units_per_metre", &l.UnitsPerMetre, nonZeroRatio),
		keys.UnlessZero("up", &l.Up, keys.FreeText("an axis such as y or -z", "give an axis")),
		keys.UnlessZero("gravity", &l.Gravity, ratio),
		keys.UnlessZero("tick_rate", &l.TickRate, keys.Whole[int]("ticks", 1, MaxTickRate)),
		keys.Section("client",
			keys.Value("omission", &l.Client.Omission, keys.Boolean),
			keys.Value("splitting", &l.Client.Splitting, keys.Boolean),
			keys.Value("unsequenced", &l.Client.Unsequenced, keys.Boolean),
			keys.Value("longest_silence", &l.Client.LongestSilence, span),
		),
		keys.Section("snapshot",
			channelKey(&l.Snapshot.Channel),
			fieldList("header", &l.Snapshot.Header),
			fieldList("record", &l.Snapshot.Record).Required("list the fields of one object's state"),
			keys.Value("forget_after", &l.Snapshot.ForgetAfter, span),
		).Required("describe the message that carries the objects' states"),
		noticeSection("welcome", &l.Welcome),
		noticeSection("spawn", &l.Spawn),
		noticeSection("despawn", &l.Despawn),
	)
}

func channelKey(channel *uint8) keys.Key {
	return keys.Value("channel", channel, channelNumber).Required("give the ENet channel of the message, from 0 to 254")
}

func noticeSection(name string, setting **Notice) keys.Key {
	return ifWritten(setting, func(n *Notice) keys.Key {
		return keys.Section(name, channelKey(&n.Channel), fieldList("fields", &n.Fields).Required("list the message's first fields"))
	})
}

func fieldList(name string, fields *[]Field) keys.Key {
	return keys.List(name, fields, MaxFields, func() Field { return Field{} }, fieldSection).ShownIf(len(*fields) > 0)
}

func fieldSection(f *Field) keys.Key {
	typeKey := func(t *string) keys.Key {
		return keys.Value("type", t, keys.OneOf(Types()...)).Required("give a type such as u8, f32 or varint")
	}
	ifKey := func(conditions *[]string) keys.Key {
		return keys.Values("if", conditions, MaxConditions, keys.FreeText("a field's bit such as flags.3", "give a condition")).ShownIf(len(*conditions) > 0)
	}
	return keys.Section("",
		keys.Value("name", &f.Name, keys.FreeText("a name", "give the field a name")).Required("give the field a name"),
		typeKey(&f.Type),
		keys.UnlessZero("count", &f.Count, keys.FreeText("a number or an earlier field's name", "give a number")),
		keys.UnlessZero("role", &f.Role, keys.OneOf(Roles()...)),
		ifWritten(&f.Equals, func(v *int64) keys.Key { return keys.Value("equals", v, constant) }),
		ifKey(&f.If),
		ifWritten(&f.Wide, func(w *Wide) keys.Key { return keys.Section("wide", ifKey(&w.If), typeKey(&w.Type)) }),
		keys.UnlessZero("scale", &f.Scale, nonZeroRatio),
		keys.UnlessZero("offset", &f.Offset, ratio),
		keys.UnlessZero("turn", &f.Turn, fullTurn),
		keys.UnlessZero("modulo", &f.Modulo, keys.Whole[uint32]("steps", 2, 1<<31)),
	)
}
