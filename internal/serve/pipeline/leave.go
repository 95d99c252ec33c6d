package pipeline

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"snaprelay/adapters"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/quota"
	"snaprelay/shaping"
)

// report tells the log, and the player, why the loop has ended.
func (p *Player) report(ctx context.Context, err error) {
	log := p.options.Log
	switch {
	case errors.Is(err, errKicked):
		log.Info().Msg("player kicked")
		p.explain(err.Error())
	case ctx.Err() != nil && !errors.Is(err, quota.ErrExceeded):
		p.explain("the relay is shutting down")
	case err != nil:
		log.Warn().Err(err).Msg("disconnecting player")
		p.explain(publicReason(err))
	case p.client.ended != nil:
		log.Info().Str("reason", p.client.ended.Error()).Msg("player left")
	case p.host.ended.Cause != nil:
		log.Warn().Err(p.host.ended.Cause).Msgf("lost the connection to the %s", p.host.name)
		p.explain("the game host stopped answering")
	default:
		log.Info().Str("reason", p.host.ended.Error()).Msgf("%s ended the connection", p.host.name)
	}
}

// explain tells a player why the connection is about to end, if the player's end can be told.
func (p *Player) explain(reason string) {
	if conn, ok := p.client.conn.(*tunnel.Conn); ok {
		conn.Explain(reason)
	}
}

// publicReason leaves out the addresses and settings that the log may name.
func publicReason(err error) string {
	switch {
	case errors.Is(err, ErrUnreachable):
		return "the game host is not answering"
	case errors.Is(err, shaping.ErrOverflow), errors.Is(err, quota.ErrExceeded):
		return "the connection is too slow for the game's messages"
	}
	return "the connection passed one of the relay's limits, or failed; the relay's log has the cause"
}

// close ends both connections, each with the other's disconnect data. In an
// orderly close, the messages that still wait go first.
func (p *Player) close(ctx context.Context, orderly bool) {
	ctx, cancel := p.closingContext(ctx)
	defer cancel()
	log := p.options.Log
	if p.state != nil {
		Contain(log, func() { p.state.close(p.client.shaper) })
	}
	var closing sync.WaitGroup
	for _, pair := range [][2]*side{{&p.host, &p.client}, {&p.client, &p.host}} {
		s, other := pair[0], pair[1]
		if s.conn == nil {
			continue
		}
		Contain(log, func() {
			if orderly && s.ended == nil && !s.drain(ctx) {
				log.Warn().Int("bytes", s.shaper.Waiting()).Msgf("the last messages could not be sent to the %s", s.name)
			}
		})
		goodbye := cmp.Or(other.ended, &adapters.Ended{})
		closing.Go(func() { Contain(log, func() { s.conn.Close(adapters.WithFarewell(ctx, goodbye.Text), goodbye.Data) }) })
	}
	closing.Wait()
}
