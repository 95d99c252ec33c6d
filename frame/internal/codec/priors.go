package codec

import (
	_ "embed"
	"encoding/binary"

	"snaprelay/frame/internal/entropy"
)

//go:generate go run ../train -out priors.bin

//go:embed priors.bin
var priorsFile []byte

// A residual's table is chosen in two steps. A weighted sum of its features
// estimates how many bits it will need, and that level picks one of its slot's tables.
const (
	Features   = 10
	Levels     = 40
	WeightBits = 8
)

// The slots: one for each component of each kind of vector.
const (
	slotVelocity      = 0
	slotPosition      = 3 // after a velocity
	slotPositionAlone = 6
	slotSpin          = 9
	slotRotation      = 12 // after a spin
	slotRotationAlone = 15
	slotAbsolute      = 18 // 12: velocity, position, spin and rotation with no baseline
	slotFloat         = 30 // 13: the same as verbatim floats
	Slots             = 43
)

// The tables that are chosen directly. Where there are several, a context is added.
const (
	tableReference = iota
	tableTick
	tableClosing
	tableCount
	tableLength
	tableScale
	tableShape
	tableForm
	tableExactForm                   // where the tolerance is exact
	tableKeyGap                      // by the class of the gap before
	tableStrategy  = tableKeyGap + 8 // by the baseline's strategy
	tableDetail    = tableStrategy + strategyContexts
	tablePredictor = tableDetail + strategyContexts*4
	tableRole      = tablePredictor + strategyContexts*strategyContexts
	tableBytes     = tableRole + 2          // by use
	tableByte      = tableBytes + byteUses  // by use, and whether the byte before changed
	tableLevel     = tableByte + 2*byteUses // by slot and level
	Tables         = tableLevel + Slots*Levels
)

// Priors is everything that is trained. The file is this struct, little-endian.
type Priors struct {
	Weights [Slots][Features + 1]int32 // the last is the bias
	Tables  [Tables]entropy.Table
}

// Trained is the set that frames are coded with.
var Trained = func() *Priors {
	priors := new(Priors)
	if _, err := binary.Decode(priorsFile, binary.LittleEndian, priors); err != nil {
		panic("priors.bin does not fit the format: " + err.Error())
	}
	return priors
}()

var models = func() (m [Tables]entropy.Model) {
	for i := range m {
		m[i] = Trained.Tables[i].Model()
	}
	return m
}()

// FeatureSet describes what is known of a residual before it is read.
type FeatureSet [Features]int32

// TableFor returns the index of a residual's table.
func (p *Priors) TableFor(slot int, f *FeatureSet) int {
	w := &p.Weights[slot]
	sum := w[Features] + w[0]*f[0] + w[1]*f[1] + w[2]*f[2] + w[3]*f[3] + w[4]*f[4] +
		w[5]*f[5] + w[6]*f[6] + w[7]*f[7] + w[8]*f[8] + w[9]*f[9]
	return tableLevel + slot*Levels + int(min(max(sum>>WeightBits, 0), Levels-1))
}

// LevelsPerBit returns how many of a slot's levels make one bit.
func LevelsPerBit(slot int) int {
	if slot >= slotAbsolute {
		return 1
	}
	return 3
}

// LevelOf returns the slot and level of a table, or false for one that is chosen directly.
func LevelOf(table int) (slot, level int, ok bool) {
	return (table - tableLevel) / Levels, (table - tableLevel) % Levels, table >= tableLevel
}

// Observation is one coded symbol, for training.
type Observation struct {
	Table    int
	Features FeatureSet // of a residual
	Symbol   int
}
