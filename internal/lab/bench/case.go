// Package bench measures what a player of the stand-in game sees over an
// emulated link: directly, with the engine's own optimized mode, and through the relay.
package bench

import (
	"time"

	"github.com/rs/zerolog"

	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
)

const (
	defaultReplay = 7 * time.Second
	defaultRest   = 3 * time.Second
)

// Link is the network between the player and whatever the player connects to.
type Link struct {
	Name     string
	Up, Down netem.Link
	// Rate is the relay's shaping.rate and Budget the engine's limit, in bytes a
	// second, as an operator who knew the link would set them. Zero is no limit.
	Rate, Budget int
}

// The links.
var (
	Clean = Link{Name: "clean"}
	Home  = Link{Name: "home", Up: distant(0), Down: distant(256_000), Rate: 220_000}
	Tight = Link{Name: "tight", Up: distant(0), Down: distant(40_000), Rate: 34_000, Budget: 32_000}
	Lossy = Link{Name: "lossy", Up: lossy, Down: lossy}

	links = []Link{Clean, Home, Tight, Lossy}
	lossy = netem.Link{Delay: 40 * time.Millisecond, Loss: 0.05}
)

func distant(rate int) netem.Link {
	return netem.Link{Delay: 40 * time.Millisecond, Loss: 0.02, Rate: rate, Queue: 100 * time.Millisecond}
}

// Case is one run. It needs a Trace and a Contender.
type Case struct {
	Trace     *sim.Trace
	Link      Link
	Contender Contender

	// Replay is how much of the trace is played, and Rest how long the world
	// then stands still. Zero means 7 s and 3 s.
	Replay, Rest time.Duration
	Props        sim.Props
	Everything   bool // every object in every legacy snapshot
	TickedHost   bool // the host services ENet once a tick, and not continuously

	// Outage is how long the link loses everything, from 2.5 s into the replay.
	Outage time.Duration
	Log    zerolog.Logger // the relay's

	// Virtual uses the in-memory transport in place of libenet and sockets, so
	// that Run can be called inside a testing/synctest bubble.
	Virtual bool
	Seed    uint64 // chooses which datagrams are lost

	// Progress, if set, is called four times a second on Run's goroutine.
	Progress func(Progress)
}

// Progress describes a run that is under way.
type Progress struct {
	Elapsed, Total time.Duration
	Wire           float64 // bytes a second since the last call
	PositionMM     float64 // shown error since the last call
	Moving         bool    // whether anything moved in that time
}

// Recovery says how a run went on after its outage.
type Recovery struct {
	// FreshMS is the time from the outage's end until an own record arrived that
	// was at most 100 ms older than the link's delay. It is zero unless one did.
	FreshMS   float64 `json:"fresh_after_ms"`
	Recovered bool    `json:"recovered"`
}

// Result is what one run measured. Wire, shown error and own age cover the replay without its first second.
type Result struct {
	Contender string `json:"contender"`
	// Series is shared by the contenders that differ only in their rate.
	Series string `json:"series"`
	// Transport, Output, Preset and Rate, in bytes a second, are the relay's. A rate of zero is none.
	Transport string `json:"transport,omitempty"`
	Output    string `json:"output,omitempty"`
	Preset    string `json:"preset,omitempty"`
	Rate      int    `json:"rate_bytes_per_second,omitempty"`
	// Wire and WireUp are the bytes a second offered to the link toward and from
	// the player, UDP and IP headers included.
	Wire   float64 `json:"wire_bytes_per_second"`
	WireUp float64 `json:"wire_up_bytes_per_second"`

	// PositionMM and RotationDeg are the mean shown error over Samples moving
	// bodies. One for which the client has no state counts as shown where the
	// scene placed it. Those that the client simulates itself are left out.
	PositionMM  float64 `json:"position_error_mm"`
	RotationDeg float64 `json:"rotation_error_deg"`
	Samples     int     `json:"samples"`

	// The own age is over the OwnArrived records that the client accepted, of OwnSent.
	// Those made from the start of an outage until state is fresh again are left out of both.
	OwnAgeP50MS float64 `json:"own_age_p50_ms"`
	OwnAgeP99MS float64 `json:"own_age_p99_ms"`
	OwnArrived  int     `json:"own_arrived"`
	OwnSent     int     `json:"own_sent"`

	// The queue time is the transport's, behind each of the relay's Batches toward the player.
	QueueP99MS float64 `json:"queue_time_p99_ms"`
	QueueMaxMS float64 `json:"queue_time_max_ms"`
	Batches    int     `json:"batches"`
	// Outage is nil in a run without one.
	Outage *Recovery `json:"outage,omitempty"`

	sim.Verdict
	// A body is astray if it ends beyond AstrayMM or AstrayDeg: 2 mm and 1°, or the relay's tolerance where that is larger.
	AstrayMM  float32 `json:"astray_beyond_mm"`
	AstrayDeg float32 `json:"astray_beyond_deg"`
	// Exactness is nil unless the tolerance is exact.
	Exactness *sim.Exactness `json:"exactness,omitempty"`
	// PropRecords counts the records of props that the client got, by kind.
	PropRecords map[string]int `json:"prop_records"`
	// RelayCounters holds those of the relay's counters that are not zero.
	RelayCounters map[string]uint64 `json:"relay_counters,omitempty"`
	// Disconnected says why, if the player's connection ended before the run did.
	Disconnected string `json:"disconnected,omitempty"`
}
