package rpc

import (
	"strings"
	"testing"
)

func learn(p *Paths, source, id uint32, path string) error {
	return p.Learn(&Message{Source: source, Command: SimplifyPath, PathID: id, Path: []byte(path)})
}

func TestPathIDsBelongToTheirSource(t *testing.T) {
	var p Paths
	for _, err := range []error{learn(&p, Server, 1, "Old"), learn(&p, Server, 1, "World"), learn(&p, 7, 1, "Avatar"), learn(&p, 8, 1, "Left")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	p.Forget(8)
	for source, want := range map[uint32]string{Server: "World", 7: "Avatar", 8: "", 9: ""} {
		if got, known := p.Node(&Message{Source: source, PathID: 1}); got != want || known != (want != "") {
			t.Errorf("path 1 of peer %d is %q, %v", source, got, known)
		}
	}
	for path, want := range map[string]uint32{"World": 1, "Old": 0, "Avatar": 0} {
		m := Message{Source: Server, Path: []byte(path)}
		p.Shorten(&m)
		if got, _ := p.Node(&m); m.PathID != want || (m.Path == nil) != (want != 0) || got != path {
			t.Errorf("%s was shortened to %+v", path, m)
		}
	}
}

func TestOnePeerCannotFillTheCache(t *testing.T) {
	var p Paths
	long := strings.Repeat("x", peerPathBytes/2)
	for range 3 {
		if err := learn(&p, 7, 1, long); err != nil {
			t.Fatal("an id that is given again was charged again:", err)
		}
	}
	expectError(t, learn(&p, 7, 2, long), "the paths of peer 7 take more than")
	for source := range uint32(maxSources - 1) {
		if err := learn(&p, 100+source, 1, "Avatar"); err != nil {
			t.Fatal(err)
		}
	}
	expectError(t, learn(&p, 8, 1, "Avatar"), "more than 4096 peers")
}
