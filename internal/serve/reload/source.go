package reload

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"

	"snaprelay/conf"
)

// mostHashed is beyond the largest file that a config may name.
const mostHashed = 4 << 20

// digest stands for a file's contents. It is zero for a file that cannot be read.
type digest [sha256.Size]byte

var emptyFile digest = sha256.Sum256(nil)

// contents holds a digest for each path.
type contents map[string]digest

func digestOf(path string) digest {
	// Reading a pipe would take its bytes, or wait for ever.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return digest{}
	}
	f, err := os.Open(path)
	if err != nil {
		return digest{}
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(f, mostHashed)); err != nil {
		return digest{}
	}
	return digest(hash.Sum(nil))
}

// again returns what the same paths hold at present.
func (c contents) again() contents {
	now := maps.Clone(c)
	for path := range now {
		now[path] = digestOf(path)
	}
	return now
}

// Source is a config file, with the flags and variables that override it.
type Source struct {
	path      string
	overrides conf.Overrides
	loaded    contents // the config and the files that it names, at the last load
}

// NewSource returns the source for a path, which is empty if there is no file.
func NewSource(path string, o conf.Overrides) *Source {
	return &Source{path: path, overrides: o, loaded: contents{path: {}}}
}

// Load reads the config, and remembers what its files held. Once the source is given to a Reloader, only that may call it.
func (s *Source) Load() (*conf.Config, error) {
	// The digests come first, so that a write during the load counts as a change.
	before := s.loaded.again()
	cfg, files, err := conf.LoadWithFiles(s.path, s.overrides)
	s.loaded = contents{}
	for _, path := range append(files, s.path) {
		sum, known := before[path]
		if !known {
			sum = digestOf(path)
		}
		s.loaded[path] = sum
	}
	return cfg, err
}

// loadAgain is Load for a source that may not be there to read twice.
func (s *Source) loadAgain() (*conf.Config, error) {
	if s.path == "" {
		return nil, errors.New("the relay was started without a config file")
	}
	if info, err := os.Stat(s.path); err == nil && !info.Mode().IsRegular() {
		s.loaded = s.loaded.again()
		return nil, fmt.Errorf("%s is not a regular file, so it cannot be read again", s.path)
	}
	return s.Load()
}
