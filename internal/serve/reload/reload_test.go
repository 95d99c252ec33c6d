package reload

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/serve/server"
)

// withRate is a config that can be told from others by its rate, in kB/s.
func withRate(rate int) string {
	return fmt.Sprintf("upstream: {address: '127.0.0.1:7777'}\nlisten: [{address: '127.0.0.1:7778'}]\nshaping: {rate: %dkB/s}\n", rate)
}

// fixture is a reloader on a folder of its own. It stands in for the relay and for the log.
type fixture struct {
	*Reloader
	t   *testing.T
	dir string

	report  server.Reloaded
	refusal error

	mu      sync.Mutex
	applied []*conf.Config
	lines   []string
}

const file = "relay.yaml"

type relayFunc func(*conf.Config) (server.Reloaded, error)

func (f relayFunc) Reload(cfg *conf.Config) (server.Reloaded, error) { return f(cfg) }

func newFixture(t *testing.T) *fixture {
	level := zerolog.GlobalLevel()
	t.Cleanup(func() { zerolog.SetGlobalLevel(level) })
	f := &fixture{t: t, dir: t.TempDir()}
	f.write(file, withRate(1))
	return f
}

func (f *fixture) start(path string, o conf.Overrides) *fixture {
	source := NewSource(path, o)
	_, err := source.Load()
	f.must(err)
	f.Reloader = New(source, relayFunc(f.apply), zerolog.New(f))
	return f
}

func (f *fixture) apply(cfg *conf.Config) (server.Reloaded, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal == nil {
		f.applied = append(f.applied, cfg)
	}
	return f.report, f.refusal
}

func (f *fixture) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lines = append(f.lines, string(line))
	return len(line), nil
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, text string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(text), 0o644))
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// rates returns those of the configs that the relay has taken.
func (f *fixture) rates() (rates []int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, cfg := range f.applied {
		rates = append(rates, cfg.Listen[0].Shaping.Rate/1000)
	}
	return rates
}

func (f *fixture) expectRates(want ...int) {
	f.t.Helper()
	if got := f.rates(); !slices.Equal(got, want) {
		f.t.Errorf("the relay was given the rates %v, want %v", got, want)
	}
}

// expectLogged counts the lines that have all the phrases.
func (f *fixture) expectLogged(times int, phrases ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	found := slices.Clone(f.lines)
	for _, phrase := range phrases {
		found = slices.DeleteFunc(found, func(line string) bool { return !strings.Contains(line, phrase) })
	}
	if len(found) != times {
		f.t.Errorf("want %d lines with %q in:\n%s", times, phrases, strings.Join(f.lines, ""))
	}
}

func TestABadFileIsRefusedWithEveryError(t *testing.T) {
	f := newFixture(t)
	f.start(f.path(file), conf.Overrides{})
	f.write(file, withRate(2)+"limits: {players: 0}\nlgo: {}\n")
	if _, err := f.Reload(); err == nil {
		t.Error("the reload succeeded")
	}
	f.expectRates()
	f.expectLogged(1, "the old settings stay", "relay.yaml:4: limits.players", "relay.yaml:5: lgo: unknown key")
}

func TestTheLogLevelChangesOnlyWithAConfigThatIsTaken(t *testing.T) {
	f := newFixture(t)
	f.start(f.path(file), conf.Overrides{})
	zerolog.SetGlobalLevel(zerolog.InfoLevel)
	f.write(file, withRate(2)+"log: {level: debug}")
	f.refusal = errors.New("the port is taken")
	if _, err := f.Reload(); !errors.Is(err, f.refusal) || zerolog.GlobalLevel() != zerolog.InfoLevel {
		t.Errorf("got %v, and the level %v", err, zerolog.GlobalLevel())
	}
	f.expectLogged(1, "the old settings stay", "the port is taken")

	f.refusal = nil
	if _, err := f.Reload(); err != nil || zerolog.GlobalLevel() != zerolog.DebugLevel {
		t.Errorf("got %v, and the level %v", err, zerolog.GlobalLevel())
	}
}

func TestWhatDidNotTakeEffectIsLogged(t *testing.T) {
	f := newFixture(t)
	f.start(f.path(file), conf.Overrides{})
	f.write(file, withRate(2)+"policy: {radius: 5m}")
	f.report = server.Reloaded{NeedRestart: []string{"upstream"}, NewPlayersOnly: []string{"limits"}}
	_, err := f.Reload()
	f.must(err)
	f.expectLogged(1, `["upstream"]`, "need a restart")
	f.expectLogged(1, `["limits"]`, "only players who join")
	f.expectLogged(1, "relay.yaml:4: policy: has no effect")
}

func TestFlagsStillOverrideTheFile(t *testing.T) {
	f := newFixture(t)
	f.start(f.path(file), conf.Overrides{Rate: "9kB/s"})
	f.write(file, withRate(2))
	_, err := f.Reload()
	f.must(err)
	f.expectRates(9)
}

func TestASourceThatCannotBeReadAgainSaysSo(t *testing.T) {
	for path, want := range map[string]string{"": "started without a config file", os.DevNull: "not a regular file"} {
		f := newFixture(t).start(path, conf.Overrides{Upstream: "127.0.0.1:7777", Listen: "127.0.0.1:7778"})
		if _, err := f.Reload(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("reloading %q gave %v, want %q", path, err, want)
		}
	}
}
