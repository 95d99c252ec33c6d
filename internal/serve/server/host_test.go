package server_test

import (
	"errors"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/server"
)

func (l *lobby) expectHost(when string, state server.HostState, failedJoins uint64) {
	l.Helper()
	if h := l.relay.Host(); h.State != state || h.FailedJoins != failedJoins {
		l.Errorf("%s: the host is %+v, want %s with %d failed joins", when, h, state, failedJoins)
	}
}

func TestTheHostIsJudgedByJoins(t *testing.T) {
	inLobby(t, "", func(l *lobby) {
		l.host.open(0)
		l.wait(time.Hour)
		l.expectHost("before anyone has tried", server.HostUnknown, 0)
		hasty := l.knock(0)
		l.wait(time.Second)
		hasty.end(nil)
		l.wait(time.Second)
		l.expectHost("after a player who hardly waited", server.HostUnknown, 0)

		patient := l.knock(0)
		l.wait(3 * time.Second)
		l.expectHost("while a player waits", server.HostDown, 0)
		patient.end(nil)
		l.wait(time.Hour)
		l.expectHost("after that player gave up", server.HostDown, 1)
		l.expectRefused(patient, server.NoHost)

		l.host.open(1)
		player, _ := l.join()
		l.expectHost("once it has started", server.HostUp, 1)
		l.knock(0)
		l.wait(time.Minute)
		l.expectHost("when it is full", server.HostUp, 2)
		player.end(nil)
		left := time.Now()
		l.wait(time.Hour)
		l.expectHost("when nobody needs it", server.HostUp, 2)
		expectEqual(l, "its last answer", l.relay.Host().LastAnswer.Sub(left), 0)
	})
}

func TestACrashShowsLongBeforeTheTimeoutAndARestartClearsIt(t *testing.T) {
	inLobby(t, "", func(l *lobby) {
		_, old := l.join()
		old.fallSilent()
		crashed := time.Now()
		l.wait(3 * time.Second)
		l.expectHost("after the crash", server.HostDown, 0)
		expectEqual(l, "its last answer", l.relay.Host().LastAnswer.Sub(crashed), 0)

		newcomer := l.knock(0)
		l.wait(time.Second)
		l.expectHost("after the restart", server.HostUp, 0)
		newcomer.end(nil)
		l.wait(26 * time.Second)
		old.end(adapters.ErrTimedOut)
		l.wait(time.Second)
		l.expectHost("after the old connection's timeout", server.HostUp, 0)
	})
}

func TestEachPlayerGoesUnderTheRightReason(t *testing.T) {
	broken := errors.New("a packet is too large")
	for _, c := range []struct {
		want  pipeline.Reason
		host  server.HostState
		story func(l *lobby, player, host *heldConn)
	}{
		{pipeline.Left, server.HostUp, func(_ *lobby, player, _ *heldConn) { player.end(nil) }},
		{pipeline.TimedOut, server.HostUp, func(_ *lobby, player, _ *heldConn) { player.end(adapters.ErrTimedOut) }},
		{pipeline.LinkFailed, server.HostUp, func(_ *lobby, player, _ *heldConn) { player.end(broken) }},
		{pipeline.HostClosed, server.HostUp, func(_ *lobby, _, host *heldConn) { host.end(nil) }},
		{pipeline.HostLinkFailed, server.HostUp, func(_ *lobby, _, host *heldConn) { host.end(broken) }},
		{pipeline.HostSilent, server.HostDown, func(_ *lobby, _, host *heldConn) { host.end(adapters.ErrTimedOut) }},
		{pipeline.HostSilent, server.HostDown, func(l *lobby, player, host *heldConn) {
			host.fallSilent()
			l.wait(5 * time.Second)
			player.end(nil) // it quits a game that has frozen
		}},
		{pipeline.Kicked, server.HostUp, func(l *lobby, _, _ *heldConn) { l.relay.Player(1).Kick() }},
		{pipeline.ShutDown, server.HostUp, func(l *lobby, _, _ *heldConn) { l.relay.Close() }},
	} {
		inLobby(t, "", func(l *lobby) {
			player, host := l.join()
			c.story(l, player, host)
			l.wait(time.Second)
			gone, left := l.relay.Leavers(), l.relay.Stats().Left
			if len(gone) != 1 || gone[0].Reason != c.want || left[c.want] != 1 || len(left) != len(pipeline.Reasons) {
				l.Errorf("want %s; got %+v, counted as %v", c.want, gone, left)
			}
			l.expectHost(string(c.want), c.host, 0)
		})
	}
}
