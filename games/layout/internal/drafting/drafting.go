// Package drafting writes a layout for the snapshots that can be inferred from a recording.
package drafting

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"snaprelay/games/draft"
	"snaprelay/games/internal/inference"
	"snaprelay/world"
)

const (
	// mostChannels is how many of the busiest are studied.
	mostChannels = 3
	// largestDatagram is the most that ENet is sure to send in one piece. It may make a larger message reliable by itself.
	largestDatagram = 1360
)

// kind is one kind of snapshot.
type kind struct {
	*inference.Format
	channel uint8
	// reliable says that the host chose to send it so, or may count on each one arriving.
	reliable bool
}

// Inferrer is a draft.Inferrer. The zero value is ready.
type Inferrer struct {
	kinds    []kind
	findings []string
}

// Study implements draft.Reader.
func (n *Inferrer) Study(recording iter.Seq[draft.Event]) {
	channels, samples := busiest(recording), map[uint8]*inference.Sample{}
	for _, channel := range channels {
		samples[channel] = new(inference.Sample)
	}
	for e := range recording {
		if s := samples[e.Message.Channel]; s != nil && e.Kind == draft.FromHost {
			s.Add(e.Player, e.At, e.Message.Data)
		}
	}
	for _, channel := range channels {
		formats, err := samples[channel].Infer()
		if err != nil {
			n.findings = append(n.findings, fmt.Sprintf("on channel %d, %v", channel, err))
		}
		for _, f := range formats {
			if len(n.kinds) == 0 || f.SharesWorld(n.kinds[0].Format) {
				n.kinds = append(n.kinds, kind{Format: f, channel: channel})
			}
		}
	}
}

// busiest returns the channels that carry most of the host's bytes.
func busiest(recording iter.Seq[draft.Event]) (channels []uint8) {
	var bytes [256]int64
	var total int64
	for e := range recording {
		if e.Kind == draft.FromHost {
			bytes[e.Message.Channel] += int64(len(e.Message.Data))
			total += int64(len(e.Message.Data))
		}
	}
	for channel, own := range bytes {
		if own > total/20 {
			channels = append(channels, uint8(channel))
		}
	}
	slices.SortStableFunc(channels, func(a, b uint8) int { return cmp.Compare(bytes[b], bytes[a]) })
	return channels[:min(len(channels), mostChannels)]
}

// Findings implements draft.Inferrer.
func (n *Inferrer) Findings() (findings []string, found bool) {
	if len(n.kinds) == 0 {
		return n.findings, false
	}
	for _, k := range n.kinds {
		findings = append(findings, fmt.Sprintf("channel %d has snapshots of %v", k.channel, k.Format))
	}
	return findings, true
}

// Read implements draft.Reader.
func (n *Inferrer) Read(e draft.Event, _ func(string, int)) draft.Meaning {
	for i := range n.kinds {
		if k, m := &n.kinds[i], e.Message; e.Kind == draft.FromHost && m.Channel == k.channel && k.Fits(m.Data) {
			k.reliable = k.reliable || m.Delivery == world.Reliable && (len(m.Data) <= largestDatagram || !k.Steady)
			return draft.Meaning{Type: "snapshot"}
		}
	}
	return draft.Meaning{}
}

// Draft implements draft.Reader.
func (n *Inferrer) Draft(s *draft.Sheet) {
	s.Remark = "inferred from the recording; docs/games/layout.md explains the keys"
	s.Line("  layout:")
	for _, text := range append([]string{n.kinds[0].ByteOrder()}, n.kinds[0].World.Keys()...) {
		s.Line("    %s", text)
	}
	s.Line("    snapshot:")
	first, indent := "      ", "      "
	if len(n.kinds) > 1 {
		first, indent = "      - ", "        "
	}
	for _, k := range n.kinds {
		if s.Line("%schannel: %d", first, k.channel); k.reliable {
			s.Line("%sreliable: true # the host sends them so", indent)
		}
		for _, text := range k.Lists() {
			s.Line("%s%s", indent, text)
		}
	}
}
