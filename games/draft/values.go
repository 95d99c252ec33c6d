package draft

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
)

// These write little-endian values for a Speller, with commas between them. Bytes that are left over are ignored.

// Floats writes floats of 4 or 8 bytes.
func Floats(data []byte, size int) string {
	return list(data, size, func(bits uint64) string {
		if size == 4 {
			return strconv.FormatFloat(float64(math.Float32frombits(uint32(bits))), 'g', -1, 32)
		}
		return strconv.FormatFloat(math.Float64frombits(bits), 'g', -1, 64)
	})
}

// Ints writes signed integers of 1 to 8 bytes.
func Ints(data []byte, size int) string {
	unused := 64 - 8*size
	return list(data, size, func(bits uint64) string { return strconv.FormatInt(int64(bits<<unused)>>unused, 10) })
}

func list(data []byte, size int, spell func(uint64) string) string {
	var values []string
	for value := range slices.Chunk(data[:len(data)/size*size], size) {
		var wide [8]byte
		copy(wide[:], value)
		values = append(values, spell(binary.LittleEndian.Uint64(wide[:])))
	}
	return strings.Join(values, ", ")
}

// Strings writes texts that each have a length of 4 bytes, and are padded to a multiple of 4.
func Strings(data []byte) string {
	var values []string
	for len(data) >= 4 {
		size := int(min(uint64(binary.LittleEndian.Uint32(data)), uint64(len(data)-4)))
		values = append(values, strconv.Quote(string(bytes.TrimSuffix(data[4:4+size], []byte{0}))))
		data = data[min(4+(size+3)&^3, len(data)):]
	}
	return strings.Join(values, ", ")
}
