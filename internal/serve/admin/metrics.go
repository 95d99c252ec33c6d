package admin

import (
	"math"
	"net/http"
	"net/netip"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"snaprelay/internal/serve/forward"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/server"
	"snaprelay/world"
)

func metricsHandler(o Options) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{o.Relay, o.Version, o.DroppedLines}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// collector reads the relay's figures when it is scraped, so the players' loops do no work for it.
// The values of every label come from the code or the config, and none from a player.
type collector struct {
	relay        *server.Server
	version      string
	droppedLines func() uint64
}

// Describe promises no fixed set of series, since a reload can change the listeners and the stages.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	out, stats, open := scrape(metrics), c.relay.Stats(), listenersOf(c.relay)
	out.gauge("build_info", "The relay's version. Always 1.", 1, prometheus.Labels{"version": c.version, "goversion": runtime.Version()})
	out.gauge("ready", "1 while the relay admits players.", oneIf(c.relay.Ready()), nil)
	c.collectPlayers(out, open)
	out.counter("joins_total", "Players admitted.", stats.Joined, nil)
	for reason, n := range stats.Refused {
		out.counter("refusals_total", "Connections that did not become players.", n, prometheus.Labels{"reason": string(reason)})
	}
	for reason, n := range stats.Left {
		out.counter("leaves_total", "Players who have gone.", n, prometheus.Labels{"reason": string(reason)})
	}
	collectHost(out, c.relay.Host())
	collectTraffic(out, stats.Traffic)
	out.counter("junk_total", "Datagrams and requests that were malformed or belonged to no connection.", stats.Junk, nil)
	out.gauge("enet_allocations", "Always 0: the relay holds no C memory.", 0, nil)
	if c.droppedLines != nil {
		out.counter("log_lines_dropped_total", "Log lines that standard error did not take in time.", c.droppedLines(), nil)
	}
	queues := c.relay.Queues()
	out.gauge("queued_bytes", "Memory of all the messages that wait, in both directions.", float64(queues.Bytes), nil)
	out.gauge("queue_limit_bytes", "The bound on that: limits.total_queue_bytes.", float64(queues.Limit), nil)
	out.gauge("slowed_players", "Players whose backlog's sender is being slowed to stay within it.", float64(queues.Slowed), nil)
	out.counter("queue_evictions_total", "Connections that were ended because they held most past it.", queues.Evictions, nil)
	collectForwarded(out, stats.Forwarded)
	collectTotals(out, stats.Lifetime, open.tellBytes())
	collectPresent(out, stats.Players)
}

func (c collector) collectPlayers(out scrape, open listeners) {
	players := map[netip.AddrPort]int{}
	for address := range open {
		players[address] = 0
	}
	for _, p := range c.relay.Players() {
		players[p.Listener]++
	}
	for address, n := range players {
		out.gauge("players", "Players connected.", float64(n), prometheus.Labels{"listener": address.String()})
	}
}

// collectHost gives NaN for what nobody has found out yet, since 0 would raise an alarm and 1 would be a guess.
func collectHost(out scrape, h server.Host) {
	up, answered := math.NaN(), math.NaN()
	if h.State != server.HostUnknown {
		up = oneIf(h.State == server.HostUp)
	}
	if !h.LastAnswer.IsZero() {
		answered = float64(h.LastAnswer.UnixMilli()) / 1000
	}
	out.gauge("host_up", "1 if the host is answering, or did when last needed; 0 if not; NaN until a player has tried.", up, nil)
	out.gauge("host_last_answer_timestamp_seconds", "When the host was last heard; NaN if never.", answered, nil)
	out.counter("host_failed_joins_total", "Joins that the host refused or did not answer.", h.FailedJoins, nil)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func collectTraffic(out scrape, t pipeline.Traffic) {
	for toward, way := range map[string]pipeline.Comparison{"player": t.Down, "host": t.Up} {
		labels := prometheus.Labels{"toward": toward}
		out.counter("host_link_bytes_total", "Bytes between the relay and the host: what direct connections would carry.", way.Direct, labels)
		out.counter("player_link_bytes_total", "Bytes between the relay and the players, counted in the same way.", way.Relayed, labels)
	}
}

func collectForwarded(out scrape, s forward.Stats) {
	const carried = "Plain datagrams of queries and side ports that were sent on."
	out.counter("forwarded_datagrams_total", carried, s.Queries, prometheus.Labels{"toward": "host"})
	out.counter("forwarded_datagrams_total", carried, s.Answers, prometheus.Labels{"toward": "player"})
	for reason, n := range s.Dropped {
		out.counter("forward_drops_total", "Plain datagrams of queries and side ports that were dropped.", n, prometheus.Labels{"reason": string(reason)})
	}
	out.gauge("forward_sessions", "Senders of plain datagrams whose answers are awaited.", float64(s.Sessions), nil)
}

func collectTotals(out scrape, t pipeline.Totals, bytesTold bool) {
	for stage, n := range stagesOf(t.Bytes, bytesTold) {
		out.counter("downstream_bytes_total", "Bytes at each stage from the host to the players.", n, prometheus.Labels{"stage": stage})
	}
	out.counter("upstream_bytes_total", "Bytes of the messages that players sent.", t.Bytes.FromPlayer, nil)
	for reason, n := range dropsOf(t.Counters) {
		out.counter("drops_total", "States and unreliable messages that were not sent.", n, prometheus.Labels{"reason": reason})
	}
	out.counter("oversize_messages_total", "Groups of records sent in a message larger than a packet.", t.Counters[world.Oversize], nil)
	out.counter("undecodable_messages_total", "Messages that could not be read.", t.Counters[world.Undecodable], nil)
	out.counter("rounds_total", "Rounds of state, over all players.", t.Rounds, nil)
	out.counter("saturated_rounds_total", "Rounds that ended with updates unsent.", t.SaturatedRounds, nil)
	out.timing("state_age", "How long an update waited in the relay.", t.StateAge)
	out.timing("queue_time", "How long a round's state would wait in the transport.", t.QueueTime)
	out.timing("decode", "Time to decode a message from the host.", t.Decode)
	out.timing("encode", "Time to plan a round or to fill a packet.", t.Encode)
}

func collectPresent(out scrape, players []pipeline.Stats) {
	var objects, waiting, saturated, toPlayer, toHost float64
	for _, p := range players {
		objects += float64(p.Objects)
		waiting += float64(p.Waiting)
		saturated += float64(min(p.Saturation.Passes.Current, 1))
		toPlayer, toHost = max(toPlayer, p.Downstream.Throttle), max(toHost, p.Upstream.Throttle)
	}
	out.gauge("objects", "Objects in all players' tables.", objects, nil)
	out.gauge("waiting_bytes", "Bytes of messages for players that wait in the relay.", waiting, nil)
	out.gauge("saturated_players", "Players whose last round ended with updates unsent.", saturated, nil)
	const throttle = "The share of unreliable messages that ENet's throttle is discarding, on the worst link."
	out.gauge("enet_throttle_ratio", throttle, toPlayer, prometheus.Labels{"toward": "player"})
	out.gauge("enet_throttle_ratio", throttle, toHost, prometheus.Labels{"toward": "host"})
}

// scrape takes the samples of one collection.
type scrape chan<- prometheus.Metric

func describe(name, help string, labels prometheus.Labels) *prometheus.Desc {
	return prometheus.NewDesc("snaprelay_"+name, help, nil, labels)
}

func (s scrape) counter(name, help string, n uint64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(describe(name, help, labels), prometheus.CounterValue, float64(n))
}

func (s scrape) gauge(name, help string, value float64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(describe(name, help, labels), prometheus.GaugeValue, value)
}

func (s scrape) timing(name, help string, t pipeline.Timing) {
	s <- prometheus.MustNewConstSummary(describe(name+"_seconds", help, nil), t.Count, t.Total.Seconds(), nil)
	s.gauge(name+"_worst_seconds", help+" The longest since the relay started.", t.Worst.Seconds(), nil)
}
