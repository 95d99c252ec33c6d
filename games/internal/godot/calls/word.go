package calls

import (
	"slices"
	"strings"

	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/outline"
)

// word says what a value means.
type word uint8

const (
	wordAny word = iota
	wordID
	wordPeer
	wordOwn
	wordStamp
	wordTransform
	wordPosition
	wordRotation
	wordVelocity
	wordSpin // the last that version 1 of frames knows
	wordDirection
	wordX
	wordY
	wordZ
	wordVX
	wordVY
	wordVZ
	wordRX
	wordRY
	wordRZ
	wordQX
	wordQY
	wordQZ
	wordQW
	wordBytes
	// These are not written. They mark the head of a table's container, and its end.
	wordRows
	wordRowsEnd
)

var words = strings.Fields("_ id peer own stamp transform position rotation velocity spin direction x y z vx vy vz rx ry rz qx qy qz qw bytes")

func (w word) String() string { return words[w] }

func (w word) isID() bool     { return w == wordID || w == wordPeer }
func (w word) isMotion() bool { return w >= wordTransform && w <= wordQW }

// axis returns what a word for a single number is a part of.
func (w word) axis() (meaning outline.Meaning, axis uint8, isSingle bool) {
	switch {
	case w < wordX || w > wordQW:
		return 0, 0, false
	case w >= wordQX:
		return outline.Quaternion, uint8(w - wordQX), true
	}
	return [...]outline.Meaning{outline.Position, outline.Velocity, outline.Angle}[(w-wordX)/3], uint8(w-wordX) % 3, true
}

// types returns those that a word's value may have, or nil for any.
func (w word) types() []variant.Type {
	if _, _, single := w.axis(); single {
		return []variant.Type{variant.Real, variant.Int}
	}
	vectors := []variant.Type{variant.Vector3, variant.Vector2, variant.Vector3i, variant.Vector2i}
	return map[word][]variant.Type{
		wordTransform: {variant.Transform, variant.Transform2D},
		wordPosition:  vectors,
		wordRotation:  {variant.Quat, variant.Basis, variant.Vector3, variant.Real, variant.Int},
		wordVelocity:  vectors,
		wordSpin:      {variant.Vector3, variant.Real, variant.Int},
		wordDirection: vectors[:2],
		wordBytes:     {variant.ByteArray},
	}[w]
}

// refused has a bit for each type that a word's value cannot have.
var refused = func() (masks [wordRows]uint64) {
	for w := range masks {
		if types := word(w).types(); types != nil {
			masks[w] = ^uint64(0)
			for _, t := range types {
				masks[w] &^= 1 << t
			}
		}
	}
	return masks
}()

// tally is how often each word occurs in the description of one object.
type tally [wordRows]int

// add does not look into rows.
func (t *tally) add(patterns ...*pattern) *tally {
	for _, p := range patterns {
		t[p.word]++
		t.add(p.items...)
	}
	return t
}

// sum adds up a range of words.
func (t *tally) sum(first, last word) (n int) {
	for _, count := range t[first : last+1] {
		n += count
	}
	return n
}

func (t *tally) ids() int    { return t.sum(wordID, wordPeer) }
func (t *tally) motion() int { return t.sum(wordTransform, wordQW) }

func (t *tally) positions() int {
	return t.sum(wordTransform, wordPosition) + min(t.sum(wordX, wordZ), 1)
}

func (t *tally) rotations() int {
	return t[wordTransform] + t[wordRotation] + min(t.sum(wordRX, wordRZ), 1) + min(t.sum(wordQX, wordQW), 1)
}

func (t *tally) velocities() int { return t[wordVelocity] + min(t.sum(wordVX, wordVZ), 1) }

func (t *tally) repeatsMotion() bool {
	return max(t.positions(), t.rotations(), t.velocities(), slices.Max(t[wordTransform:wordBytes])) > 1
}
