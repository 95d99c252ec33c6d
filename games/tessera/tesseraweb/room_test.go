package tesseraweb

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"snaprelay/adapters/webrtc/dialect"
)

// demoHash is the SHA-1 of "tessera:Demo:ABC234", fc3a041b..., as a page's JSON spells it.
const demoHash = `"ü:\u0004\u001bðð/è\u0002cw\u0014ûË\u0091L\u001c\u009bs\u0090"`

const demoAnnounce = `{"action":"announce","info_hash":` + demoHash + `,"peer_id":"C1","numwant":4,"offers":[` +
	`{"offer_id":"a","offer":{"type":"offer","sdp":"first"}},{"offer_id":"b","offer":{"type":"offer","sdp":"second"}}]}`

func demoVisit(t testing.TB) *visit {
	r, err := newRoom("Demo", "abc234")
	if err != nil {
		t.Fatal(err)
	}
	return &visit{room: r, admit: func(offer string, _ dialect.Plan) (*dialect.Handshake, *dialect.Refusal) {
		return &dialect.Handshake{Answer: "to " + offer, Failed: make(chan struct{})}, nil
	}}
}

func TestTrackerAnswersOneOfferAtATime(t *testing.T) {
	v := demoVisit(t)
	for _, want := range [][2]string{{"a", "to first"}, {"b", "to second"}} {
		reply, refused := v.reply([]byte(demoAnnounce))
		if refused != nil || reply.OfferID != want[0] || *reply.Answer != (description{"answer", want[1]}) || len(reply.PeerID) != 20 || reply.PeerID[0] != 'H' {
			t.Fatalf("the reply is %+v, want %v from a host", reply, want)
		}
		if repeat, _ := v.reply([]byte(demoAnnounce)); repeat != nil {
			t.Fatalf("a repeat got %+v", repeat)
		}
		failed := make(chan struct{})
		close(failed)
		v.current.Failed = failed
	}
}

func TestTrackerRefusesInWords(t *testing.T) {
	for message, want := range map[string]string{
		`[`:                   "not an announce",
		`{"action":"scrape"}`: "not an announce",
		strings.Replace(demoAnnounce, "ü", "u", 1):   "no room",
		strings.Replace(demoAnnounce, "C1", "H1", 1): "only clients",
	} {
		if reply, _ := demoVisit(t).reply([]byte(message)); reply.Answer != nil || !strings.Contains(reply.Failure, want) {
			t.Errorf("%s: %+v, want %q", message, reply, want)
		}
	}
}

// checkReplies holds for any message: a reply is a failure or an answer in the room, and no repeat is answered.
func checkReplies(t *testing.T, message []byte) {
	v := demoVisit(t)
	reply, refused := v.reply(message)
	if reply == nil {
		return
	}
	_, err := json.Marshal(reply)
	if answered := reply.Answer != nil; err != nil || answered == (refused != nil) || answered && !slices.Contains(v.room.hashes, reply.InfoHash) {
		t.Fatalf("%q got %+v (%v)", message, reply, err)
	}
	if repeat, _ := v.reply(message); repeat != nil && repeat.Answer != nil {
		t.Fatalf("a repeat of %q was answered", message)
	}
}

func TestTrackerTakesDamagedMessages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		message := []byte(demoAnnounce)
		message[random.IntN(len(message))] = byte(random.IntN(128))
		checkReplies(t, message)
	}
}

func FuzzTracker(f *testing.F) {
	f.Add([]byte(demoAnnounce))
	f.Add([]byte(`{"action":"announce","offers":[null]}`))
	f.Fuzz(checkReplies)
}
