package conf

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"snaprelay/frame"
	"snaprelay/frame/compress"
	"snaprelay/world"
)

var (
	maxGap     = duration(10*time.Millisecond, 10*time.Second)
	inactivity = duration(10*time.Millisecond, 5*time.Minute).orZero("auto")
)

// Dictionary primes the compression of messages. The zero value is none.
type Dictionary struct {
	File string
	Data []byte
}

// outputKeys is the output, and the keys that frames alone use.
func (s *schema) outputKeys(l *Listener) []key {
	compressed := func() bool { return l.Output == Frames && l.MessageCompression != compress.None }
	return []key{
		value("output", &l.Output, oneOf(Native, Frames)).checked(func(*node) {
			if l.Output == Frames {
				l.MessageCompression = compress.Zstd
			}
		}),
		value("message_compression", &l.MessageCompression, oneOf(compress.Zstd, compress.S2, compress.None)).shownIf(l.Output == Frames),
		value("dictionary", &l.Dictionary.File, s.path()).shownIf(compressed() && l.Dictionary.File != "").checked(func(n *node) {
			if compressed() {
				l.Dictionary.read(n)
			}
		}),
	}
}

func (d *Dictionary) read(n *node) {
	f, err := os.Open(d.File)
	if err == nil {
		defer f.Close()
		d.Data, err = io.ReadAll(io.LimitReader(f, compress.MaxDictionaryBytes+1))
	}
	if err != nil {
		n.fail("%s", printable(err.Error()))
	} else if _, err := compress.DictionaryContent(d.Data); err != nil {
		n.fail("%q %v", d.File, err)
	}
}

// strategyKey is one name or a list of them.
func strategyKey(t *world.Treatment) key {
	names := strings.Split(t.Strategy, ",")
	k := values("strategy", &names, len(frame.Strategies()), oneOf(frame.Strategies()...)).checked(func(n *node) {
		if len(names) == 0 {
			n.fail("is empty; expected %s", alternatives(frame.Strategies()))
		} else if len(names) > 1 && slices.Contains(names, frame.Off) {
			n.fail("%s cannot be listed with other strategies", frame.Off)
		}
		t.Strategy = strings.Join(names, ",")
	})
	if len(names) == 1 {
		k.show = func() any { return t.Strategy }
	}
	return k
}

// unusedWithoutFrames finds the settings of frames that reach no listener with that output.
func (s *schema) unusedWithoutFrames(root *node) (warnings []Problem) {
	warn := func(holder *node, reason string, names ...string) {
		for _, name := range names {
			if n := holder.get(name); n != nil {
				warnings = append(warnings, n.problem("has no effect %s", reason))
			}
		}
	}
	warnOfPolicy := func(holder *node, reason string) {
		if s.Game.Name == NoGame {
			return // the whole section has a warning
		}
		warn(holder.get("policy"), reason, "inactivity_threshold")
		for _, rule := range holder.get("policy").get("rules").elements() {
			warn(rule, reason, "strategy", "max_gap", "max_properties", "properties")
		}
	}
	if !slices.ContainsFunc(s.Listen, func(l Listener) bool { return l.Output == Frames }) {
		warnOfPolicy(root, "unless a listener has output: frames")
	}
	for i, written := range root.get("listen").elements() {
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
