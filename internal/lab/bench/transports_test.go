package bench

import (
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
)

func onSteam(game string, sendRate int) Contender {
	return Relay.With("steam", func(cfg *conf.Config, l *conf.Listener) {
		cfg.Game.Name, l.Transport, l.Steam.SendRate = game, conf.Steam, sendRate
	})
}

func TestShapingKeepsASteamStyleQueueShort(t *testing.T) {
	const sendRate = 128 << 10 // the room's snapshots take about 200 kB/s
	plain := runVirtual(t, Case{Contender: onSteam(conf.NoGame, sendRate)})
	shaped := runVirtual(t, Case{Contender: onSteam("tessera", sendRate)})
	checkFaultless(t, shaped)
	if plain.QueueMaxMS < 1000 || shaped.QueueP99MS > 50 || shaped.Batches == 0 {
		t.Errorf("plain %+v\nshaped %+v", plain, shaped)
	}
}

func TestRelayConnectCostsLittle(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays four whole games")
	}
	for _, contender := range []Contender{Relay, onSteam("tessera", 256<<10)} {
		stock := runVirtual(t, Case{Link: Home, Contender: contender})
		contender.Connect = true
		behind := runVirtual(t, Case{Link: Home, Contender: contender})
		checkFaultless(t, behind)
		if behind.Wire > 1.1*stock.Wire || behind.OwnAgeP50MS > stock.OwnAgeP50MS+5 {
			t.Errorf("%s: stock %+v\nbehind relay connect %+v", contender, stock, behind)
		}
	}
}

func TestAnOutageIsTimedAndLeftOutOfTheOwnAge(t *testing.T) {
	trace := sim.Scene{Props: 2, Players: 1, Duration: 7 * time.Second}.Trace()
	r := runVirtual(t, Case{Trace: trace, Contender: Direct, Outage: time.Second})
	if r.Outage == nil || !r.Outage.Recovered || r.Outage.FreshMS > 1000 || r.OwnSent > 100 || r.OwnSent < 80 {
		t.Errorf("%+v\n%+v", r, r.Outage)
	}
}

func TestStateIsFreshSoonAfterAnOutage(t *testing.T) {
	r := runVirtual(t, Case{Link: Lossy, Contender: Relay, Outage: 1500 * time.Millisecond})
	checkFaultless(t, r)
	if !r.Outage.Recovered || r.Outage.FreshMS > 500 {
		t.Errorf("%+v", r.Outage)
	}
}
