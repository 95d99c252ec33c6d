// Package reload gives a running relay its config again, when asked or when a file changes.
package reload

import (
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/serve/server"
)

// Relay is what a config is applied to: a *server.Server.
type Relay interface {
	Reload(*conf.Config) (server.Reloaded, error)
}

// Reloader applies a source to a relay. It is safe for concurrent use.
type Reloader struct {
	relay Relay
	log   zerolog.Logger

	mu     sync.Mutex
	source *Source
}

// New returns a reloader for a relay that was started from the source's last load.
func New(source *Source, relay Relay, log zerolog.Logger) *Reloader {
	return &Reloader{source: source, relay: relay, log: log}
}

// Reload reads the config and applies it, and logs the outcome. After an error nothing has changed.
func (r *Reloader) Reload() (server.Reloaded, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var report server.Reloaded
	cfg, err := r.source.loadAgain()
	if err == nil {
		report, err = r.relay.Reload(cfg)
	}
	if err != nil {
		r.log.Error().Strs("errors", strings.Split(err.Error(), "\n")).Msg("refused the config; the old settings stay")
		return server.Reloaded{}, err
	}
	Adopt(cfg, r.log)
	if len(report.NeedRestart) > 0 {
		r.log.Warn().Strs("settings", report.NeedRestart).Msg("these changes need a restart")
	}
	if len(report.NewPlayersOnly) > 0 {
		r.log.Warn().Strs("settings", report.NewPlayersOnly).Msg("these changes reach only players who join from here on")
	}
	r.log.Info().Str("file", r.source.path).Msg("reloaded the config")
	return report, nil
}

// Adopt sets the process's log level from a config, and logs what relay check would say of it.
func Adopt(cfg *conf.Config, log zerolog.Logger) {
	if level, err := zerolog.ParseLevel(cfg.Log.Level); err == nil {
		zerolog.SetGlobalLevel(level)
	}
	for _, w := range cfg.Warnings {
		log.Warn().Msg(w.Error())
	}
	if caveat := cfg.Game.Caveat(); caveat != "" {
		log.Warn().Msg(caveat)
	}
	for _, note := range cfg.Notes() {
		log.Info().Msg(note)
	}
}
