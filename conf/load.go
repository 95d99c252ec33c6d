package conf

import (
	"fmt"
	"path/filepath"
	"slices"

	"snaprelay/conf/keys"

	"github.com/goccy/go-yaml"
)

// Overrides holds settings from flags or the environment, written as in a
// file. Each one that is not empty replaces the file's.
type Overrides struct {
	Game     string // game.name
	Upstream string // upstream.address
	Listen   string // the first listener's address
	Rate     string // shaping.rate, on every listener
	LogLevel string // log.level

	Admin      string // admin.address
	AdminToken string // admin.token
}

// Parse validates a YAML config. The name stands for the file in messages, and
// relative paths start from its folder. The error lists every Problem that was found.
func Parse(name string, yaml []byte) (*Config, error) {
	return newSchema(filepath.Dir(name)).parse(name, yaml, Overrides{})
}

// Load is Parse for a file, with overrides. An empty path means no file.
func Load(path string, o Overrides) (*Config, error) {
	c, _, err := LoadWithFiles(path, o)
	return c, err
}

// LoadWithFiles is Load, and also returns the other files that the config names, even if it is not valid.
func LoadWithFiles(path string, o Overrides) (*Config, []string, error) {
	s := newSchema(filepath.Dir(path))
	c, err := s.load(path, o)
	return c, s.doc.Files, err
}

func (s *schema) load(path string, o Overrides) (*Config, error) {
	if path == "" {
		return s.parse("", nil, o)
	}
	data, err := keys.ReadFile(path, keys.MaxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return s.parse(path, data, o)
}

// YAML returns the settings in force, defaults included, as a config file. Secrets are hidden.
func (c *Config) YAML() ([]byte, error) {
	s := schema{Config: c}
	return yaml.MarshalWithOptions(s.root().Show(), yaml.IndentSequence(true))
}

func (s *schema) parse(name string, data []byte, o Overrides) (*Config, error) {
	root := s.doc.Parse(name, data)
	if root == nil {
		return nil, s.err()
	}
	o.apply(root)
	s.root().Read(root)
	s.checkPorts(root)
	s.checkForwards(root)
	s.checkAdminPort(root)
	s.checkGame(root)
	s.checkPriorities(root)
	if err := s.err(); err != nil {
		return nil, err
	}
	s.Warnings = problemsOf(slices.Concat(s.withoutEffect(root), s.beyondTheClient(root), s.fitTotalQueue(root)))
	return s.Config, nil
}

// apply writes the overrides into the tree, where they are validated like the rest.
func (o Overrides) apply(root *keys.Node) {
	if o.Game != "" {
		game := root.Ensure("game")
		if !game.IsValue() {
			game = game.Ensure("name")
		}
		game.Override("--game or RELAY_GAME", o.Game)
	}
	if o.Upstream != "" {
		root.Ensure("upstream").Ensure("address").Override("--upstream or RELAY_UPSTREAM", o.Upstream)
	}
	if o.Listen != "" {
		root.Ensure("listen").EnsureFirst().Ensure("address").Override("--listen or RELAY_LISTEN", o.Listen)
	}
	if o.Rate != "" {
		root.Ensure("shaping").Ensure("rate").Override("--rate or RELAY_RATE", o.Rate)
		for _, listener := range root.Get("listen").Elements() {
			listener.Get("shaping").Remove("rate")
		}
	}
	if o.LogLevel != "" {
		root.Ensure("log").Ensure("level").Override("--log-level or RELAY_LOG_LEVEL", o.LogLevel)
	}
	if o.Admin != "" {
		root.Ensure("admin").Ensure("address").Override("--admin or RELAY_ADMIN", o.Admin)
	}
	if o.AdminToken != "" {
		root.Ensure("admin").Ensure("token").Override("RELAY_ADMIN_TOKEN", o.AdminToken)
		root.Get("admin").Remove("token_file")
	}
}

// ParseUpstream reads the keys of the upstream section from somewhere other than
// a file. The source stands for that place in messages.
func ParseUpstream(source string, texts map[string]string) (Endpoint, error) {
	s := newSchema("")
	keys.Section("", s.upstreamKeys(&s.Upstream)...).Read(s.doc.Map(source, texts))
	return s.Upstream, s.err()
}
