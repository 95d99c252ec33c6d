package conf

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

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
	return c, s.files, err
}

func (s *schema) load(path string, o Overrides) (*Config, error) {
	if path == "" {
		return s.parse("", nil, o)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return s.parse(path, data, o)
}

// YAML returns the settings in force, defaults included, as a config file. Secrets are hidden.
func (c *Config) YAML() ([]byte, error) {
	s := schema{Config: c}
	return yaml.MarshalWithOptions(s.root().show(), yaml.IndentSequence(true))
}

func (s *schema) parse(name string, data []byte, o Overrides) (*Config, error) {
	var found report
	root := readTree(name, data, &found)
	if root == nil {
		return nil, found.err()
	}
	o.apply(root)
	s.root().read(root)
	s.checkPorts(root)
	s.checkAdminPort(root)
	s.checkLayout(root)
	s.checkPriorities(root)
	if err := found.err(); err != nil {
		return nil, err
	}
	s.Warnings = append(s.withoutEffect(root), s.beyondTheClient(root)...)
	return s.Config, nil
}

// apply writes the overrides into the tree, where they are validated like the rest.
func (o Overrides) apply(root *node) {
	if o.Game != "" {
		game := root.ensure("game")
		if game.kind != scalarNode {
			game = game.ensure("name")
		}
		game.override("--game or RELAY_GAME", o.Game)
	}
	if o.Upstream != "" {
		root.ensure("upstream").ensure("address").override("--upstream or RELAY_UPSTREAM", o.Upstream)
	}
	if o.Listen != "" {
		root.ensure("listen").ensureFirst().ensure("address").override("--listen or RELAY_LISTEN", o.Listen)
	}
	if o.Rate != "" {
		root.ensure("shaping").ensure("rate").override("--rate or RELAY_RATE", o.Rate)
		for _, listener := range root.get("listen").elements() {
			listener.get("shaping").remove("rate")
		}
	}
	if o.LogLevel != "" {
		root.ensure("log").ensure("level").override("--log-level or RELAY_LOG_LEVEL", o.LogLevel)
	}
	if o.Admin != "" {
		root.ensure("admin").ensure("address").override("--admin or RELAY_ADMIN", o.Admin)
	}
	if o.AdminToken != "" {
		root.ensure("admin").ensure("token").override("RELAY_ADMIN_TOKEN", o.AdminToken)
		root.get("admin").remove("token_file")
	}
}

// ParseUpstream reads the keys of the upstream section from somewhere other than
// a file. The source stands for that place in messages.
func ParseUpstream(source string, keys map[string]string) (Endpoint, error) {
	var found report
	root := &node{kind: mapNode, source: source, report: &found}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		root.ensure(name).override(source, keys[name])
	}
	s := newSchema("")
	readSection(root, s.upstreamKeys(&s.Upstream))
	return s.Upstream, found.err()
}
