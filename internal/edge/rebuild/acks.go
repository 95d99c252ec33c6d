package rebuild

const (
	// ackEvery keeps every frame within the reach of two acknowledgements.
	ackEvery = 16
	// acksPerSecond is the least while frames come. Baselines that are older than that cost more than the acknowledgements save.
	acksPerSecond = 7
	// worthAnAck is how many bytes of frames make a datagram cheap beside them.
	worthAnAck = 256
	// pollRepeats is how many empty frames under one tick show that the relay is asking for an answer. One may only close a round.
	pollRepeats = 2
)

// acks decides, for a connection that bundles, when an acknowledgement can wait
// no longer for a message of the game to ride with. The frames' ticks are its clock.
type acks struct {
	patience uint32 // in ticks

	frames, bytes int // since the last one
	urgent        bool
	tick, ackedAt uint32
	repeats       int
	// spoke says that the game has sent something in this round, and talkative that it did in the one before.
	spoke, talkative bool
}

// note takes in a frame. One that does not follow on from the last shows a loss, which is repaired only once it is reported.
func (a *acks) note(tick uint32, size int, empty, follows bool) {
	a.frames, a.bytes = a.frames+1, a.bytes+size
	if tick != a.tick {
		a.tick, a.repeats, a.spoke, a.talkative = tick, 0, false, a.spoke
	} else if empty {
		a.repeats++
	}
	a.urgent = a.urgent || !follows || a.repeats >= pollRepeats || a.tick-a.ackedAt >= a.patience
}

func (a *acks) due() bool { return a.urgent || a.bytes >= worthAnAck && !a.talkative }

func (a *acks) sent() { a.frames, a.bytes, a.urgent, a.ackedAt = 0, 0, false, a.tick }
