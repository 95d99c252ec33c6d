package wire

// Greeting is a datagram of a handshake, read without knowing its format. A plain one does not prove that no codec is set.
type Greeting struct {
	Format  Format
	Header  Header
	Command Command // the first
}

// longestGreeting keeps the work that a stranger can cause small.
const longestGreeting = 128

// SniffRequest reads what a caller sends before it has a slot: Connect, or Disconnect when it gives up.
func SniffRequest(datagram []byte, s *Scratch) (Greeting, bool) {
	return sniff(datagram, ConnectID{}, s, func(_ Dialect, slot uint16) bool { return slot == NoSlot }, func(g *Greeting) bool {
		return g.Command.Kind == Connect && g.Header.Timed && g.Command.Reliable && g.Command.Number == 1 || g.Command.Kind == Disconnect
	})
}

// SniffAnswer reads a listener's VerifyConnect. The dialects' headers overlap, so a
// caller gives itself another slot in each, and called says which those are.
func SniffAnswer(datagram []byte, id ConnectID, s *Scratch, called func(Dialect, uint16) bool) (Greeting, bool) {
	return sniff(datagram, id, s, called, func(g *Greeting) bool { return g.Command.Kind == VerifyConnect && g.Command.Offer.ID == id })
}

func sniff(datagram []byte, id ConnectID, s *Scratch, addressed func(Dialect, uint16) bool, wanted func(*Greeting) bool) (g Greeting, ok bool) {
	for dialect := range Dialect(len(words)) {
		h, size, compressed := dialect.parseHeader(datagram)
		if size == 0 || len(datagram) > longestGreeting || !addressed(dialect, h.Slot) {
			continue
		}
		codecs := []Codec{Plain}
		if compressed {
			codecs = compressors
		}
		for _, codec := range codecs {
			for _, checksum := range []bool{true, false} {
				g.Format, g.Header = Format{dialect, codec, checksum}, h
				_, body, _ := g.Format.open(datagram, id, s, longestGreeting)
				if _, ok = g.Command.Parse(body); ok && g.Command.Channel == ControlChannel && wanted(&g) {
					return g, true
				}
			}
		}
	}
	return Greeting{}, false
}

// compressors lists first those that are least likely to take another's output for their own.
var compressors = []Codec{Zstd, Zlib, FastLZ, Range}

// SniffCodec finds the codec under which a datagram of a known connection holds whole commands and nothing else.
func (f Format) SniffCodec(datagram []byte, id ConnectID, s *Scratch) (Codec, bool) {
	for _, f.Codec = range compressors {
		_, body, err := f.Open(datagram, id, s)
		var c Command
		for ok := err == nil; ok; {
			// Godot pads a short body with zeros.
			if body, ok = c.Parse(body); ok && (len(body) == 0 || body[0] == 0) {
				return f.Codec, true
			}
		}
	}
	return Plain, false
}
