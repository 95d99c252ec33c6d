package pipeline

import (
	"context"
	"errors"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/serve/quota"
	"snaprelay/shaping"
	"snaprelay/world"
)

// Reason is why a player went. The API and the metrics give it as it is.
type Reason string

// The reasons.
const (
	Left           Reason = "left"
	TimedOut       Reason = "timed_out"
	LinkFailed     Reason = "link_failed"
	HostClosed     Reason = "host_closed"
	HostSilent     Reason = "host_stopped_answering"
	HostUnreached  Reason = "host_unreachable"
	HostLinkFailed Reason = "host_link_failed"
	QueueFull      Reason = "queue_bytes"
	TotalQueueFull Reason = "total_queue_bytes"
	SentTooFast    Reason = "upstream_rate"
	SentTooEarly   Reason = "early_bytes"
	TooManyObjects Reason = "objects"
	Kicked         Reason = "kicked"
	ShutDown       Reason = "shutdown"
	Failed         Reason = "error"
)

// Reasons has every reason, with the config key that bears on it, if one does.
var Reasons = map[Reason]string{
	Left: "", TimedOut: "listen.timeout", LinkFailed: "",
	HostClosed: "", HostSilent: "", HostUnreached: "upstream.address", HostLinkFailed: "",
	QueueFull: "limits.queue_bytes", SentTooFast: "limits.upstream_rate", SentTooEarly: "limits.early_bytes", TooManyObjects: "limits.objects",
	TotalQueueFull: "limits.total_queue_bytes", Kicked: "", ShutDown: "limits.drain_timeout", Failed: "",
}

// overLimit is an error that is a reason of its own.
type overLimit struct {
	reason Reason
	error
}

func (o overLimit) Unwrap() error { return o.error }

// Departure says how a player's loop ended.
type Departure struct {
	Reason Reason
	// Detail is the error behind it, or empty. It may hold text from the network.
	Detail string
	Host   Contact
}

func (p *Player) departure(ctx context.Context, err error) Departure {
	d := Departure{Host: p.HostContact()}
	client, host := p.client.ended, p.host.ended
	if host != nil && errors.Is(host, adapters.ErrTimedOut) {
		d.Host.Overdue = true
	}
	limit, isLimit := errors.AsType[overLimit](err)
	switch {
	case errors.Is(err, errKicked):
		d.Reason, err = Kicked, nil
	case errors.Is(err, quota.ErrExceeded):
		d.Reason = TotalQueueFull
	case ctx.Err() != nil:
		d.Reason, err = ShutDown, nil
	case d.Host.Overdue: // whatever ended it in the end, such as a player who quit a frozen game
		d.Reason, err = HostSilent, nil
	case isLimit:
		d.Reason = limit.reason
	case errors.Is(err, shaping.ErrOverflow):
		d.Reason = QueueFull
	case errors.Is(err, world.ErrTableFull):
		d.Reason = TooManyObjects
	case errors.Is(err, ErrUnreachable):
		d.Reason = HostUnreached
	case errors.Is(err, ErrUnfinished):
		d.Reason = LinkFailed
	case err != nil:
		d.Reason = Failed
	case client != nil && client.Cause == nil:
		d.Reason = Left
	case client != nil && errors.Is(client, adapters.ErrTimedOut):
		d.Reason = TimedOut
	case client != nil:
		d.Reason, err = LinkFailed, client.Cause
	case host.Cause != nil:
		d.Reason, err = HostLinkFailed, host.Cause
	default:
		d.Reason = HostClosed
	}
	if err != nil {
		d.Detail = err.Error()
	}
	return d
}

// Contact is what one player's connection tells of the host.
type Contact struct {
	// Made is false until the host has answered this player. Nothing else is set then.
	Made bool
	// Heard is when it last did. It is zero on a transport that does not say, where an open connection is all there is to go by.
	Heard   time.Time
	Overdue bool
}

// HostContact returns how the host is answering. It does not wait for the loop.
func (p *Player) HostContact() Contact {
	conn := p.hostConn.Load()
	if conn == nil || p.Busy() > time.Second { // a turn that is stuck may be keeping the host's answers from being read
		return Contact{}
	}
	reading, ok := adapters.Read(*conn)
	if !ok {
		return Contact{Made: true}
	}
	return Contact{Made: true, Heard: time.Now().Add(-reading.Silence), Overdue: reading.Overdue}
}
