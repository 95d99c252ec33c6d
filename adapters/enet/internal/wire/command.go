package wire

// Kind selects a command.
type Kind uint8

// The commands.
const (
	Acknowledge Kind = 1 + iota
	Connect
	VerifyConnect
	Disconnect
	Ping
	SendReliable
	SendUnreliable
	SendFragment
	SendUnsequenced
	BandwidthLimit
	ThrottleConfigure
	SendUnreliableFragment
	// SendBare is our own, and only our own ends send it: one byte, and then a payload that fills the datagram.
	SendBare
)

var sizes = [16]uint8{
	Acknowledge: 8, Connect: 48, VerifyConnect: 44, Disconnect: 8, Ping: 4, SendReliable: 6, SendUnreliable: 8,
	SendFragment: 24, SendUnsequenced: 8, BandwidthLimit: 12, ThrottleConfigure: 16, SendUnreliableFragment: 24, SendBare: 1,
}

// Size returns the bytes of a command without its payload.
func (k Kind) Size() int { return int(sizes[k%16]) }

// ControlChannel is the channel of the commands that carry no message.
const ControlChannel = 255

const (
	kindMask        = 0x0f
	flagReliable    = 0x80
	flagUnsequenced = 0x40
)

// Command is any command. Its kind says which fields it uses.
type Command struct {
	Kind     Kind
	Reliable bool // it asks to be acknowledged
	Channel  uint8
	// Number is a reliable command's own, and for a sequenced one that of the reliable command before it.
	Number uint16
	// Place is the number acknowledged, a sequenced command's number, an unsequenced one's group, or a fragment's start.
	Place uint16
	// Echo is the sent time of the datagram that is acknowledged.
	Echo uint16
	// A fragment is one of Count, and lies at Offset in a message of Total bytes.
	Count, Index, Total, Offset uint32
	Payload                     []byte
	// Data is the game's own, in Connect and Disconnect.
	Data uint32
	// Offer is the handshake. BandwidthLimit and ThrottleConfigure use their parts of it.
	Offer Offer
}

// Offer is what a caller asks for, or what a listener grants.
type Offer struct {
	Slot                 uint16 // the sender's
	ToCaller, ToListener uint8  // the session of the datagrams that go each way
	MTU, Window          uint32
	Channels             uint32
	Bandwidth            Bandwidth
	Throttle             Throttle
	ID                   ConnectID
}

// Bandwidth is in bytes a second, and zero for no limit.
type Bandwidth struct{ Incoming, Outgoing uint32 }

// Throttle holds the packet throttle's settings. The interval is in milliseconds.
type Throttle struct{ Interval, Acceleration, Deceleration uint32 }

// Parse reads the first command of a body, and returns the rest. The payload stays in the body.
func (c *Command) Parse(body []byte) (rest []byte, ok bool) {
	if len(body) == 0 {
		return nil, false
	}
	if Kind(body[0]) == SendBare {
		*c = Command{Kind: SendBare, Payload: body[1:]}
		return nil, true
	}
	kind := Kind(body[0] & kindMask)
	if kind == SendBare || kind.Size() == 0 || len(body) < kind.Size() {
		return nil, false
	}
	*c = Command{Kind: kind, Reliable: body[0]&flagReliable != 0, Channel: body[1], Number: be.Uint16(body[2:])}
	fields, rest, length := body[4:], body[kind.Size():], 0
	switch kind {
	case Acknowledge:
		c.Place, c.Echo = be.Uint16(fields), be.Uint16(fields[2:])
	case Connect:
		c.Offer, c.Data = parseOffer(fields), be.Uint32(fields[40:])
	case VerifyConnect:
		c.Offer = parseOffer(fields)
	case Disconnect:
		c.Data = be.Uint32(fields)
	case BandwidthLimit:
		c.Offer.Bandwidth = parseBandwidth(fields)
	case ThrottleConfigure:
		c.Offer.Throttle = parseThrottle(fields)
	case SendReliable:
		length = int(be.Uint16(fields))
	case SendFragment, SendUnreliableFragment:
		c.Count, c.Index, c.Total, c.Offset = be.Uint32(fields[4:]), be.Uint32(fields[8:]), be.Uint32(fields[12:]), be.Uint32(fields[16:])
		fallthrough
	case SendUnreliable, SendUnsequenced:
		c.Place, length = be.Uint16(fields), int(be.Uint16(fields[2:]))
	case Ping:
	}
	if length > len(rest) {
		return nil, false
	}
	c.Payload = rest[:length]
	return rest[length:], true
}

// Size returns the bytes that Append adds.
func (c *Command) Size() int { return c.Kind.Size() + len(c.Payload) }

// Append appends the command to a body.
func (c *Command) Append(body []byte) []byte {
	first := byte(c.Kind)
	if c.Kind == SendBare {
		return append(append(body, first), c.Payload...)
	}
	if c.Reliable {
		first |= flagReliable
	} else if c.Kind == SendUnsequenced || c.Kind == Disconnect {
		first |= flagUnsequenced
	}
	body = be.AppendUint16(append(body, first, c.Channel), c.Number)
	switch c.Kind {
	case Acknowledge:
		body = be.AppendUint16(be.AppendUint16(body, c.Place), c.Echo)
	case Connect:
		body = appendWords(c.Offer.append(body), c.Data)
	case VerifyConnect:
		body = c.Offer.append(body)
	case Disconnect:
		body = appendWords(body, c.Data)
	case BandwidthLimit:
		body = c.Offer.Bandwidth.append(body)
	case ThrottleConfigure:
		body = c.Offer.Throttle.append(body)
	case SendReliable:
		body = be.AppendUint16(body, uint16(len(c.Payload)))
	case SendUnreliable, SendUnsequenced:
		body = be.AppendUint16(be.AppendUint16(body, c.Place), uint16(len(c.Payload)))
	case SendFragment, SendUnreliableFragment:
		body = be.AppendUint16(be.AppendUint16(body, c.Place), uint16(len(c.Payload)))
		body = appendWords(body, c.Count, c.Index, c.Total, c.Offset)
	case Ping:
	}
	return append(body, c.Payload...)
}

func appendWords(body []byte, words ...uint32) []byte {
	for _, word := range words {
		body = be.AppendUint32(body, word)
	}
	return body
}

func parseOffer(b []byte) Offer {
	return Offer{
		Slot: be.Uint16(b), ToCaller: b[2], ToListener: b[3], MTU: be.Uint32(b[4:]), Window: be.Uint32(b[8:]), Channels: be.Uint32(b[12:]),
		Bandwidth: parseBandwidth(b[16:]), Throttle: parseThrottle(b[24:]), ID: ConnectID(b[36:]),
	}
}

func (o *Offer) append(body []byte) []byte {
	body = appendWords(append(be.AppendUint16(body, o.Slot), o.ToCaller, o.ToListener), o.MTU, o.Window, o.Channels)
	return append(o.Throttle.append(o.Bandwidth.append(body)), o.ID[:]...)
}

func parseBandwidth(b []byte) Bandwidth { return Bandwidth{be.Uint32(b), be.Uint32(b[4:])} }

func (b Bandwidth) append(body []byte) []byte { return appendWords(body, b.Incoming, b.Outgoing) }

func parseThrottle(b []byte) Throttle {
	return Throttle{be.Uint32(b), be.Uint32(b[4:]), be.Uint32(b[8:])}
}

func (t Throttle) append(body []byte) []byte {
	return appendWords(body, t.Interval, t.Acceleration, t.Deceleration)
}
