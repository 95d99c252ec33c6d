package tessera

import (
	"math/bits"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

const (
	// smallestFrame is the engine's own threshold for trying a compressed frame.
	smallestFrame = 64
	// The range coder is most of the cost of a packet. While the link has room, parts go as they are for as long
	// as that adds no more than sparedShare to the bytes, which spares the parts and the scenes that gain least.
	sparedShare = 0.02
	mostSpared  = 256 // bytes
	// However little parts of some size have gained, one in so many is tried.
	mostUntried = 15
	sizeClasses = 5
)

// partWriter turns parts into messages.
type partWriter struct {
	coder Coder
	plain bool
	ample bool // the link has room

	allowance float32 // bytes of saving that may be forgone
	gains     [sizeClasses]gain
}

// gain is what compression has lately saved on parts of about one size.
type gain struct {
	share   float32
	known   bool
	untried int
}

func (w *partWriter) message(p *part) world.Message {
	p.finish()
	return p.message(w.smallest(p))
}

func (w *partWriter) smallest(p *part) []byte {
	if w.plain || len(p.data) < smallestFrame {
		return p.data
	}
	size, g := float32(len(p.data)), &w.gains[min(bits.Len(uint(len(p.data)/(2*smallestFrame))), sizeClasses-1)]
	if w.spares(size, g) {
		return p.data
	}
	frame, smaller := wire.Compress(p.compressed[:0], w.coder, p.data)
	if !smaller {
		g.note(0)
		return p.data
	}
	g.note(1 - float32(len(frame))/size)
	p.compressed = frame
	return frame
}

func (w *partWriter) spares(size float32, g *gain) bool {
	if w.allowance = min(w.allowance+sparedShare*size*(1-g.share), mostSpared); !w.ample {
		w.allowance = 0
	}
	forgone := g.share * size
	if !g.known || g.untried == mostUntried || forgone >= w.allowance+1 {
		return false
	}
	w.allowance, g.untried = max(w.allowance-forgone, 0), g.untried+1
	return true
}

func (g *gain) note(share float32) {
	if g.known {
		share = (g.share + share) / 2
	}
	*g = gain{share: share, known: true}
}
