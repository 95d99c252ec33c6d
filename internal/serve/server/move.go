package server

import (
	"errors"
	"net/netip"
	"time"

	"snaprelay/adapters"
)

// mover is a connection that outlives a change of the player's address.
type mover interface {
	Remote() netip.AddrPort
	OnMove(allow func() error)
}

// follow keeps a player counted at the address where it is. The host goes on seeing the same source.
func (v *visit) follow(conn adapters.Conn, id uint64) {
	if m, ok := adapters.As[mover](conn); ok {
		m.OnMove(func() error { return v.move(id, m) })
	}
}

func (v *visit) move(id uint64, m mover) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	player, to := v.players[id], m.Remote()
	if player == nil || to == v.remote {
		return nil
	}
	from, moved := v.remote, *player // others read a Player without the lock
	v.remote, moved.Remote, v.players[id] = to, to, &moved
	v.arrivals.Info().Uint64("player", id).Stringer("from", from).Stringer("remote", to).Msg("player changed address")
	if v.gate.move(time.Now(), from.Addr(), to.Addr(), v.cfg.Limits) {
		v.refused.note(Crowded, to)
		return errors.New("the player moved, and " + Crowded.told())
	}
	return nil
}
