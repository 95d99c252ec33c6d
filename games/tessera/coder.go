package tessera

import (
	"sync"

	"snaprelay/rangecoder"
)

// Coder is ENet's range coder. Each method returns the length written to dst, or zero if it failed.
type Coder interface {
	Compress(dst, src []byte) int
	Decompress(dst, src []byte) int
	Close()
}

// sharedCoder borrows its working memory for each call, so that it is still in the cache from the last player's.
type sharedCoder struct{}

var coders = sync.Pool{New: func() any { return new(rangecoder.Coder) }}

func (sharedCoder) Compress(dst, src []byte) int {
	c := coders.Get().(*rangecoder.Coder)
	defer coders.Put(c)
	return c.Compress(dst, src)
}

func (sharedCoder) Decompress(dst, src []byte) int {
	c := coders.Get().(*rangecoder.Coder)
	defer coders.Put(c)
	return c.Decompress(dst, src)
}

func (sharedCoder) Close() {}
