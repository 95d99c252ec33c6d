package pipeline

import (
	"context"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/serve/quota"
)

const (
	// brakePoll is how often a player whose sender is slowed looks whether others have made room.
	brakePoll = 100 * time.Millisecond
	// evictionTimeout takes the place of close_timeout for a player whose memory is needed.
	evictionTimeout = 100 * time.Millisecond
)

// holding returns what the side's connection holds, with what waits in its shaper counted as sending.
func (s *side) holding() adapters.Holding {
	h := s.shaper.Link().Holding
	if h.Sending+h.Receiving >= adapters.HoldingStep { // some of it may have moved on since, and would count twice
		h = s.conn.Stats().Holding
	}
	h.Sending += s.shaper.Holding()
	return h
}

func (s *side) slow(on bool) {
	if on == s.slowed && s.braked {
		return
	}
	s.slowed, s.braked = on, true
	if brake, ok := adapters.As[adapters.Brake](s.conn); ok {
		brake.Slow(on)
	}
}

// weigh notes what the player holds, and slows a side that sends more than the other has taken.
// It returns when to look again, or zero.
func (p *Player) weigh(now time.Time) time.Time {
	account := p.options.Account
	if account == nil {
		return time.Time{}
	}
	client, host := p.client.holding(), p.host.holding()
	account.Hold(client.Sending + client.Receiving + host.Sending + host.Receiving)
	p.client.shaper.Crowded, p.host.shaper.Crowded = !account.Allows(client.Sending), !account.Allows(host.Sending)
	if p.client.shaper.Crowded {
		host.Expected = 0
	}
	// A player gets no reservation, since it could keep one by never finishing its message.
	p.host.slow(!account.Reserve(host.Expected) || p.client.shaper.Crowded)
	p.client.slow(p.host.shaper.Crowded)
	slowed := p.host.slowed || p.client.slowed
	if account.NoteSlowed(slowed); !slowed {
		return time.Time{}
	}
	if !p.wasSlowed {
		p.wasSlowed = true
		p.options.Log.Info().Int("toward_player", client.Sending+host.Receiving).Int("toward_host", host.Sending+client.Receiving).
			Msg("slowing the sender of a player's backlog, to stay within limits.total_queue_bytes")
	}
	return now.Add(brakePoll)
}

// weighEarly is weigh for the time before the host has answered.
func (p *Player) weighEarly() {
	if account := p.options.Account; account != nil {
		account.Hold(p.earlyBytes + p.client.conn.Stats().Holding.Receiving)
	}
}

// closingContext bounds the wait for the last messages, and cuts it short if their memory is needed.
func (p *Player) closingContext(life context.Context) (context.Context, func()) {
	for _, s := range []*side{&p.host, &p.client} {
		if s.slowed {
			s.slow(false)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(life), p.options.Limits.CloseTimeout)
	stop := context.AfterFunc(life, func() {
		if quota.Exceeded(life) == nil {
			return
		}
		select {
		case <-time.After(evictionTimeout):
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		stop()
		cancel()
	}
}
