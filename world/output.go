package world

// Output turns one player's table into packets, and knows what the receiver makes of them.
type Output interface {
	Receiver
	Packer
}

// Receiver is a model of the client.
type Receiver interface {
	// View tells how the client will show an object if nothing is sent for it in this round.
	View(*Object) View
}

// View is the client's picture of an object, compared with the truth.
type View struct {
	Deviation Deviation
	// Harm, unless it is zero, is what the player would see of that if the update waited for one more round.
	// A client that displays the past may get the next before it needs this one.
	Harm Deviation
	// Missing: the client has no state for the object, or lacks its opaque bytes.
	Missing bool
	// Behind: the record has changed since it was last sent, however slightly.
	Behind bool
	// Settled: the client has been told that the object is at rest, and will not move it on its own.
	Settled bool
	// Coasting: the client moves the object on by itself, and will be kept informed while it does.
	Coasting bool
	// Due: however good the picture, it has gone as long as it may without an update.
	Due bool
	// Divisible: an update may leave properties out.
	Divisible bool
	// Reliable: the object's updates travel among reliable messages, so they wait while the transport has a backlog.
	Reliable bool
	// Barred: nothing that could be sent in this round would change the picture.
	Barred bool
}

// Update asks for an object's newest state to be sent.
type Update struct {
	Object *Object
	// Final marks the object as at rest, and Reliable makes sure that this arrives.
	Final, Reliable bool
	// Waking says that the object was not owed until this round, so the client
	// may need to be told when its movement began.
	Waking bool
	// Sparse warns a client that minds gaps: the next update may be more than a round away.
	Sparse bool
	// Omit names the properties that stay as the client has them.
	Omit [Properties]bool
}

// Packer builds packets. A packet is one or more messages that share a datagram.
type Packer interface {
	// LeadDue reports whether the newest round lacks something that must not
	// wait: the player's own state, or what the client needs to keep time.
	LeadDue() bool

	// Open starts a packet.
	Open(Room)
	// Lead puts that into the empty packet, with or without the own state. It
	// reports whether updates may share the packet.
	Lead(own bool) bool
	// Add tries to put an update into the packet. Unless it is Added, nothing has changed.
	Add(Update) Fit
	// Size returns the bytes that the packet takes so far, before any compression.
	Size() int
	// EndRound says that no more updates will be added in this round.
	EndRound()
	// Seal appends the packet's messages, which count as sent. They are good
	// until the packer's next call.
	Seal(into []Message) []Message
}

// Room is the space for one packet.
type Room struct {
	Bytes int
	// MessageCost is what each message after the first takes out of Bytes, beyond its data.
	MessageCost int
	// Whole says that no packet will have more room, so an update that is larger must go oversize.
	Whole bool
	// Ample says that no limit on the rate is set or has been found, so a few bytes matter less than the time to save them.
	Ample bool
	// Spare is how far beyond Bytes the packet may go to end its round, which is cheaper than another packet for that.
	Spare int
}

// Fit is the outcome of Packer.Add.
type Fit uint8

// The outcomes of Packer.Add.
const (
	Added Fit = iota
	Full      // the packet has no room for it
	Later     // it belongs in another packet, though other updates may still fit this one
)

// Sighting is an object as the player's end of the relay knows it at one moment.
type Sighting struct {
	Key  Key
	Role Role
	// State has a Record if that travelled verbatim, and otherwise its motion and opaque bytes.
	State State
	// Waking says that the object stayed as it was shown at FormerTick until just before this moment.
	Waking       bool
	FormerTick   uint32
	Former       Pose
	FormerRecord []byte
}
