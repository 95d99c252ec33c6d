package main

import (
	"bytes"
	"encoding/binary"
)

// The runtime's table of functions, as in its pcHeader and _func. Go changes the magic number when it changes these.
const (
	tableMagic = "\xF1\xFF\xFF\xFF\x00\x00\x01\x08"

	headerFunctions, headerUnits, headerValues, headerIndex, headerSize = 8, 40, 56, 64, 72

	funcStack, funcFile, funcLine, funcValueCount, funcUnit, funcStartLine, funcDataCount, funcSize = 16, 20, 24, 28, 32, 36, 43, 44

	// These serve only to print a function's arguments in a stack trace.
	valuesOfLiveArguments, dataOfArguments, dataOfLiveArguments = 3, 5, 6
)

var le = binary.LittleEndian

// dropSourceLines removes the files, lines and arguments from stack traces, which still name each function.
// The runtime takes each as absent. Nothing moves but the tables of values, within their own room.
func dropSourceLines(memory []byte) (found bool) {
	at := bytes.Index(memory, []byte(tableMagic))
	if at < 0 || at+headerSize > len(memory) {
		return false
	}
	table := memory[at:]
	units, values, index := le.Uint64(table[headerUnits:]), le.Uint64(table[headerValues:]), le.Uint64(table[headerIndex:])
	if units < headerSize || values < units || index < values || index > uint64(len(table)) {
		return false
	}
	kept, moved := []byte{0}, map[uint32]uint32{0: 0}
	keep := func(field []byte) {
		old := le.Uint32(field)
		if _, ok := moved[old]; !ok {
			moved[old], kept = uint32(len(kept)), append(kept, valueTable(table[values:index][old:])...)
		}
		le.PutUint32(field, moved[old])
	}
	for i := range le.Uint64(table[headerFunctions:]) {
		f := table[index:][le.Uint32(table[index+8*i+4:]):]
		for _, field := range []int{funcFile, funcLine, funcUnit, funcStartLine} {
			le.PutUint32(f[field:], 0)
		}
		keep(f[funcStack:])
		count := int(le.Uint32(f[funcValueCount:]))
		for k := range count {
			if k == valuesOfLiveArguments {
				le.PutUint32(f[funcSize+4*k:], 0)
			}
			keep(f[funcSize+4*k:])
		}
		for k := dataOfArguments; k <= dataOfLiveArguments && k < int(f[funcDataCount]); k++ {
			le.PutUint32(f[funcSize+4*(count+k):], ^uint32(0))
		}
	}
	clear(table[units:index]) // with the names of files
	copy(table[values:index], kept)
	return true
}

// valueTable returns the table at the start of data: pairs of varints, up to a zero in the place of any pair but the first.
func valueTable(data []byte) []byte {
	r := data
	for first := true; first || r[0] != 0; first = false {
		for range 2 {
			_, size := binary.Uvarint(r)
			r = r[size:]
		}
	}
	return data[:len(data)-len(r)+1]
}
