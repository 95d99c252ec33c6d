package compare

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"
)

const (
	perfectLink = `{"loss": 0, "delay": 0, "bandwidth": 0}`
	deadLink    = `{"loss": 100}`
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func startMatch(t *testing.T, patience time.Duration) *Match {
	m, err := start(zerolog.Nop(), patience)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := m.Close(); err != nil {
			t.Error(err)
		}
	})
	return m
}

func (m *Match) set(t *testing.T, changes string) {
	t.Helper()
	if _, err := m.change([]byte(changes)); err != nil {
		t.Fatal(err)
	}
}

func (m *Match) await(t *testing.T, what string, happened func(frame) bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; {
		<-m.feed.next()
		var f frame
		if data, err := m.feed.newest(); err != nil || json.Unmarshal(data, &f) != nil {
			t.Fatalf("frame %s: %v", data, err)
		}
		if happened(f) {
			return
		}
		if time.Now().After(deadline) {
			f.Direct.Bodies, f.Relayed.Bodies = nil, nil
			t.Fatalf("waiting for %s: direct %+v, relayed %+v", what, f.Direct, f.Relayed)
		}
	}
}

func (p pane) accurate() bool { return p.ErrorMM != nil && *p.ErrorMM < 50 && p.Own >= 0 }

func TestBothPlayersGiveUpOnADeadLinkAndRecover(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for two timeouts")
	}
	t.Parallel()
	m := startMatch(t, 2*time.Second)
	m.set(t, perfectLink)
	both := func(f frame) bool { return f.Direct.accurate() && f.Relayed.accurate() }
	m.await(t, "two good pictures", both)
	m.set(t, deadLink)
	m.await(t, "a stall", func(f frame) bool { return f.Direct.Status == stalled && !f.Direct.accurate() })
	m.await(t, "a reason", func(f frame) bool { return f.Relayed.Status == disconnected && f.Relayed.Reason != "" })
	m.set(t, perfectLink)
	m.await(t, "both to rejoin", func(f frame) bool { return both(f) && f.Direct.Drops > 0 && f.Relayed.Drops > 0 })
	m.await(t, "the host's rate for one player, though the relay holds two", func(f frame) bool {
		return f.Truth.Sent < f.Direct.Wire && f.Truth.Sent > 0.8*f.Direct.Wire
	})
}

func TestControlsReachTheLinkAndTheRelay(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs the game to keep up with real time")
	}
	t.Parallel()
	m := startMatch(t, time.Minute)
	m.set(t, `{"loss": 0, "delay": 150, "bandwidth": 0, "preset": "fusion"}`)
	m.await(t, "the delay", func(f frame) bool { return f.Relayed.OwnAgeMS != nil && *f.Relayed.OwnAgeMS >= 150 })
	if preset := m.relay.Config().Listen[0].Policy.Preset; preset != "fusion" {
		t.Errorf("the relay's preset is %s", preset)
	}
	m.set(t, `{"delay": 0, "bandwidth": 40, "preset": "smooth", "output": "frames"}`)
	m.await(t, "frames to carry what the direct link cannot", func(f frame) bool {
		players := m.relay.Players()
		return f.Direct.Status == stalled && f.Relayed.accurate() && f.Relayed.Drops == 0 && players[len(players)-1].Output == "frames"
	})
}

// frozenViewer takes nothing until it is thawed.
type frozenViewer struct {
	*httptest.ResponseRecorder
	frozen chan<- struct{}
	thaw   <-chan struct{}
}

func (frozenViewer) SetWriteDeadline(time.Time) error { return nil }

func (v frozenViewer) Write([]byte) (int, error) {
	v.frozen <- struct{}{}
	<-v.thaw
	return 0, http.ErrHandlerTimeout
}

func TestFrozenViewersHoldUpNothingAndAreBounded(t *testing.T) {
	t.Parallel()
	m := startMatch(t, time.Minute)
	handler, frozen := m.Handler(""), make(chan struct{})
	view := func(w http.ResponseWriter) {
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost/events", nil))
	}
	for range maxViewers {
		go view(frozenViewer{httptest.NewRecorder(), frozen, t.Context().Done()})
		<-frozen
	}
	extra := httptest.NewRecorder()
	if view(extra); extra.Code != http.StatusServiceUnavailable {
		t.Errorf("one viewer too many got %d", extra.Code)
	}
	var first []*pose
	m.await(t, "a picture", func(f frame) bool { first = f.Relayed.Bodies; return f.Relayed.Own >= 0 && f.Relayed.ErrorMM != nil })
	m.await(t, "the game to go on", func(f frame) bool { return f.Relayed.Own >= 0 && !reflect.DeepEqual(f.Relayed.Bodies, first) })
}

func TestTheVerdictFollowsTheError(t *testing.T) {
	const delay, onTime, late = 40 * time.Millisecond, 45.0, 400.0
	for _, c := range []struct {
		errorMM, ageMS float64
		want           status
	}{{2, onTime, playing}, {49, onTime, playing}, {2, late, lagging}, {80, onTime, off}, {300, onTime, farOff}, {3000, late, farOff}} {
		if got := verdict(&c.errorMM, &c.ageMS, delay); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
