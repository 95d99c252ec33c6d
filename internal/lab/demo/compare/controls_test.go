package compare

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"snaprelay/policy"
)

var someHost = netip.MustParseAddrPort("127.0.0.1:7777")

func TestBadControlsAreRefusedByName(t *testing.T) {
	for changes, want := range map[string]string{
		`{"loss": 101}`:                 "loss is 101",
		`{"loss": -1}`:                  "loss is -1",
		`{"delay": 301}`:                "delay is 301",
		`{"delay": "40ms"}`:             "delay",
		`{"bandwidth": 9}`:              "bandwidth is 9",
		`{"bandwidth": 2001}`:           "bandwidth is 2001",
		`{"preset": "bolt}\nadmin: {"}`: "must be one of smooth",
		`{"output": "video"}`:           "must be one of native, frames",
		`{"jitter": 1}`:                 `unknown field "jitter"`,
		`{} {}`:                         "nothing after",
		``:                              "expected a JSON object",
	} {
		if _, err := defaultControls().with([]byte(changes)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", changes, err)
		}
	}
}

func TestEveryAllowedSettingReachesTheRelaysConfig(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wanted := controls{link{
			rapid.Float64Range(0, 100).Draw(t, "loss"), rapid.IntRange(0, maxDelayMS).Draw(t, "delay"),
			rapid.OneOf(rapid.Just(0), rapid.IntRange(minBandwidth, maxBandwidth)).Draw(t, "bandwidth"),
		}, rapid.SampledFrom(policy.Presets()).Draw(t, "preset"), rapid.SampledFrom(outputs).Draw(t, "output")}
		changes, _ := json.Marshal(wanted)
		if got, err := defaultControls().with(changes); err != nil || got != wanted {
			t.Fatalf("%s gave %+v, %v", changes, got, err)
		}
		cfg, err := wanted.config(someHost)
		if err != nil {
			t.Fatal(err)
		}
		if l := cfg.Listen[0]; l.Shaping.Rate != wanted.rate() || l.Policy.Preset != wanted.Preset || l.Output != wanted.Output {
			t.Fatalf("%s gave %+v", changes, l)
		}
	})
}

func FuzzControls(f *testing.F) {
	f.Add([]byte(`{"loss":0.5,"delay":300,"bandwidth":10,"preset":"bolt","output":"frames"}`))
	f.Fuzz(func(t *testing.T, changes []byte) {
		if c, err := defaultControls().with(changes); err == nil {
			if _, err := c.config(someHost); err != nil {
				t.Errorf("%+v was accepted, and: %v", c, err)
			}
		}
	})
}

func TestOnlyThePageItselfDrivesTheControls(t *testing.T) {
	t.Parallel()
	m := startMatch(t, time.Minute)
	handler := m.Handler("studio.test")
	for _, c := range []struct {
		method, host, header, value, body string
		want                              int
	}{
		{"PATCH", "127.0.0.1:7790", "Sec-Fetch-Site", "cross-site", deadLink, http.StatusForbidden},
		{"PATCH", "127.0.0.1:7790", "Origin", "http://127.0.0.1:8000", deadLink, http.StatusForbidden},
		{"PATCH", "rebound.test:7790", "Sec-Fetch-Site", "same-origin", deadLink, http.StatusForbidden},
		{"POST", "127.0.0.1:7790", "", "", deadLink, http.StatusMethodNotAllowed},
		{"PATCH", "127.0.0.1:7790", "", "", `{"loss": 100, "delay": -1}`, http.StatusBadRequest},
		{"PATCH", "127.0.0.1:7790", "", "", deadLink + strings.Repeat(" ", maxControlBytes), http.StatusBadRequest},
		{"PATCH", "localhost:7790", "Sec-Fetch-Site", "same-origin", `{}`, http.StatusOK},
		{"PATCH", "[::1]:7790", "", "", `{}`, http.StatusOK},
		{"PATCH", "studio.test:7790", "", "", `{}`, http.StatusOK},
	} {
		request, response := httptest.NewRequest(c.method, "/controls", strings.NewReader(c.body)), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set(c.header, c.value)
		if handler.ServeHTTP(response, request); response.Code != c.want {
			t.Errorf("%+v gave %d: %s", c, response.Code, response.Body)
		}
	}
	if inForce, _ := m.change([]byte(`{}`)); inForce != defaultControls() {
		t.Errorf("refused requests left %+v", inForce)
	}
}
