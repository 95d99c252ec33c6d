package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"log"
)

const (
	preamble     = "\x00asm\x01\x00\x00\x00"
	dataSection  = 11
	i32Const     = 0x41
	end          = 0x0B
	largestImage = 1 << 28
)

var errModule = errors.New("it is not a module as Go's linker writes them")

// shrink changes only the data section. The linker cuts that into some 60,000 segments,
// to leave out zeros, and their addresses compress far worse than the zeros do.
func shrink(module []byte) ([]byte, error) {
	rest, ok := bytes.CutPrefix(module, []byte(preamble))
	if !ok {
		return nil, errModule
	}
	out := []byte(preamble)
	for r := (reader{rest: rest}); len(r.rest) > 0; {
		id := r.number()
		body := r.bytes(r.number())
		if r.failed {
			return nil, errModule
		}
		if id == dataSection {
			memory, err := readMemory(body)
			if err != nil {
				return nil, err
			}
			if !dropSourceLines(memory) {
				log.Print("the module keeps its line numbers, because this version of Go has a table of functions that is not known")
			}
			body = oneSegment(memory)
		}
		out = append(binary.AppendUvarint(append(out, byte(id)), uint64(len(body))), body...)
	}
	return out, nil
}

// readMemory returns the memory as a data section leaves it.
func readMemory(section []byte) (memory []byte, err error) {
	r := reader{rest: section}
	for range r.number() {
		kind, opcode, address, closing := r.number(), r.number(), r.number(), r.number()
		data := r.bytes(r.number())
		if r.failed || kind != 0 || opcode != i32Const || closing != end {
			return nil, errModule
		}
		memory = append(memory, make([]byte, max(0, address+len(data)-len(memory)))...)
		copy(memory[address:], data)
	}
	return memory, nil
}

func oneSegment(memory []byte) []byte {
	return append(binary.AppendUvarint([]byte{1, 0, i32Const, 0, end}, uint64(len(memory))), memory...)
}

type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) number() int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > largestImage {
		r.failed = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

func (r *reader) bytes(n int) (data []byte) {
	if r.failed = r.failed || n > len(r.rest); !r.failed {
		data, r.rest = r.rest[:n], r.rest[n:]
	}
	return data
}
