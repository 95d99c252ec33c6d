// Package tesseraweb lets the Tessera engine's own web builds join a WebRTC listener.
package tesseraweb

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"snaprelay/adapters/webrtc/dialect"
)

// Room returns the dialect of one room, at /announce. The game's name is as the engine hashes it.
// The code is 1 to 12 letters and digits, in either case.
func Room(game, code string) (dialect.Dialect, error) {
	r, err := newRoom(game, code)
	if err != nil {
		return dialect.Dialect{}, err
	}
	return dialect.Dialect{Path: "/announce", WebSocket: true, Visit: func(admit dialect.Admit) dialect.Signaller {
		return (&visit{room: r, admit: admit}).signal
	}}, nil
}

// room plays both the tracker and the host behind it.
type room struct {
	hashes []string
	hostID string
}

var roomCode = regexp.MustCompile(`^[A-Za-z0-9]{1,12}$`)

func newRoom(game, code string) (*room, error) {
	switch {
	case game == "":
		return nil, errors.New("the Tessera room needs the game's name")
	case !roomCode.MatchString(code):
		return nil, fmt.Errorf("room code %q is not 1 to 12 letters and digits", code)
	}
	name := game + ":" + strings.ToUpper(code)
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
	admit    dialect.Admit
	current  *dialect.Handshake
	answered []string // offer ids
}

func (v *visit) signal(message []byte) (any, *dialect.Refusal) {
	if reply, refused := v.reply(message); reply != nil {
		return reply, refused
	}
	return nil, nil
}

// reply returns the response to a message, if it needs one.
func (v *visit) reply(message []byte) (*announce, *dialect.Refusal) {
	var a announce
	err := json.Unmarshal(message, &a)
	reply := &announce{Action: "announce", InfoHash: a.InfoHash}
	refuse := func(status int, reason string) (*announce, *dialect.Refusal) {
		reply.Failure = reason
		return reply, &dialect.Refusal{Status: status, Reason: reason}
	}
	// A browser cannot take a second answer to one offer.
	next := slices.IndexFunc(a.Offers, func(o trackedOffer) bool { return !slices.Contains(v.answered, o.ID) })
	switch {
	case err != nil || a.Action != "announce":
		return refuse(http.StatusBadRequest, "the message is not an announce")
	case !slices.Contains(v.room.hashes, a.InfoHash):
		return refuse(http.StatusNotFound, "this relay has no room with that game and code")
	case !strings.HasPrefix(a.PeerID, "C"):
		return refuse(http.StatusBadRequest, "only clients may announce here")
	case next < 0 || v.underWay():
		return nil, nil
	}
	h, refused := v.admit(a.Offers[next].Offer.SDP, plan)
	if refused != nil {
		return refuse(refused.Status, refused.Reason)
	}
	v.current, v.answered = h, append(v.answered, a.Offers[next].ID)
	reply.PeerID, reply.ToPeerID, reply.OfferID = v.room.hostID, a.PeerID, a.Offers[next].ID
	reply.Answer = &description{Type: "answer", SDP: h.Answer}
	return reply, nil
}

func (v *visit) underWay() bool {
	if v.current == nil {
		return false
	}
	select {
	case <-v.current.Failed:
		return false
	default:
		return true
	}
}
