package pipeline

import (
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/games"
	"snaprelay/games/outline"
	"snaprelay/policy"
	"snaprelay/shaping"
	"snaprelay/world"
)

// stateLane is the way of a described game's messages from the host to the shaper. A
// replica sends objects out of a table, and an outlined lane sends each message whole.
type stateLane interface {
	shaping.Source
	scene() *ranked
	fromHost(now time.Time, m world.Message, shaper *shaping.Shaper) error
	// fromPlayer returns the message that the host is to get.
	fromPlayer(now time.Time, m world.Message) world.Message
	// fromReceiver takes a message that the player's end sent on the channel of frames.
	fromReceiver(m world.Message)
	// schedule comes before the shaper's Pump, and pumped after it. Each returns when the next turn is due, or zero.
	schedule(now time.Time, shaper *shaping.Shaper) (time.Time, error)
	pumped(now time.Time) time.Time
	changeOverride(key world.Key, change func(*policy.Override)) error
	configure(Options)
	close(*shaping.Shaper)
}

func newStateLane(now time.Time, o Options, client adapters.Conn, totals *Totals) (stateLane, error) {
	if envelope, ok := adapters.As[interface{ CarriesMotion() bool }](client); ok && envelope.CarriesMotion() {
		if game, ok := o.Game.(outline.Game); ok {
			return newOutlined(now, o, game.NewOutliner(), client, totals), nil
		}
	}
	r, err := newReplica(now, o, client, totals)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func greet(session any, client adapters.Conn) {
	if greeter, ok := session.(games.Greeter); ok {
		greeter.Greet(client.Hello().Data)
	}
}

// ranked is one player's objects, with the policy that ranks them.
type ranked struct {
	*policy.Scheduler
	table    *world.Table
	client   world.Receiver
	scale    policy.Scale
	settings policy.Settings
	costs    world.Notes[cost]
	totals   *Totals
	log      zerolog.Logger
	recycle  func([]byte) // takes back the data of a message from the host; may be nil
}

// cost is what one object has taken of a player's bandwidth.
type cost struct {
	bytes   uint64
	updates uint32
	// The state that Bytes.AfterPolicy has last counted.
	version uint32
	stamp   *world.Stamp
}

func newRanked(o Options, totals *Totals) ranked {
	return ranked{table: world.NewTable(o.Limits.Objects, o.Policy.Treat()), scale: ScaleOf(o.Game), settings: o.Policy, totals: totals, log: o.Log}
}

func (r *ranked) scene() *ranked { return r }

func (r *ranked) rankFor(now time.Time, client world.Receiver) {
	r.client, r.Scheduler = client, policy.NewScheduler(now, r.settings, r.scale, r.table, client)
}

func (r *ranked) setPolicy(settings policy.Settings) {
	r.settings = settings
	r.Configure(settings)
	r.table.SetRules(settings.Treat())
}

func (r *ranked) changeOverride(key world.Key, change func(*policy.Override)) error {
	override := r.Override(key)
	change(&override)
	return r.SetOverride(key, override)
}

func (r *ranked) undecodable(err error) {
	if r.table.Counters[world.Undecodable]++; r.table.Counters[world.Undecodable] == 1 {
		r.log.Warn().Err(err).Msg("forwarding a message that cannot be decoded; further ones are only counted")
	}
}
