package motion

import "bytes"

// spelling says how the exact bytes of a row travel.
type spelling uint8

const (
	spelledSame    spelling = iota
	spelledPatched          // changed as the last row that changed was, which suits a stamp in every row
	spelledOut
)

// references are what some bytes are likely to resemble.
type references struct {
	own            []byte // coded against
	former         []byte // what came before that, which shows where it changes
	neighbour, was []byte // another row, now and before
	fresh          bool   // own is another row's
}

func (p *pass) exact(u *update, base *baseline) {
	r := references{own: base.exact, former: base.formerExact, neighbour: p.patched, was: p.patchBase}
	if base.shape == nil {
		r = references{own: p.before.exact, fresh: true}
	}
	context := ctxExact + 2*(3*int(base.spelling)+int(p.before.spelling))
	if r.fresh {
		context = ctxExact + 2*3*3
	}
	switch {
	case p.bit(context, bytes.Equal(u.exact, r.own)):
		u.exact, u.spelling = r.own, spelledSame
		return
	case r.patchable() && p.bit(context+1, !p.Decoding() && r.patches(u.exact)):
		if u.spelling = spelledPatched; p.Decoding() {
			u.exact = make([]byte, len(r.own))
			for i := range u.exact {
				u.exact[i] = r.patch(i)
			}
		}
	default:
		u.exact, u.spelling = p.spell(u.exact, r, min(largestMessage, largestPacket-p.packet.plain)), spelledOut
	}
	if !r.fresh {
		p.patchBase, p.patched = r.own, u.exact
	}
}

func (r *references) patchable() bool {
	return len(r.own) > 0 && len(r.own) == len(r.neighbour) && len(r.own) == len(r.was)
}

func (r *references) patch(i int) byte {
	if r.neighbour[i] != r.was[i] {
		return r.neighbour[i]
	}
	return r.own[i]
}

func (r *references) patches(text []byte) bool {
	for i, b := range text {
		if i >= len(r.own) || b != r.patch(i) {
			return false
		}
	}
	return len(text) == len(r.own)
}

func at(text []byte, i int) byte {
	if i < len(text) {
		return text[i]
	}
	return 0
}

// spell codes at most so many bytes, each against the reference's. If the length has changed, an end that has only shifted is left out.
func (p *pass) spell(text []byte, r references, most int) []byte {
	size, tail := len(r.own)+int(p.number(ctxLength, 0, int32(len(text)-len(r.own)))), 0
	if size != len(r.own) {
		for tail < min(len(text), len(r.own)) && text[len(text)-1-tail] == r.own[len(r.own)-1-tail] {
			tail++
		}
		tail = int(p.number(ctxLength+numberContexts, 3, int32(tail)))
	}
	if size < 0 || size > most || tail < 0 || tail > min(size, len(r.own)) {
		p.fail(errDamaged)
		return nil
	}
	if p.Decoding() {
		text = make([]byte, size)
		copy(text[size-tail:], r.own[len(r.own)-tail:])
	}
	changed := 0
	for i := 0; i < size-tail && !p.Exhausted(); i++ {
		b, neighbour := at(r.own, i), at(r.neighbour, i)
		context := changed | count(i < len(r.former) && r.former[i] != b || i >= len(r.own))<<1 | count(r.fresh)<<2
		hint := count(neighbour != at(r.was, i)) << 3
		switch changed = count(p.bit(ctxChanged+context+hint, text[i] != b)); {
		case changed == 0:
		case neighbour != b && i < len(r.neighbour) && p.bit(ctxCopied+context+hint, text[i] == neighbour):
			b = neighbour
		default:
			b += byte(p.tree(ctxDelta+context<<8, 8, int(text[i]-b)))
		}
		if p.Decoding() {
			text[i] = b
		}
	}
	return text
}
