package conf

import (
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"snaprelay/games/layout"
)

const layoutGame = "layout"

// layoutKey is the description of a game, or the path of a file that holds it.
func (s *schema) layoutKey() key {
	settings, _ := s.Game.Settings.(layout.Settings)
	k := layoutSection(&settings)
	readSection := k.read
	k.read = func(n *node) {
		if s.Game.Name != layoutGame {
			s.unused = append(s.unused, n.problem("has no effect unless game.name is layout"))
			return
		}
		if n.kind == scalarNode {
			if n = s.layoutFile(n); n == nil {
				return
			}
		}
		before := len(*n.report)
		readSection(n)
		reportMistakes(n, settings.Mistakes(), slices.Clone((*n.report)[before:]))
		s.Game.Settings = settings
	}
	return k.shownIf(s.Game.Name == layoutGame)
}

// layoutFile returns the contents of the file that a node names, or nil.
func (s *schema) layoutFile(n *node) *node {
	var path string
	if value("", &path, s.path()).read(n); path == "" {
		return nil
	}
	f, err := os.Open(path)
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	}
	if err != nil {
		n.fail("cannot read the layout: %s", printable(err.Error()))
		return nil
	}
	return readTree(path, data, n.report)
}

// reportMistakes puts the compiler's findings on their lines, but for those that follow from a problem in reading.
func reportMistakes(root *node, mistakes []layout.Mistake, unread []Problem) {
	for _, m := range mistakes {
		n := root.descend(m.Key)
		if !slices.ContainsFunc(unread, func(p Problem) bool { return contains(p.Key, n.path) || contains(n.path, p.Key) }) {
			n.fail("%s", m.Message)
		}
	}
}

// contains reports whether one key's path is another's, or leads to it.
func contains(outer, inner string) bool {
	rest, found := strings.CutPrefix(inner, outer)
	return found && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// descend returns the node at a path such as record[2].type. One that was not written has its parent's line.
func (n *node) descend(path string) *node {
	for part := range strings.SplitSeq(path, ".") {
		name, index, indexed := strings.Cut(part, "[")
		if c := n.get(name); c != nil {
			n = c
		} else {
			n = n.child(name)
		}
		if i, err := strconv.Atoi(strings.TrimSuffix(index, "]")); indexed && err == nil && i < len(n.elements()) {
			n = n.elements()[i]
		}
	}
	return n
}

// checkLayout finds what does not go with the game layout, once the whole config has been read.
func (s *schema) checkLayout(root *node) {
	if s.Game.Name != layoutGame {
		return
	}
	if root.get("game").get(layoutGame) == nil {
		root.descend("game.layout").fail("is missing; describe the game's messages here, or name a file that does")
	}
	settings, _ := s.Game.Settings.(layout.Settings)
	if !settings.Client.Omission || settings.Client.Splitting {
		return
	}
	for i, l := range s.Listen {
		if l.Output == Frames {
			root.get("listen").elements()[i].descend("output").
				fail("frames need the layout's client.splitting as well as client.omission: each frame becomes a message of its own")
		}
	}
}

func layoutSection(l *layout.Settings) key {
	span := duration(50*time.Millisecond, time.Hour).orZero("none", "never")
	return section(layoutGame,
		unlessZero("byte_order", &l.ByteOrder, oneOf("little", "big")),
		unlessZero("units_per_metre", &l.UnitsPerMetre, nonZeroRatio),
		unlessZero("up", &l.Up, freeText("an axis such as y or -z", "give an axis")),
		unlessZero("gravity", &l.Gravity, ratio),
		unlessZero("tick_rate", &l.TickRate, whole[int]("ticks", 1, layout.MaxTickRate)),
		section("client",
			value("omission", &l.Client.Omission, boolean),
			value("splitting", &l.Client.Splitting, boolean),
			value("unsequenced", &l.Client.Unsequenced, boolean),
			value("longest_silence", &l.Client.LongestSilence, span),
		),
		section("snapshot",
			channelKey(&l.Snapshot.Channel),
			fieldList("header", &l.Snapshot.Header),
			fieldList("record", &l.Snapshot.Record).required("list the fields of one object's state"),
			value("forget_after", &l.Snapshot.ForgetAfter, span),
		).required("describe the message that carries the objects' states"),
		noticeSection("welcome", &l.Welcome),
		noticeSection("spawn", &l.Spawn),
		noticeSection("despawn", &l.Despawn),
	)
}

func channelKey(channel *uint8) key {
	return value("channel", channel, channelNumber).required("give the ENet channel of the message, from 0 to 254")
}

func noticeSection(name string, setting **layout.Notice) key {
	return ifWritten(setting, func(n *layout.Notice) key {
		return section(name, channelKey(&n.Channel), fieldList("fields", &n.Fields).required("list the message's first fields"))
	})
}

func fieldList(name string, fields *[]layout.Field) key {
	return list(name, fields, layout.MaxFields, func() layout.Field { return layout.Field{} }, fieldSection).shownIf(len(*fields) > 0)
}

func fieldSection(f *layout.Field) key {
	typeKey := func(t *string) key {
		return value("type", t, oneOf(layout.Types()...)).required("give a type such as u8, f32 or varint")
	}
	ifKey := func(conditions *[]string) key {
		return values("if", conditions, layout.MaxConditions, freeText("a field's bit such as flags.3", "give a condition")).shownIf(len(*conditions) > 0)
	}
	return section("",
		value("name", &f.Name, freeText("a name", "give the field a name")).required("give the field a name"),
		typeKey(&f.Type),
		unlessZero("count", &f.Count, freeText("a number or an earlier field's name", "give a number")),
		unlessZero("role", &f.Role, oneOf(layout.Roles()...)),
		ifWritten(&f.Equals, func(v *int64) key { return value("equals", v, constant) }),
		ifKey(&f.If),
		ifWritten(&f.Wide, func(w *layout.Wide) key { return section("wide", ifKey(&w.If), typeKey(&w.Type)) }),
		unlessZero("scale", &f.Scale, nonZeroRatio),
		unlessZero("offset", &f.Offset, ratio),
		unlessZero("turn", &f.Turn, fullTurn),
		unlessZero("modulo", &f.Modulo, whole[uint32]("steps", 2, 1<<31)),
	)
}
