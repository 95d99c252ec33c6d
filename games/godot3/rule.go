package godot3

import (
	"cmp"
	"errors"
	"fmt"

	wire "snaprelay/games/godot3/internal/godot3wire"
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

// rule is a compiled Rule.
type rule struct {
	purpose purpose
	index   int // within its list
	node    nodePattern
	command wire.Command
	name    string
	args    []*pattern
	// envelope is args as a record holds them.
	envelope   []*pattern
	rows       *pattern // nil if a message is about one object
	split      bool
	stamps     int
	group      string
	byPeer     bool // its ids are peer ids
	positioned bool
}

// whole reports whether the rule's messages hold many objects, and must stay in one piece.
func (r *rule) whole() bool { return r.rows != nil && !r.split }

func compile(written Rule, p purpose, index int) (*rule, error) {
	r := &rule{purpose: p, index: index, split: written.Split, group: written.Group}
	text := cmp.Or(written.Call, written.Set)
	switch {
	case (written.Call == "") == (written.Set == ""):
		return nil, errors.New("needs either call, as in move(id, position), or set, as in state = [stamp, transform]")
	case max(len(text), len(written.Node), len(written.Group)) > longestText:
		return nil, fmt.Errorf("has a text of more than %d bytes", longestText)
	case written.Set != "":
		r.command = wire.Set
	}
	var err error
	if r.node, err = parseNode(written.Node); err != nil {
		return nil, fmt.Errorf("node %q %w", written.Node, err)
	}
	if r.name, r.args, err = parseSignature(text, r.command); err == nil {
		r.rows, r.stamps = rowsIn(r.args), count(r.args, wordStamp)
		r.envelope, err = withoutRows(r.args), r.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%v %q: %w", r.command, text, err)
	}
	return r, nil
}

func (r *rule) check() error {
	outer := append([]*pattern{{word: r.node.word}}, r.args...)
	object, all := outer, outer // the patterns that describe one object, and all of them
	if r.rows != nil {
		object, all = r.rows.items, append(outer, r.rows.items...)
	}
	r.byPeer, r.positioned = count(all, wordPeer) > 0, count(object, wordTransform, wordPosition) > 0
	ids := count(object, wordID, wordPeer)
	switch {
	case count(all, wordRows) > 1:
		return errors.New(`only one container can have "..."`)
	case r.rows != nil && count(object, wordStamp, wordOwn) > 0:
		return errors.New("stamp and own cannot be in a row; write _ for a row's own time")
	case ids > 1 || count(all, wordOwn) > 1:
		return errors.New("an object can have only one id; write _ for the other")
	case r.purpose == forState:
		return r.checkState(object, all, ids)
	case r.split:
		return errors.New("only state can be split")
	case r.purpose == forDespawn && count(all, wordOwn) > 0:
		return errors.New("own belongs in a spawn call")
	case count(all, wordID, wordPeer, wordOwn) == 0:
		return errors.New("names no object; write id where its id is")
	case r.rows != nil:
		r.rows.pooled = r.rows.container == wire.Array && ids == 1 && object[0].container == wire.Nil
	}
	return nil
}

func (r *rule) checkState(object, all []*pattern, ids int) error {
	motion := []word{wordTransform, wordPosition, wordRotation, wordVelocity, wordSpin}
	switch {
	case count(all, wordOwn) > 0:
		return errors.New("own belongs in a spawn call")
	case r.split && (r.rows == nil || ids == 0):
		return errors.New("split needs rows with an id, as in [[id, transform], ...]")
	case count(all, motion...) > count(object, motion...) || count(all, wordID, wordPeer) > ids:
		return errors.New("with rows, the id and the motion must be in the row")
	case count(object, wordTransform, wordPosition) > 1 || count(object, wordTransform, wordRotation) > 1 ||
		count(object, wordVelocity) > 1 || count(object, wordSpin) > 1:
		return errors.New("gives a part of the motion twice; write _ for the one that matters less")
	case count(object, wordVelocity, wordSpin) > 0 && count(object, wordTransform, wordPosition, wordRotation) == 0:
		return errors.New("velocity and spin need a transform, a position or a rotation beside them")
	}
	return nil
}
