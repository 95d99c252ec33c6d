package pipeline_test

import (
	"context"
	"encoding/binary"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/quota"
	"snaprelay/world"
)

const crowdStep = 10 * time.Millisecond

// crowd is players who share a quota, each between two ENet connections on virtual time.
type crowd struct {
	*testing.T
	quota   quota.Quota
	members []*member
	now     time.Duration
	most    int
}

type member struct {
	loop         pipeline.Stepper
	front, back  *enet.Rehearsal
	client, host adapters.Conn
	stay         context.Context
	down, up     transfer
	hostStalled  bool
	stateAge     time.Duration // the worst
	stateAt      time.Duration
}

// transfer is numbered reliable messages on channel 0.
type transfer struct{ size, count, sent, got int }

func (f *transfer) offer(conn adapters.Conn) {
	for ; f.sent < f.count && conn.Stats().Backlog < 256<<10; f.sent++ {
		data := make([]byte, f.size)
		binary.LittleEndian.PutUint32(data, uint32(f.sent))
		if conn.Send(world.Message{Data: data}) != nil {
			break
		}
	}
	conn.Flush()
}

func (f *transfer) take(t *testing.T, m world.Message) {
	if len(m.Data) != f.size || int(binary.LittleEndian.Uint32(m.Data)) != f.got {
		t.Fatalf("message %d is lost or damaged", f.got)
	}
	f.got++
}

func newCrowd(t *testing.T, limit int) *crowd {
	c := &crowd{T: t}
	c.quota.SetLimit(limit)
	return c
}

func (c *crowd) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *crowd) join(rate int, down transfer) *member {
	m, part := &member{down: down}, enet.Part{Options: enet.Options{HoldThrottle: true, MaxMessageBytes: conf.MaxMessageBytes}}
	var err error
	m.front, err = enet.Rehearse(adapters.Hello{Channels: 2}, 0, part, part)
	c.must(err)
	m.back, err = enet.Rehearse(adapters.Hello{Channels: 2}, 0, part, part)
	c.must(err)
	options := pipeline.Options{Limits: conf.DefaultLimits()}
	options.Shaping.Rate, options.Limits.UpstreamRate = rate, 0
	m.stay, options.Account = c.quota.Open(c.Context())
	var toClient, toHost adapters.Conn
	m.client, toClient = m.front.Ends()
	toHost, m.host = m.back.Ends()
	m.loop, err = pipeline.NewStepper(time.Unix(0, 0), toClient, toHost, options)
	c.must(err)
	c.members = append(c.members, m)
	return m
}

// run has the host send state on channel 1, and on the download's channel, beside the transfers.
func (c *crowd) run(limit time.Duration, done func(*member) bool) {
	c.Helper()
	for end, finished := c.now+limit, false; !finished; c.now += crowdStep {
		if finished = true; c.now > end {
			c.Fatalf("not done after %v, with %+v", limit, c.quota.Stats())
		}
		for _, m := range c.members {
			c.step(m)
			finished = finished && done(m)
		}
		c.most = max(c.most, c.quota.Stats().Bytes)
	}
}

func (c *crowd) step(m *member) {
	if c.now%(5*crowdStep) == 0 && !m.hostStalled {
		c.must(m.host.Send(world.Message{Data: binary.LittleEndian.AppendUint64(nil, uint64(c.now)), Channel: 1, Delivery: world.Sequenced}))
		c.must(m.host.Send(world.Message{Data: make([]byte, 100), Delivery: world.Sequenced}))
	}
	m.up.offer(m.client)
	if m.front.Advance(c.now); !m.hostStalled {
		m.down.offer(m.host)
		m.back.Advance(c.now)
	}
	_, err := m.loop.Turn(time.Unix(0, 0).Add(c.now))
	c.must(err)
	c.must(quota.Exceeded(m.stay))
	messages, err := m.client.Receive(nil)
	c.must(err)
	for _, message := range messages {
		if message.Delivery == world.Reliable {
			m.down.take(c.T, message)
		} else if message.Channel == 1 {
			m.stateAt = time.Duration(binary.LittleEndian.Uint64(message.Data))
		}
	}
	m.stateAge = max(m.stateAge, c.now-m.stateAt)
	messages, err = m.host.Receive(nil)
	c.must(err)
	for _, message := range messages {
		m.up.take(c.T, message)
	}
}

func (m *member) finished() bool { return m.down.got == m.down.count && m.up.got == m.up.count }

func (c *crowd) expectEmptied(limit int) {
	c.Helper()
	end := c.now + time.Second
	c.run(2*time.Second, func(*member) bool { return c.now >= end })
	c.Logf("%d bytes waited at most, and it took %v", c.most, c.now)
	if s := c.quota.Stats(); c.most > limit || c.most < limit/4 || s.Bytes > limit/64 || s.Slowed != 0 {
		c.Errorf("%d bytes waited at most, and now it is %+v", c.most, s)
	}
}

func TestSlowPlayersGetDownloadsOfTwiceTheTotalAndAFastOneIsNotHeldUp(t *testing.T) {
	const limit, slow, rate = 4 << 20, 6, 50_000
	if testing.Short() {
		t.Skip("it moves megabytes")
	}
	for _, piece := range []int{33_000, 500} {
		c := newCrowd(t, limit)
		for range slow {
			c.join(rate, transfer{size: piece, count: 2 * limit / slow / piece})
		}
		fast := c.join(0, transfer{size: 33_000})
		c.run(10*time.Second, func(*member) bool { return c.quota.Stats().Slowed == slow })

		alone := newCrowd(t, limit)
		alone.join(0, transfer{size: 33_000, count: 100})
		alone.run(time.Minute, (*member).finished)
		fast.down.count = 100
		c.run(alone.now*11/10, func(m *member) bool { return m != fast || m.finished() })

		c.run(2*limit/slow/rate*time.Second*3/2, (*member).finished)
		for i, m := range c.members {
			if m.stateAge > 500*time.Millisecond {
				t.Errorf("the state of player %d was %v old", i, m.stateAge)
			}
		}
		c.expectEmptied(limit)
	}
}

func TestLargeMessagesThatDoNotFitTogetherTakeTurns(t *testing.T) {
	const limit = 8 << 20
	c := newCrowd(t, limit)
	for range 8 {
		c.join(0, transfer{size: 2 << 20, count: 1})
	}
	c.run(30*time.Second, (*member).finished)
	c.expectEmptied(limit)
}

func TestUploadsToAStalledHostAreSlowed(t *testing.T) {
	const limit = 4 << 20
	c := newCrowd(t, limit)
	for range 6 {
		m := c.join(0, transfer{})
		m.up, m.hostStalled = transfer{size: 10_000, count: 150}, true
	}
	c.run(time.Minute, func(*member) bool { return c.now > 20*time.Second })
	if slowed := c.quota.Stats().Slowed; slowed != 6 {
		t.Errorf("%d players are slowed", slowed)
	}
	for _, m := range c.members {
		m.hostStalled = false
	}
	c.run(20*time.Second, (*member).finished)
	c.expectEmptied(limit)
}

// A link in memory has no brake, so nothing keeps the host from passing the total.
func TestAPlayerWhoHoldsMostPastTheTotalIsGoneAtOnce(t *testing.T) {
	virtually(t, func(r *rig) {
		var shared quota.Quota
		shared.SetLimit(1 << 20)
		r.life, r.options.Account = shared.Open(r.life)
		r.options.Shaping.Rate = 8000
		r.join()
		for number := range 9 {
			r.send(r.host, event(number, 100_000))
			r.discardAfter(10*time.Millisecond, r.client)
		}
		began := time.Now()
		r.send(r.host, event(9, 300_000))
		r.endsWith("limits.total_queue_bytes")
		if _, ended := r.after(0, r.host); ended == nil || time.Since(began) > time.Second {
			r.Errorf("after %v, the host's connection has ended with %v", time.Since(began), ended)
		}
	})
}
