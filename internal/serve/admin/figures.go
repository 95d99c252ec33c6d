package admin

import (
	"net/netip"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/server"
	"snaprelay/world"
)

// listeners holds the settings of each listener that admits players, by its bound address.
type listeners map[netip.AddrPort]conf.Listener

func listenersOf(relay *server.Server) listeners {
	open, addrs := listeners{}, relay.Addrs()
	for i, l := range relay.Config().Listen {
		if i < len(addrs) { // a reload may come between the two calls
			open[addrs[i]] = l
		}
	}
	return open
}

// tellsBytes is false behind ENet's datagram compressor, which runs after the relay has counted.
func tellsBytes(l conf.Listener) bool { return l.Carrier() != conf.ENet || l.Compression == "none" }

func (open listeners) tellBytes() bool {
	for _, l := range open {
		if !tellsBytes(l) {
			return false
		}
	}
	return true
}

// stagesOf names the bytes on the way to the player. What cannot be told is left out, and a bound stands in.
func stagesOf(b pipeline.Bytes, told bool) map[string]uint64 {
	stages := map[string]uint64{"from_host": b.FromHost, "after_policy": b.AfterPolicy}
	if told {
		stages["after_compression"], stages["wire"] = b.AfterCompression, b.Wire
	} else {
		stages["wire_at_most"] = b.Wire
	}
	return stages
}

// dropsOf leaves out the counters of messages that were sent all the same.
func dropsOf(counters world.Counters) map[string]uint64 {
	drops := map[string]uint64{}
	for i, n := range counters {
		if c := world.Counter(i); c != world.Oversize && c != world.Undecodable {
			drops[c.String()] = n
		}
	}
	return drops
}

type timingView struct {
	Count uint64  `json:"count"`
	Total float64 `json:"total_seconds"`
	Worst float64 `json:"worst_seconds"`
}

func describeTiming(t pipeline.Timing) timingView {
	return timingView{t.Count, t.Total.Seconds(), t.Worst.Seconds()}
}

type totalsView struct {
	Bytes           map[string]uint64 `json:"bytes"`
	BytesFromPlayer uint64            `json:"bytes_from_player"`
	Drops           map[string]uint64 `json:"drops"`
	Oversize        uint64            `json:"oversize"`
	Undecodable     uint64            `json:"undecodable"`
	Rounds          uint64            `json:"rounds"`
	SaturatedRounds uint64            `json:"saturated_rounds"`
	StateAge        timingView        `json:"state_age"`
	QueueTime       timingView        `json:"queue_time"`
	Decode          timingView        `json:"decode"`
	Encode          timingView        `json:"encode"`
}

func describeTotals(t pipeline.Totals, bytesTold bool) totalsView {
	return totalsView{
		Bytes: stagesOf(t.Bytes, bytesTold), BytesFromPlayer: t.Bytes.FromPlayer,
		Drops: dropsOf(t.Counters), Oversize: t.Counters[world.Oversize], Undecodable: t.Counters[world.Undecodable],
		Rounds: t.Rounds, SaturatedRounds: t.SaturatedRounds,
		StateAge: describeTiming(t.StateAge), QueueTime: describeTiming(t.QueueTime),
		Decode: describeTiming(t.Decode), Encode: describeTiming(t.Encode),
	}
}

type statusView struct {
	Version      string                     `json:"version"`
	Game         string                     `json:"game"`
	Upstream     string                     `json:"upstream"`
	Listen       []netip.AddrPort           `json:"listen"`
	Ready        bool                       `json:"ready"`
	Uptime       float64                    `json:"uptime_seconds"`
	Players      int                        `json:"players"`
	Joined       uint64                     `json:"joined"`
	Refused      map[server.Refusal]uint64  `json:"refused"`
	Junk         uint64                     `json:"junk"`
	Host         hostView                   `json:"host"`
	Refusals     []refusalView              `json:"refusals"`
	Left         map[pipeline.Reason]uint64 `json:"left"`
	RecentlyLeft []leaverView               `json:"recently_left"`
	Traffic      trafficView                `json:"traffic"`
	totalsView
}

func (a api) describeStatus() statusView {
	cfg, stats := a.Relay.Config(), a.Relay.Stats()
	return statusView{
		Version: a.Version, Game: cfg.Game.Name, Upstream: cfg.Upstream.Address, Listen: a.Relay.Addrs(),
		Ready: a.Relay.Ready(), Uptime: time.Since(a.started).Seconds(),
		Players: len(stats.Players), Joined: stats.Joined, Refused: stats.Refused, Junk: stats.Junk,
		Host: describeHost(a.Relay.Host()), Refusals: describeRefusals(a.Relay.Refusals()),
		Left: stats.Left, RecentlyLeft: describeLeavers(a.Relay.Leavers()), Traffic: describeTraffic(stats.Traffic),
		totalsView: describeTotals(stats.Lifetime, listenersOf(a.Relay).tellBytes()),
	}
}

// trafficView sets what the players' links carry beside what direct connections would.
type trafficView struct {
	Counted string         `json:"counted"`
	Down    comparisonView `json:"to_player"`
	Up      comparisonView `json:"to_host"`
}

type comparisonView struct {
	Direct  uint64 `json:"direct"`
	Relayed uint64 `json:"relayed"`
}

func describeTraffic(t pipeline.Traffic) trafficView {
	view := trafficView{"wire", comparisonView(t.Down), comparisonView(t.Up)}
	if t.PayloadOnly {
		view.Counted = "payload"
	}
	return view
}

type linkView struct {
	RoundTrip float64 `json:"round_trip_seconds"`
	Backlog   int     `json:"backlog_bytes"`
	Throttle  float64 `json:"throttle"`
}

func describeLink(s adapters.Stats) linkView {
	return linkView{s.RoundTrip.Seconds(), s.Backlog, s.Throttle}
}

type playerView struct {
	ID          uint64               `json:"id"`
	Remote      netip.AddrPort       `json:"remote"`
	Source      netip.Addr           `json:"source,omitzero"`
	Listener    netip.AddrPort       `json:"listener"`
	Transport   string               `json:"transport"`
	Output      string               `json:"output"`
	Connected   float64              `json:"connected_seconds"`
	Rate        int                  `json:"rate,omitzero"`
	OwnRate     int                  `json:"own_rate,omitzero"`
	Limit       int                  `json:"limit,omitzero"`
	LimitFrom   pipeline.LimitSource `json:"limit_from,omitzero"`
	Ceiling     int                  `json:"ceiling,omitzero"`
	CeilingFrom pipeline.LimitSource `json:"ceiling_from,omitzero"`
	Busy        float64              `json:"busy_seconds"`
	HostSilent  bool                 `json:"host_silent"`
	Traffic     trafficView          `json:"traffic"`
	Objects     int                  `json:"objects"`
	Waiting     int                  `json:"waiting_bytes"`
	ToPlayer    linkView             `json:"to_player"`
	ToHost      linkView             `json:"to_host"`
	totalsView
}

func describePlayer(p *server.Player, open listeners) playerView {
	stats := p.Stats()
	listener, known := open[p.Listener]
	limit, limitFrom := stats.Limited()
	ceiling, ceilingFrom := stats.Ceiling()
	return playerView{
		ID: p.ID, Remote: p.Remote, Source: p.Source, Listener: p.Listener, Transport: p.Transport, Output: p.Output,
		Connected: time.Since(p.Joined).Seconds(), Rate: stats.Rate, OwnRate: stats.OwnRate, Objects: stats.Objects, Waiting: stats.Waiting,
		Limit: limit, LimitFrom: limitFrom, Ceiling: ceiling, CeilingFrom: ceilingFrom,
		Busy: p.Busy().Seconds(), HostSilent: p.HostContact().Overdue, Traffic: describeTraffic(p.Traffic()),
		ToPlayer: describeLink(stats.Downstream), ToHost: describeLink(stats.Upstream),
		totalsView: describeTotals(stats.Totals, known && tellsBytes(listener)),
	}
}
