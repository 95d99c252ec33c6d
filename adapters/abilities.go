package adapters

import "snaprelay/world"

// As finds an ability, such as Negotiator, in a connection or in one that it wraps. A wrapper
// takes part by having the method Unwrap() Conn, and must itself implement whatever it would falsify.
func As[Ability any](conn Conn) (ability Ability, ok bool) {
	for {
		if ability, ok = conn.(Ability); ok {
			return ability, true
		}
		wrapper, wraps := conn.(interface{ Unwrap() Conn })
		if !wraps {
			return ability, false
		}
		conn = wrapper.Unwrap()
	}
}

// Reporter is a Conn that reports each reliable message's delivery, so that a late one holds back no other's.
// It counts the messages given to its own Send, so it is never looked for behind a wrapper.
type Reporter interface {
	// Overtakers appends the messages that have been acknowledged since the last call, and that Stats.Delivered
	// does not cover yet. They are numbered from 1, as it counts them. Ready is signalled when there are some.
	Overtakers(into []uint64) []uint64
}

// Streamer is a Conn that lets a large reliable message leave bit by bit, at its sender's pace.
// It is never looked for behind a wrapper.
type Streamer interface {
	// Begin is Send for a reliable message of which nothing leaves yet. It has its place in its
	// channel's order. There is one such message at a time, and Close releases it.
	Begin(world.Message) error
	// Release lets so many more of its bytes leave with the next Flush. Only released bytes count in Stats.Backlog.
	Release(bytes int)
}

// Recycler is a Conn that can use the data of a received message again. It is never looked for behind a wrapper.
type Recycler interface {
	// Recycle takes back data that Receive returned, and that nothing refers to any more.
	Recycle(data []byte)
}

// Prompter is a Conn that can hand over a few messages on the goroutine that read them,
// which saves waking another thread. It is never looked for behind a wrapper.
type Prompter interface {
	// Prompt has take called when a few messages have arrived, in place of signalling Ready. Ready is signalled
	// after all if it returns false. Other connections wait meanwhile, so it must be brief, and must not block.
	Prompt(take func() bool)
}

// Lender is a Conn that may be read by a goroutine of its own, which its owner can then borrow. It is never looked for behind a wrapper.
type Lender interface {
	// Lend has work called when messages have arrived and have been acknowledged, in place of signalling Ready. Ready is signalled
	// after all if it returns false. Nothing more is read meanwhile. A connection that shares its goroutine never calls it.
	Lend(work func() bool)
}

// Bundler is a Conn that packs and compresses all that one Flush sends, so a batch should be flushed only once. Overhead
// is then the worst case, and Stats.Saved has the difference by the time that Flush returns. It is never looked for behind a wrapper.
type Bundler interface {
	Bundles() bool
}

// Bare is a Conn that can carry datagrams with less header than a message needs. Only a relay's own
// ends read them. They arrive as Unsequenced messages on channel 0, perhaps twice. It is never looked for behind a wrapper.
type Bare interface {
	// SendBare is Send for such a datagram, which BareOverhead's Payload bounds.
	SendBare(data []byte) error
	BareOverhead() world.Overhead
}
