package webrtc

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	// trackerPatience outlasts the 30 s for which the engine's client repeats its offers.
	trackerPatience = 40 * time.Second
	// mostAnnounces is several times what a client sends in that time.
	mostAnnounces = 64
)

// TesseraRoom is the room that Tessera's web builds join.
type TesseraRoom struct {
	Game string // the game's name, as the engine hashes it
	Code string // 1 to 12 letters and digits, in either case
}

// room plays both the tracker and the host behind it.
type room struct {
	hashes []string
	hostID string
}

var roomCode = regexp.MustCompile(`^[A-Za-z0-9]{1,12}$`)

func newRoom(r TesseraRoom) (*room, error) {
	switch {
	case r.Game == "":
		return nil, errors.New("the Tessera room needs the game's name")
	case !roomCode.MatchString(r.Code):
		return nil, fmt.Errorf("room code %q is not 1 to 12 letters and digits", r.Code)
	}
	name := r.Game + ":" + strings.ToUpper(r.Code)
	return &room{
		hashes: []string{infoHash("tessera:" + name), infoHash("tallow:" + name)},
		hostID: "H" + strings.ToLower(rand.Text()[:19]),
	}, nil
}

// infoHash spells each byte of the hash as one character, as WebTorrent does.
func infoHash(name string) string {
	var text strings.Builder
	for _, b := range sha1.Sum([]byte(name)) {
		text.WriteRune(rune(b))
	}
	return text.String()
}

// announce is a tracker message in either direction.
type announce struct {
	Action   string         `json:"action"`
	InfoHash string         `json:"info_hash"`
	PeerID   string         `json:"peer_id,omitempty"`
	Offers   []trackedOffer `json:"offers,omitempty"`
	ToPeerID string         `json:"to_peer_id,omitempty"`
	OfferID  string         `json:"offer_id,omitempty"`
	Answer   *description   `json:"answer,omitempty"`
	Failure  string         `json:"failure reason,omitempty"`
}

type trackedOffer struct {
	ID    string      `json:"offer_id"`
	Offer description `json:"offer"`
}

type description struct {
	Type string `json:"type"`
	SDP  string `json:"sdp"`
}

// visit is one client's stay on the tracker.
type visit struct {
	room     *room
	admit    func(offer string) (*handshake, *refusal)
	current  *handshake
	answered []string // offer ids
}

// reply returns the response to a message, if it needs one.
func (v *visit) reply(message []byte) (*announce, *refusal) {
	var a announce
	err := json.Unmarshal(message, &a)
	reply := &announce{Action: "announce", InfoHash: a.InfoHash}
	refuse := func(r *refusal) (*announce, *refusal) {
		reply.Failure = r.reason
		return reply, r
	}
	// A browser cannot take a second answer to one offer.
	next := slices.IndexFunc(a.Offers, func(o trackedOffer) bool { return !slices.Contains(v.answered, o.ID) })
	switch {
	case err != nil || a.Action != "announce":
		return refuse(&refusal{http.StatusBadRequest, "the message is not an announce"})
	case !slices.Contains(v.room.hashes, a.InfoHash):
		return refuse(&refusal{http.StatusNotFound, "this relay has no room with that game and code"})
	case !strings.HasPrefix(a.PeerID, "C"):
		return refuse(&refusal{http.StatusBadRequest, "only clients may announce here"})
	case next < 0 || v.underWay():
		return nil, nil
	}
	h, refused := v.admit(a.Offers[next].Offer.SDP)
	if refused != nil {
		return refuse(refused)
	}
	v.current, v.answered = h, append(v.answered, a.Offers[next].ID)
	reply.PeerID, reply.ToPeerID, reply.OfferID = v.room.hostID, a.PeerID, a.Offers[next].ID
	reply.Answer = &description{Type: "answer", SDP: h.answer}
	return reply, nil
}

func (v *visit) underWay() bool {
	if v.current == nil {
		return false
	}
	select {
	case <-v.current.failed:
		return false
	default:
		return true
	}
}

// reserveTracker counts the caller as a worker, because the HTTP server lets go of a WebSocket.
func (l *listener) reserveTracker() *refusal {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.life.Err() != nil:
		return refusedStopping
	case l.trackers >= spareSockets/2:
		return refusedBusy
	}
	l.trackers++
	l.workers.Add(1)
	return nil
}

func (l *listener) track(w http.ResponseWriter, r *http.Request) *refusal {
	if refused := l.reserveTracker(); refused != nil {
		return refused
	}
	defer l.workers.Done()
	defer l.vacate(&l.trackers)
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // guard has checked the origin
	if err == nil {
		defer func() { _ = socket.CloseNow() }()
		l.converse(socket, r)
	}
	return nil
}

func (l *listener) converse(socket *websocket.Conn, r *http.Request) {
	socket.SetReadLimit(largestSignal)
	ctx, cancel := context.WithTimeout(l.life, trackerPatience)
	defer cancel()
	v := visit{room: l.room, admit: func(offer string) (*handshake, *refusal) {
		return l.admit(r, offer, blueprint{hello: tesseraHello, dialect: newTessera})
	}}
	for range mostAnnounces {
		_, message, err := socket.Read(ctx)
		if err != nil {
			return
		}
		reply, refused := v.reply(message)
		if refused != nil {
			l.junk.note(refused.status)
			l.logRefusal(r, refused)
		}
		if reply != nil && wsjson.Write(ctx, socket, reply) != nil {
			return
		}
	}
}
