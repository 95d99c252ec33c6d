package rpc

import "fmt"

// The engine never forgets a path, so a cache needs limits. They are in bytes
// of text, with an allowance for each entry, and keep one peer from crowding out the rest.
const (
	pathAllowance   = 64
	serverPathBytes = 32 << 20
	peerPathBytes   = 256 << 10
	maxSources      = 4096 // ENet's limit on peers
)

// Paths follows the path ids of one direction of one connection. The zero value is empty.
type Paths struct {
	sources map[uint32]*sourcePaths
}

type sourcePaths struct {
	byID   map[uint32]string
	byPath map[string]uint32
	bytes  int
}

// Learn notes the id that a SimplifyPath message gives. It ignores other messages.
func (p *Paths) Learn(m *Message) error {
	if m.Command != SimplifyPath {
		return nil
	}
	s := p.sources[m.Source]
	if s == nil {
		if len(p.sources) >= maxSources {
			return fmt.Errorf("paths from more than %d peers", maxSources)
		}
		if p.sources == nil {
			p.sources = map[uint32]*sourcePaths{}
		}
		s = &sourcePaths{byID: map[uint32]string{}, byPath: map[string]uint32{}}
		p.sources[m.Source] = s
	}
	if former, taken := s.byID[m.PathID]; taken {
		delete(s.byID, m.PathID)
		delete(s.byPath, former)
		s.bytes -= len(former) + pathAllowance
	}
	limit, cost := peerPathBytes, len(m.Path)+pathAllowance
	if m.Source == Server {
		limit = serverPathBytes
	}
	if s.bytes+cost > limit {
		return fmt.Errorf("the paths of peer %d take more than %d bytes", m.Source, limit)
	}
	path := string(m.Path)
	s.byID[m.PathID], s.byPath[path], s.bytes = path, m.PathID, s.bytes+cost
	return nil
}

// Node returns the path of the node that a Call or Set is for, in either form.
// It reports false for an id that has not been announced.
func (p *Paths) Node(m *Message) (string, bool) {
	if m.Path != nil {
		return string(m.Path), true
	}
	if s := p.sources[m.Source]; s != nil {
		path, known := s.byID[m.PathID]
		return path, known
	}
	return "", false
}

// Shorten puts a Call or Set into the short form, if its path has been announced.
func (p *Paths) Shorten(m *Message) {
	if m.Path == nil {
		return
	}
	if s := p.sources[m.Source]; s != nil {
		if id, known := s.byPath[string(m.Path)]; known && id&longForm == 0 {
			m.PathID, m.Path = id, nil
		}
	}
}

// Forget drops the paths of a peer that has left.
func (p *Paths) Forget(source uint32) { delete(p.sources, source) }
