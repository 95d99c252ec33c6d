package quota

import (
	"context"
	"strings"
	"sync"
	"testing"
)

const mib = 1 << 20

type holder struct {
	*Account
	ctx context.Context
}

func open(t *testing.T, limit int, holdings ...int) (*Quota, []holder) {
	q, holders := new(Quota), make([]holder, len(holdings))
	q.SetLimit(limit)
	for i, bytes := range holdings {
		holders[i].ctx, holders[i].Account = q.Open(t.Context())
		holders[i].Hold(bytes)
	}
	return q, holders
}

func expectEnded(t *testing.T, holders []holder, want string) {
	t.Helper()
	got := ""
	for _, h := range holders {
		got += map[bool]string{true: "x", false: "."}[Exceeded(h.ctx) != nil]
	}
	if got != want {
		t.Errorf("ended %s, want %s", got, want)
	}
}

func TestPastTheLimitWhoeverHoldsMostGoesAndNobodyElse(t *testing.T) {
	q, h := open(t, 10*mib, 2*mib, 5*mib, 3*mib)
	expectEnded(t, h, "...")
	h[0].Hold(3 * mib)
	expectEnded(t, h, ".x.")
	if reason := Exceeded(h[1].ctx).Error(); !strings.Contains(reason, "limits.total_queue_bytes") {
		t.Errorf("the reason is %q", reason)
	}
	h[0].Hold(6 * mib) // what is about to be freed costs nobody else
	expectEnded(t, h, ".x.")
	h[1].Close()
	h[2].Hold(5 * mib)
	expectEnded(t, h, "xx.")
	if got, want := q.Stats(), (Stats{Bytes: 11 * mib, Limit: 10 * mib, Evictions: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALowerLimitAppliesAtOnceAndZeroIsNone(t *testing.T) {
	q, h := open(t, 0, 4*mib, mib, 3*mib, 2*mib)
	if !h[0].Allows(1<<30) || !h[0].Reserve(1<<30) {
		t.Error("a sender is slowed without a limit")
	}
	expectEnded(t, h, "....")
	q.SetLimit(3 * mib)
	expectEnded(t, h, "x.x.")
}

func TestBacklogsSettleBelowHalfAndASmallOneIsAlwaysAllowed(t *testing.T) {
	for _, players := range []int{1, 32, 320} {
		q, h := open(t, 256*mib, make([]int, players)...)
		backlog := 0
		for ; h[0].Allows(backlog); backlog += grain {
			for _, each := range h {
				each.Hold(backlog + grain)
			}
		}
		if total := q.Stats().Bytes; total < 64*mib || total > 130*mib || !h[0].Allows(keepingUp) {
			t.Errorf("%d players stop at %d bytes each", players, backlog)
		}
	}
}

func TestLargeMessagesTakeTurnsAndLeaveRoomForSmallOnes(t *testing.T) {
	_, h := open(t, 77*mib, 0, 0, 0, 0)
	if !h[0].Reserve(24*mib) || !h[1].Reserve(24*mib) || h[2].Reserve(24*mib) || !h[3].Reserve(mib) {
		t.Error("want room for two large messages and a small one")
	}
	if h[0].Close(); h[2].Reserve(24*mib) || !h[3].Reserve(0) || !h[2].Reserve(24*mib) {
		t.Error("want room for the third once there is enough")
	}
	if _, h = open(t, 32*mib, 0, 0); !h[0].Reserve(30*mib) || h[1].Reserve(30*mib) {
		t.Error("want a message near the limit to go alone")
	}
}

func TestClosedAccountsLeaveNothingBehind(t *testing.T) {
	q, h := open(t, 8*mib, make([]int, 8)...)
	var players sync.WaitGroup
	for i, each := range h {
		players.Go(func() {
			defer each.Close()
			for n := range 2000 {
				each.Hold((n*(i+1)*7919)%(3*mib) + 1)
				each.NoteSlowed(!each.Reserve(n % 3 * mib))
			}
		})
	}
	players.Wait()
	if s := q.Stats(); s.Bytes != 0 || s.Slowed != 0 || q.reserved.Load() != 0 || q.leaving.Load() != 0 || len(q.accounts) != 0 {
		t.Errorf("%+v, with %d reserved and %d leaving", s, q.reserved.Load(), q.leaving.Load())
	}
}
