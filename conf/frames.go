package conf

import (
	"slices"
	"strings"
	"time"

	"snaprelay/conf/keys"

	"snaprelay/frame"
	"snaprelay/frame/compress"
	"snaprelay/world"
)

var (
	maxGap     = keys.Duration(10*time.Millisecond, 10*time.Second)
	inactivity = keys.Duration(10*time.Millisecond, 5*time.Minute).OrZero("auto")
)

// Dictionary primes the compression of messages. The zero value is none.
type Dictionary struct {
	File string
	Data []byte
}

// outputKeys is the output, and the keys that frames alone use.
func (s *schema) outputKeys(l *Listener) []keys.Key {
	compressed := func() bool { return l.Output == Frames && l.MessageCompression != compress.None }
	return []keys.Key{
		keys.Value("output", &l.Output, keys.OneOf(Native, Frames)).Checked(func(*keys.Node) {
			if l.Output == Frames {
				l.MessageCompression = compress.Zstd
			}
		}),
		keys.Value("message_compression", &l.MessageCompression, keys.OneOf(compress.Zstd, compress.S2, compress.None)).ShownIf(l.Output == Frames),
		keys.Value("dictionary", &l.Dictionary.File, s.doc.Path()).ShownIf(compressed() && l.Dictionary.File != "").Checked(func(n *keys.Node) {
			if compressed() {
				l.Dictionary.load(n)
			}
		}),
	}
}

func (d *Dictionary) load(n *keys.Node) {
	var err error
	if d.Data, err = keys.ReadFile(d.File, compress.MaxDictionaryBytes); err != nil {
		n.Fail("%s", keys.Printable(err.Error()))
	} else if _, err := compress.DictionaryContent(d.Data); err != nil {
		n.Fail("%q %v", d.File, err)
	}
}

// strategyKey is one name or a list of them.
func strategyKey(t *world.Treatment) keys.Key {
	names := strings.Split(t.Strategy, ",")
	k := keys.Values("strategy", &names, len(frame.Strategies()), keys.OneOf(frame.Strategies()...)).Checked(func(n *keys.Node) {
		if len(names) == 0 {
			n.Fail("is empty; expected %s", keys.Alternatives(frame.Strategies()))
		} else if len(names) > 1 && slices.Contains(names, frame.Off) {
			n.Fail("%s cannot be listed with other strategies", frame.Off)
		}
		t.Strategy = strings.Join(names, ",")
	})
	if len(names) == 1 {
		k.Show = func() any { return t.Strategy }
	}
	return k
}

// unusedWithoutFrames finds the settings of frames that reach no listener with that output.
func (s *schema) unusedWithoutFrames(root *keys.Node) (warnings []keys.Problem) {
	warn := func(holder *keys.Node, reason string, names ...string) {
		for _, name := range names {
			if n := holder.Get(name); n != nil {
				warnings = append(warnings, n.Problem("has no effect %s", reason))
			}
		}
	}
	warnOfPolicy := func(holder *keys.Node, reason string) {
		if s.Game.Name == NoGame {
			return // the whole section has a warning
		}
		warn(holder.Get("policy"), reason, "inactivity_threshold")
		for _, rule := range holder.Get("policy").Get("rules").Elements() {
			warn(rule, reason, "strategy", "max_gap", "max_properties", "properties")
		}
	}
	if !slices.ContainsFunc(s.Listen, func(l Listener) bool { return l.Output == Frames }) {
		warnOfPolicy(root, "unless a listener has output: frames")
	}
	for i, written := range root.Get("listen").Elements() {
		if l := s.Listen[i]; l.Output != Frames {
			const reason = "unless this listener has output: frames"
			warn(written, reason, "message_compression", "dictionary")
			warnOfPolicy(written, reason)
		} else if l.MessageCompression == compress.None {
			warn(written, "while message_compression is none", "dictionary")
		}
	}
	return warnings
}
