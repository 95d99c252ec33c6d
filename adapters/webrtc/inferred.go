package webrtc

import "time"

// chunkHeaders is an SCTP data chunk's header and its usual padding.
const chunkHeaders = 20 + 2

// inferred is the common part of dialects that have no acks, echoes or padding. It
// infers the first two from the bytes that SCTP has finished with. Under loss that count
// includes packets beyond a gap, and a message can count as delivered while it is being resent.
type inferred struct {
	prober    *prober
	packed    [lanes]uint64
	awaited   []awaitedMessage
	probes    []awaitedProbe
	delivered uint64
}

type awaitedMessage struct {
	end    uint64 // in the reliable lane
	counts bool   // as Delivered
}

type awaitedProbe struct {
	end uint64 // in both lanes together
	id  uint16
}

// await notes that a message ends with what has been packed for the reliable lane.
func (t *inferred) await(counts bool) {
	t.awaited = append(t.awaited, awaitedMessage{t.packed[reliableLane], counts})
}

func (*inferred) shortestPacket() int { return 1 }

func (*inferred) pad(packet []byte) []byte { return packet }

func (t *inferred) packProbe(_ *batch, id uint16) {
	t.probes = append(t.probes, awaitedProbe{t.packed[reliableLane] + t.packed[unreliableLane], id})
}

func (*inferred) packClose(*batch, uint32) {}

func (*inferred) takeAck() []byte { return nil }

func (t *inferred) progress(finished [lanes]uint64, now time.Time) progress {
	for ; len(t.awaited) > 0 && t.awaited[0].end <= finished[reliableLane]; t.awaited = t.awaited[1:] {
		if t.awaited[0].counts {
			t.delivered++
		}
	}
	answered := 0
	for answered < len(t.probes) && t.probes[answered].end <= finished[reliableLane]+finished[unreliableLane] {
		answered++
	}
	if answered > 0 { // the newest drew the acknowledgement, so it alone waited for no other packet
		t.prober.answerThrough(t.probes[answered-1].id, now)
		t.probes = t.probes[answered:]
	}
	return progress{delivered: t.delivered, awaited: len(t.awaited), watching: len(t.awaited)+len(t.probes) > 0}
}
