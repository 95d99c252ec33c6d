package compare

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/lab/bench"
	"snaprelay/internal/lab/netem"
	"snaprelay/policy"
)

const (
	maxDelayMS                 = 300
	minBandwidth, maxBandwidth = 10, 2000 // kB/s
	// rateShare is the part of the bandwidth that the relay is given, as by an operator who knew the link.
	rateShare = 0.85
)

var outputs = []string{conf.Native, conf.Frames}

// link is the network that each player is behind. Loss and delay apply each way, and bandwidth toward the player.
type link struct {
	LossPercent float64 `json:"loss"`
	DelayMS     int     `json:"delay"`
	Bandwidth   int     `json:"bandwidth"` // kB/s, or zero for no cap
}

// controls is everything that a viewer can change.
type controls struct {
	link
	Preset string `json:"preset"`
	Output string `json:"output"`
}

func defaultControls() controls {
	return controls{linkOf(bench.Home), policy.Defaults().Preset, conf.Native}
}

func linkOf(l bench.Link) link {
	return link{l.Down.Loss * 100, int(l.Down.Delay.Milliseconds()), l.Down.Rate / 1000}
}

func (l link) delay() time.Duration { return time.Duration(l.DelayMS) * time.Millisecond }

// rate returns the relay's shaping.rate.
func (l link) rate() int { return int(rateShare * 1000 * float64(l.Bandwidth)) }

func (l link) emulated() (up, down netem.Link) {
	up = netem.Link{Delay: l.delay(), Loss: l.LossPercent / 100}
	down = up
	down.Rate, down.Queue = l.Bandwidth*1000, bench.Home.Down.Queue
	return up, down
}

// with returns the controls after the changes in a JSON object.
func (c controls) with(changes []byte) (controls, error) {
	decoder := json.NewDecoder(bytes.NewReader(changes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return c, fmt.Errorf("expected a JSON object with any of loss, delay, bandwidth, preset and output: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return c, errors.New("expected nothing after the JSON object")
	}
	return c, c.check()
}

func (c controls) check() error {
	switch {
	case c.LossPercent < 0 || c.LossPercent > 100:
		return fmt.Errorf("loss is %g, and must be 0 to 100 percent", c.LossPercent)
	case c.DelayMS < 0 || c.DelayMS > maxDelayMS:
		return fmt.Errorf("delay is %d, and must be 0 to %d ms", c.DelayMS, maxDelayMS)
	case c.Bandwidth != 0 && (c.Bandwidth < minBandwidth || c.Bandwidth > maxBandwidth):
		return fmt.Errorf("bandwidth is %d, and must be %d to %d kB/s, or 0 for no cap", c.Bandwidth, minBandwidth, maxBandwidth)
	case !slices.Contains(policy.Presets(), c.Preset):
		return fmt.Errorf("preset is %q, and must be one of %s", c.Preset, strings.Join(policy.Presets(), ", "))
	case !slices.Contains(outputs, c.Output):
		return fmt.Errorf("output is %q, and must be one of %s", c.Output, strings.Join(outputs, ", "))
	}
	return nil
}
