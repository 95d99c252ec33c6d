// Package rangecoder is ENet's adaptive range coder. ENet compresses datagrams
// with it, and some games their own messages, so it belongs to neither.
package rangecoder

// Coder holds the coder's working memory, about 60 kB. The zero value is ready.
// It keeps nothing from one call to the next, but calls must not overlap.
type Coder struct {
	model model
	// follows has a bit for each pair of bytes that order 1 knows. Most are new, and so need no search.
	follows [contexts][4]uint64
}

// Close does nothing: a Coder holds only Go's own memory.
func (*Coder) Close() {}

// interval is the arithmetic state. It never carries: one that straddles a byte's boundary for too long is cut short.
type interval struct{ low, width uint32 }

var whole = interval{width: 1<<32 - 1}

const narrowest = 1 << 16

// settled reports whether the top byte is final.
func (i *interval) settled() bool {
	if i.low^(i.low+i.width) < 1<<24 {
		return true
	}
	if i.width >= narrowest {
		return false
	}
	i.width = -i.low & (narrowest - 1)
	return true
}
