package admin

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/server"
	"snaprelay/policy"
	"snaprelay/world"
)

const (
	// loopTimeout bounds the wait for a player's loop to take a command.
	loopTimeout    = 5 * time.Second
	defaultObjects = 10_000
	maxPriority    = 1000 // as in a rule
)

type api struct {
	Options
	started time.Time
}

func newAPI(o Options) http.Handler {
	a := api{o, time.Now()}
	const player, object = "/api/players/{id}", "/api/players/{id}/objects/{key}"
	mux := http.NewServeMux()
	for path, resource := range map[string]methods{
		"/api/status":        {"GET": a.status},
		"/api/reload":        {"POST": a.reload},
		"/api/players":       {"GET": a.players},
		player:               {"GET": a.onPlayer(a.player)},
		player + "/kick":     {"POST": a.onPlayer(a.kick)},
		player + "/rate":     {"PUT": a.onPlayer(a.rate), "DELETE": a.onPlayer(a.rate)},
		object + "/priority": {"PUT": a.onPlayer(a.priority), "DELETE": a.onPlayer(a.priority)},
		object + "/divisor":  {"PUT": a.onPlayer(a.divisor), "DELETE": a.onPlayer(a.divisor)},
	} {
		mux.Handle(path, handler(resource.serve))
	}
	mux.Handle("/", handler(func(http.ResponseWriter, *http.Request) error {
		return refusal(http.StatusNotFound, "no such path; the API has /api/status, /api/players and /api/reload")
	}))
	return mux
}

func (a api) onPlayer(act func(http.ResponseWriter, *http.Request, *server.Player) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id, err := pathNumber(r, "id")
		if err != nil {
			return err
		}
		p := a.Relay.Player(id)
		if p == nil {
			return refusal(http.StatusNotFound, "there is no player %d", id)
		}
		ctx, cancel := context.WithTimeout(r.Context(), loopTimeout)
		defer cancel()
		return act(w, r.WithContext(ctx), p)
	}
}

func pathNumber(r *http.Request, name string) (uint64, error) {
	n, err := strconv.ParseUint(r.PathValue(name), 10, 64)
	if err != nil {
		return 0, refusal(http.StatusBadRequest, "the %s %q is not a whole number", name, r.PathValue(name))
	}
	return n, nil
}

func (a api) status(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, a.describeStatus())
}

func (a api) players(w http.ResponseWriter, _ *http.Request) error {
	list, open := []playerView{}, listenersOf(a.Relay)
	for _, p := range a.Relay.Players() {
		list = append(list, describePlayer(p, open))
	}
	return reply(w, http.StatusOK, list)
}

func (a api) player(w http.ResponseWriter, r *http.Request, p *server.Player) error {
	limit := defaultObjects
	if text := r.URL.Query().Get("limit"); text != "" {
		var err error
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 {
			return refusal(http.StatusBadRequest, "limit: %q is not a number of objects, from 1 up", text)
		}
	}
	var seen *worldView
	switch objects, err := p.World(r.Context()); {
	case err == nil:
		seen = describeWorld(objects, limit)
	case !errors.Is(err, pipeline.ErrNoState):
		return err
	}
	return reply(w, http.StatusOK, struct {
		playerView
		World *worldView `json:"world"`
	}{describePlayer(p, listenersOf(a.Relay)), seen})
}

// audit returns the log for changes that a request makes to a player.
func (a api) audit(r *http.Request, p *server.Player) *zerolog.Logger {
	return new(a.Log.With().Str("operator", r.RemoteAddr).Uint64("player", p.ID).Logger())
}

func (a api) kick(w http.ResponseWriter, r *http.Request, p *server.Player) error {
	a.audit(r, p).Info().Msg("an operator is kicking a player")
	p.Kick()
	w.WriteHeader(http.StatusAccepted)
	return nil
}

func (a api) rate(w http.ResponseWriter, r *http.Request, p *server.Player) error {
	rate := 0
	if r.Method == http.MethodPut {
		text, err := readField[string](r, "rate", `"64kB/s"`)
		if err != nil {
			return err
		}
		if rate, err = conf.ParseRate(text); err != nil {
			return refusal(http.StatusBadRequest, "rate: %s", strings.TrimSuffix(err.Error(), " (or write none)"))
		}
		if rate == 0 {
			return refusal(http.StatusBadRequest, "rate: a player's own rate must be a limit; DELETE returns to the config's")
		}
	}
	if err := p.SetRate(r.Context(), rate); err != nil {
		return err
	}
	a.audit(r, p).Info().Int("rate", rate).Msg("an operator changed a player's own rate")
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (a api) priority(w http.ResponseWriter, r *http.Request, p *server.Player) (err error) {
	var priority float32
	if r.Method == http.MethodPut {
		if priority, err = readField[float32](r, "priority", "4"); err != nil {
			return err
		}
		if priority <= 0 || priority > maxPriority {
			return refusal(http.StatusBadRequest, "priority: %v is out of range; expected more than 0, and at most %d", priority, maxPriority)
		}
	}
	return a.override(w, r, p, func(o *policy.Override) { o.Priority = priority })
}

func (a api) divisor(w http.ResponseWriter, r *http.Request, p *server.Player) (err error) {
	var divisor int
	if r.Method == http.MethodPut {
		if divisor, err = readField[int](r, "divisor", "3"); err != nil {
			return err
		}
		if divisor < 1 || divisor > policy.MaxDivisor {
			return refusal(http.StatusBadRequest, "divisor: %d is out of range; expected 1 to %d", divisor, policy.MaxDivisor)
		}
	}
	return a.override(w, r, p, func(o *policy.Override) { o.Divisor = uint32(divisor) })
}

func (a api) override(w http.ResponseWriter, r *http.Request, p *server.Player, change func(*policy.Override)) error {
	key, err := pathNumber(r, "key")
	if err != nil {
		return err
	}
	var result policy.Override
	if err := p.ChangeOverride(r.Context(), world.Key(key), func(o *policy.Override) { change(o); result = *o }); err != nil {
		return err
	}
	a.audit(r, p).Info().Uint64("object", key).Float32("priority", result.Priority).Uint32("divisor", result.Divisor).
		Msg("an operator changed an object's override")
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (a api) reload(w http.ResponseWriter, _ *http.Request) error {
	report, err := a.Reload()
	if err != nil {
		return &failure{http.StatusUnprocessableEntity, "the config was refused, and the old settings stay", strings.Split(err.Error(), "\n")}
	}
	return reply(w, http.StatusOK, map[string][]string{
		"need_restart":     append([]string{}, report.NeedRestart...),
		"new_players_only": append([]string{}, report.NewPlayersOnly...),
	})
}
