// Package buffer recycles the bytes of messages, so that forwarding one allocates nothing.
package buffer

import (
	"sync"
	"unsafe"
)

// Capacities rise in fine steps up to one coarse step, and in coarse steps up to the largest.
const (
	steps   = 64
	fine    = 64
	coarse  = steps * fine
	largest = steps * coarse
)

// The pools hold pointers to first bytes, since putting a slice in one would allocate.
var pools [2*steps + 1]sync.Pool

func class(size int) (pool *sync.Pool, capacity int) {
	if size <= coarse {
		n := (size + fine - 1) / fine
		return &pools[n], n * fine
	}
	n := (size + coarse - 1) / coarse
	return &pools[steps+n], n * coarse
}

// Get returns an empty slice with room for size bytes.
func Get(size int) []byte {
	if size == 0 || size > largest {
		return make([]byte, 0, size)
	}
	pool, capacity := class(size)
	if first, ok := pool.Get().(*byte); ok {
		return unsafe.Slice(first, capacity)[:0]
	}
	return make([]byte, 0, capacity)
}

// Clone returns a copy of data.
func Clone(data []byte) []byte { return append(Get(len(data)), data...) }

// Put takes back a slice that nothing refers to any more.
func Put(data []byte) {
	if size := cap(data); size > 0 && size <= largest {
		if pool, capacity := class(size); capacity == size {
			pool.Put(unsafe.SliceData(data))
		}
	}
}
