package admin

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

type player struct {
	ID, Rate, Objects int
	OwnRate           int `json:"own_rate"`
	Transport         string
	Bytes             map[string]float64
	World             *struct {
		Radius  float64
		Omitted int
		Objects []object
	}
}

type object struct {
	Key, Role      string
	Anchor         bool
	Position       []float64
	Priority       float64
	Override       map[string]float64
	Updates, Bytes int
}

func (r *rig) awaitObjects(id string, n int) (p player) {
	r.t.Helper()
	eventually(r.t, "the player has been sent every object", func() bool {
		p = get[player](r, "/api/players/"+id)
		return len(p.World.Objects) == n && !slices.ContainsFunc(p.World.Objects, func(o object) bool { return o.Updates == 0 })
	})
	return p
}

func TestPlayersAreListedAndKicked(t *testing.T) {
	t.Parallel()
	r := newRig(t, tessera+"policy: {radius: 500m}")
	r.expect("GET /api/players", http.StatusOK, "[]")
	r.startGame(20, 2)
	first, _ := r.join(), r.join()
	seen := r.awaitObjects("2", 22)
	if all := get[[]player](r, "/api/players"); len(all) != 2 || all[1].ID != 2 || all[1].Transport != "enet" || seen.World.Radius != 500 {
		t.Errorf("the players are %+v, and the radius %v", all, seen.World.Radius)
	}
	near := get[player](r, "/api/players/2?limit=3").World
	if own := near.Objects[0]; len(near.Objects) != 3 || near.Omitted != 19 || !own.Anchor || own.Role != "owned" || len(own.Position) != 3 {
		t.Errorf("the nearest objects are %+v", near)
	}

	r.expect("POST /api/players/1/kick", http.StatusAccepted, "")
	r.awaitEnd(first)
	eventually(t, "only the other is left", func() bool {
		left := get[[]player](r, "/api/players")
		return len(left) == 1 && left[0].ID == 2
	})
}

func TestARateHoldsOnePlayerBackUntilItIsCleared(t *testing.T) {
	t.Parallel()
	r := newRig(t, tessera+"shaping: {rate: 1MB/s}\npolicy: {tolerance: exact}")
	r.startGame(200, 2)
	r.join()
	r.join()
	r.expect(`PUT /api/players/1/rate {"rate": "48kbit/s"}`, http.StatusNoContent, "")
	r.expect("POST /api/reload", http.StatusOK, "")

	start, before := time.Now(), get[[]player](r, "/api/players")
	var now []player
	sent := func(i int) float64 { return now[i].Bytes["wire"] - before[i].Bytes["wire"] }
	eventually(t, "the other player has had much more", func() bool {
		now = get[[]player](r, "/api/players")
		return sent(1) > 40_000
	})
	// One second more allows for the bucket's burst, and for the lead, which goes even in debt.
	if allowed := 6000 * (time.Since(start).Seconds() + 1); sent(0) > allowed || now[0].Rate != 6000 || now[1].Rate != 1e6 {
		t.Errorf("sent %v bytes of %v allowed, at rates %d and %d", sent(0), allowed, now[0].Rate, now[1].Rate)
	}

	r.expect("DELETE /api/players/1/rate", http.StatusNoContent, "")
	eventually(t, "the config's rate is back", func() bool {
		p := get[player](r, "/api/players/1")
		return p.Rate == 1e6 && p.OwnRate == 0
	})
}

func TestAnObjectsPriorityAndDivisorAreSetAndCleared(t *testing.T) {
	t.Parallel()
	r := newRig(t, tessera)
	r.startGame(5, 1)
	r.join()
	objects := r.awaitObjects("1", 6).World.Objects
	i := slices.IndexFunc(objects, func(o object) bool { return o.Role == "watched" })
	path := "/api/players/1/objects/" + objects[i].Key
	for _, step := range []struct {
		line              string
		priority, divisor float64
	}{
		{"PUT " + path + `/priority {"priority": 2.5}`, 2.5, 0},
		{"PUT " + path + `/divisor {"divisor": 3}`, 2.5, 3},
		{"DELETE " + path + "/priority", 1, 3},
		{"DELETE " + path + "/divisor", 1, 0},
	} {
		r.expect(step.line, http.StatusNoContent, "")
		if got := get[player](r, "/api/players/1").World.Objects[i]; got.Priority != step.priority || got.Override["divisor"] != step.divisor {
			t.Errorf("after %s: %+v", step.line, got)
		}
	}
}

func TestBadRequestsAreExplainedInJSON(t *testing.T) {
	t.Parallel()
	r := newRig(t, tessera)
	r.startGame(1, 1)
	r.join()
	const rate, object = "PUT /api/players/1/rate ", "PUT /api/players/1/objects/"
	for _, bad := range []struct {
		line   string
		status int
		phrase string
	}{
		{"GET /api/player", 404, "no such path"},
		{"GET /api/players/7", 404, "there is no player 7"},
		{"GET /api/players/me", 400, "not a whole number"},
		{"GET /api/players/1?limit=0", 400, "limit"},
		{"GET /api/players/1/kick", 405, "expected POST"},
		{rate, 400, "expected a body such as"},
		{rate + `{"rate": 64000}`, 400, "64kB/s"},
		{rate + `{"rate": null}`, 400, "expected a body"},
		{rate + `{"rat": "64kB/s"}`, 400, "expected a body"},
		{rate + `{"rate": "64kB/s"} {}`, 400, "expected a body"},
		{rate + `{"rate": "64kb/s"}`, 400, "could be bits or bytes"},
		{rate + `{"rate": "1B/s"}`, 400, "out of range"},
		{rate + `{"rate": "none"}`, 400, "DELETE"},
		{rate + strings.Repeat(" ", 70_000), 413, "larger than"},
		{object + `999999/priority {"priority": 2}`, 404, "no object 999999"},
		{object + `-1/priority {"priority": 2}`, 400, "not a whole number"},
		{object + `1/priority {"priority": 0}`, 400, "out of range"},
		{object + `1/divisor {"divisor": 256}`, 400, "expected 1 to 255"},
		{object + `1/divisor {"divisor": 1.5}`, 400, "expected a body"},
	} {
		if got := r.expect(bad.line, bad.status, bad.phrase); !json.Valid([]byte(got.body)) {
			t.Errorf("%.80s: the answer is not JSON: %s", bad.line, got.body)
		}
	}
}

func TestPassThroughHasNoObjects(t *testing.T) {
	t.Parallel()
	r := newRig(t, "version: 1")
	r.startGame(1, 1)
	r.join()
	r.expect("GET /api/players/1", http.StatusOK, `"world":null`)
	r.expect(`PUT /api/players/1/objects/1/priority {"priority": 2}`, http.StatusConflict, "does not read this game's state")
}

func TestReloadSaysWhatItCouldNotDo(t *testing.T) {
	r := newRig(t, "version: 1")
	r.write("shaping: {rate: 64}\nlog: {level: loud}")
	var refused struct{ Problems []string }
	r.must(json.Unmarshal([]byte(r.expect("POST /api/reload", http.StatusUnprocessableEntity, "old settings stay").body), &refused))
	if len(refused.Problems) != 2 || !strings.Contains(refused.Problems[1], "relay.yaml:2: log.level") {
		t.Errorf("the problems are %q", refused.Problems)
	}

	r.write(tessera + locked + "shaping: {rate: 64kB/s}")
	r.expect("POST /api/reload", http.StatusOK, `{"need_restart":["game","admin","following the link`)
	r.expect("GET /config", http.StatusOK, "rate: 64kB/s")
}
