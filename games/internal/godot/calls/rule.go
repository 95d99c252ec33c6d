package calls

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"snaprelay/games/internal/fields"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
)

// longestText bounds each text of a rule.
const longestText = 1024

// purpose is the list that a rule is in.
type purpose uint8

const (
	forState purpose = iota
	forSpawn
	forDespawn
)

// entityKind is a set of objects within which an id means one.
type entityKind struct {
	group  string
	byPeer bool // its ids are peer ids
	apart  int  // not zero for a table that no other rule can speak of
}

// rule is a compiled Rule.
type rule struct {
	signature
	purpose purpose
	index   int // within its list
	node    nodePattern
	command rpc.Command
	split   bool
	layout  *fields.Format // of the bytes, if they are described
	words   tally          // of the node and the arguments, outside the rows
	// kind is that of the id outside the rows, and ownKind that of own.
	kind, ownKind entityKind
}

// whole reports whether the rule's messages hold many objects, and must stay in one piece.
func (r *rule) whole() bool { return len(r.tables) > 0 && !r.split }

func compile(d variant.Dialect, written Rule, p purpose, index int) (*rule, error) {
	r := &rule{purpose: p, index: index, split: written.Split}
	text := cmp.Or(written.Call, written.Set)
	switch {
	case d == variant.Godot4 && (written.Call == "" || written.Set != ""):
		return nil, errors.New(`needs call, as in "#3(id, position)" with its quotes; Godot 4 has no set`)
	case (written.Call == "") == (written.Set == ""):
		return nil, errors.New("needs either call, as in move(id, position), or set, as in state = [stamp, transform]")
	case max(len(text), len(written.Node), len(written.Group)) > longestText:
		return nil, fmt.Errorf("has a text of more than %d bytes", longestText)
	case written.Set != "":
		r.command = rpc.Set
	}
	var err error
	if r.node, err = parseNode(written.Node); err != nil {
		return nil, fmt.Errorf("node %q %w", written.Node, err)
	}
	if r.signature, err = parseSignature(d, text, r.command); err == nil {
		r.words.add(&pattern{word: r.node.word}).add(r.args...)
		r.assignKinds(written.Group)
		err = cmp.Or(r.check(), r.compileLayout(written.Layout))
	}
	if err != nil {
		return nil, fmt.Errorf("%v %q: %w", r.command, text, err)
	}
	return r, nil
}

// groupOf returns the NAME of the first word/NAME among some patterns, for a range of words.
func groupOf(patterns []*pattern, first, last word) string {
	for _, p := range patterns {
		if p.word >= first && p.word <= last {
			return p.group
		}
		if group := groupOf(p.items, first, last); group != "" {
			return group
		}
	}
	return ""
}

// assignKinds gives the rule's group to the first plain id of a state rule, and to all those of another.
func (r *rule) assignKinds(group string) {
	r.kind = entityKind{group: cmp.Or(groupOf(r.args, wordID, wordPeer), group), byPeer: r.words[wordPeer] > 0}
	r.ownKind = entityKind{group: cmp.Or(groupOf(r.args, wordOwn, wordOwn), group), byPeer: r.kind.byPeer}
	taken := map[entityKind]bool{r.kind: r.words.ids() > 0}
	for _, t := range r.tables {
		named := groupOf(t.row, wordID, wordPeer)
		t.kind = entityKind{group: cmp.Or(named, group), byPeer: t.words[wordPeer] > 0}
		if r.purpose == forState && named == "" && !t.kind.byPeer && taken[t.kind] {
			t.kind.apart = (r.index+1)*longestText + t.index
		}
		taken[t.kind] = taken[t.kind] || t.words.ids() > 0
		r.ownKind.byPeer = r.ownKind.byPeer || t.kind.byPeer && t.kind.group == r.ownKind.group
	}
}

func (r *rule) check() error {
	objects, ids := []*tally{&r.words}, 0
	for _, t := range r.tables {
		if objects = append(objects, &t.words); t.words[wordOwn] > 0 {
			return errors.New("own cannot be in a row")
		}
		r.extended = r.extended || t.index > 0 || t.words[wordStamp] > 0
	}
	for _, object := range objects {
		if ids += object.ids(); object.ids() > 1 || object[wordOwn] > 1 {
			return errors.New("an object can have only one id; write _ for the other")
		}
	}
	switch {
	case r.purpose != forSpawn && r.words[wordOwn] > 0:
		return errors.New("own belongs in a spawn call")
	case r.purpose == forState:
		return r.checkState(objects)
	case r.split:
		return errors.New("only state can be split")
	case ids+r.words[wordOwn] == 0:
		return errors.New("names no object; write id where its id is")
	}
	return nil
}

func (r *rule) checkState(objects []*tally) error {
	for _, t := range objects {
		switch quaternion := t.sum(wordQX, wordQW); {
		case t.repeatsMotion():
			return errors.New("gives a part of the motion twice; write _ for the one that matters less")
		case quaternion != 0 && quaternion != 4:
			return errors.New("needs all of qx, qy, qz and qw, or none")
		}
		r.extended = r.extended || t.motion() > 0 && t.positions()+t.rotations() == 0
	}
	outside := len(r.tables) > 0 && r.words.ids()+r.words.motion() > 0
	lacksID := func(t *table) bool {
		return t.words.ids() == 0 && (!t.takesIDs() || !slices.ContainsFunc(r.tables, (*table).onlyIDs))
	}
	switch r.extended = r.extended || outside; {
	case r.split && (len(r.tables) == 0 || slices.ContainsFunc(r.tables, lacksID)):
		return errors.New("split needs rows with an id, as in [[id, transform], ...]")
	case r.split && outside:
		return errors.New("with split, the id and the motion must be in the row")
	}
	return nil
}
