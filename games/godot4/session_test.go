package godot4

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/policy"
	"snaprelay/world"
)

func syncOf(at uint16, id uint32, body ...byte) []byte {
	return withRecord(le.AppendUint16([]byte{commandSync}, at), id, body...)
}

func withRecord(message []byte, id uint32, body ...byte) []byte {
	return append(le.AppendUint32(le.AppendUint32(message, id), uint32(len(body))), body...)
}

func spawnOf(scene byte, node uint32, name string, synchronizers ...uint32) []byte {
	m := []byte{commandSpawn, scene}
	for _, field := range append([]uint32{1, node, uint32(len(synchronizers)), uint32(len(name) + 1)}, synchronizers...) {
		m = le.AppendUint32(m, field)
	}
	return append(m, name+"\x00"...)
}

func despawnOf(node uint32) []byte { return le.AppendUint32([]byte{commandDespawn}, node) }

func pathOf(id uint32, path string) []byte {
	return append(le.AppendUint32([]byte("\x01"+strings.Repeat("0", 32)+"\x00"), id), path+"\x00"...)
}

func sysOf(subcommand byte, peer uint32, inner ...byte) []byte {
	return append(le.AppendUint32([]byte{commandSys, subcommand}, peer), inner...)
}

// rig is a session with a policy and no limit on its rate, on virtual time.
type rig struct {
	*session
	t         testing.TB
	scheduler *policy.Scheduler
	now       time.Time
	reliable  uint64
	losing    bool // all that is not reliable
}

func newRig(t testing.TB, s Settings, radius float32) *rig {
	g, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	settings, d := policy.Defaults(), g.Describe()
	settings.Radius = radius
	r := &rig{t: t, now: time.Unix(1000, 0)}
	r.session = g.Join(world.NewTable(1<<13, settings.Treat()), world.Deviation{}).(*session)
	r.Greet(77)
	scale := policy.Scale{UnitsPerMetre: 1, TickRate: d.TickRate, LongestSilence: d.LongestSilence, RepeatsRest: d.RepeatsRest, RestInterval: d.RestInterval}
	r.scheduler = policy.NewScheduler(r.now, settings, scale, r.table, r.session)
	return r
}

func (r *rig) expect(want games.Verdict, messages [][]byte) {
	r.t.Helper()
	for _, data := range messages {
		if want == games.Forward {
			r.reliable++
		}
		r.table.Decoding(r.reliable)
		m := world.Message{Data: slices.Clone(data)}
		if verdict, err := r.Decode(r.now, &m); err != nil || verdict != want || !bytes.Equal(m.Data, data) {
			r.t.Fatalf("%x: verdict %v, error %v, left as %x", data, verdict, err, m.Data)
		}
	}
}

func (r *rig) forwards(messages ...[]byte) { r.t.Helper(); r.expect(games.Forward, messages) }
func (r *rig) takes(messages ...[]byte)    { r.t.Helper(); r.expect(games.PartOfRound, messages) }

func (r *rig) delivers(messages ...[]byte) {
	r.t.Helper()
	r.forwards(messages...)
	r.table.Delivered(r.reliable)
}

// step returns what is sent in the next 20 ms.
func (r *rig) step() (sent [][]byte) {
	r.Age(r.now)
	r.Open(world.Room{Bytes: 1 << 20})
	if r.LeadDue() {
		r.Lead(true)
	}
	for _, u := range r.scheduler.Plan(r.now) {
		r.Add(u)
		r.scheduler.Sent(r.now, u)
	}
	for _, m := range r.Seal(nil) {
		if !r.losing || m.Delivery == world.Reliable {
			sent = append(sent, slices.Clone(m.Data))
		}
	}
	r.now = r.now.Add(20 * time.Millisecond)
	return sent
}

func (r *rig) sends(want ...[]byte) {
	r.t.Helper()
	got := r.step()
	if slices.SortFunc(got, bytes.Compare); !slices.EqualFunc(got, want, bytes.Equal) {
		r.t.Fatalf("sent %x, want %x", got, want)
	}
}

// over counts the messages of some steps, with a message from the host before each unless each is nil.
func (r *rig) over(steps int, each func(at uint16) []byte) (sent int) {
	for i := range steps {
		if each != nil {
			r.takes(each(uint16(100 + i)))
		}
		sent += len(r.step())
	}
	return sent
}

func TestOnlySyncIsTaken(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	delta := unhex("16 02000000 0100000000000000 01000000 81")
	r.forwards(nil, unhex("80 01 02"), unhex("02 01 05000000"), unhex("03 06"), unhex("07 00"), unhex("07 00 06060606 06"),
		delta, sysOf(sysAddPeer, 5), sysOf(sysRelay, 5, delta...), sysOf(sysRelay, 5))
	r.sends()
}

func TestTheNewestRecordWinsAcrossTheWrap(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	r.delivers(spawnOf(0, 1, "a", 2))
	r.takes(syncOf(65534, 2, 'a'), syncOf(65534, 2, 'x'), syncOf(65533, 2, 'x'))
	r.sends(syncOf(1, 2, 'a'))
	r.takes(syncOf(0, 2, 'b'), syncOf(1, 2, 'c'), syncOf(65535, 2, 'x'))
	r.sends(syncOf(2, 2, 'c'))
}

func TestTheCounterRisesOncePerRoundAndSkipsZero(t *testing.T) {
	f := &format{time: 65534}
	var times []uint16
	for range 3 {
		for id := range uint32(2) {
			m := f.Message(nil, []*world.State{{Record: append(appendAddress(nil, serverID, id), 0)}})
			times = append(times, le.Uint16(m.Data[1:]))
		}
	}
	if want := []uint16{65534, 65534, 65535, 65535, 1, 1}; !slices.Equal(times, want) {
		t.Errorf("times %v, want %v", times, want)
	}
}

func TestStateLivesBetweenSpawnAndDespawn(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	r.takes(syncOf(10, 2, 'a'))
	r.sends()
	r.forwards(spawnOf(0, 1, "a", 2))
	r.sends()
	r.delivers()
	r.sends(syncOf(1, 2, 'a'))
	r.takes(syncOf(11, 2, 'b'))
	r.delivers(despawnOf(1))
	r.takes(syncOf(12, 2, 'c'))
	r.delivers(spawnOf(0, 1, "a", 2))
	r.sends()
	r.takes(syncOf(20, 2, 'a'))
	r.sends(syncOf(2, 2, 'a'))
}

func TestOriginsStayApartAndLeaveWithTheirPeerOrNode(t *testing.T) {
	const id = pathFlag | 3
	r := newRig(t, Settings{}, 0)
	r.delivers(sysOf(sysAddPeer, 5), sysOf(sysAddPeer, 6), spawnOf(0, 1, "6"), sysOf(sysRelay, 6, pathOf(3, "Players/6/Sync")...))
	r.takes(syncOf(900, id, 'a'), sysOf(sysRelay, 5, syncOf(7, id, 'b')...), sysOf(sysRelay, 6, syncOf(7, id, 'c')...))
	r.sends(syncOf(1, id, 'a'), sysOf(sysRelay, 5, syncOf(1, id, 'b')...), sysOf(sysRelay, 6, syncOf(1, id, 'c')...))
	r.takes(sysOf(sysRelay, 6, syncOf(8, id, 'd')...))
	r.delivers(sysOf(sysRemovePeer, 5), despawnOf(1))
	r.takes(sysOf(sysRelay, 5, syncOf(8, id, 'e')...))
	r.sends()
}

func TestAnUnchangedRecordIsRepeatedOnlyWhileTheHostRepeatsIt(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	if n := r.over(500, func(at uint16) []byte { return syncOf(at, pathFlag|1, 'a') }); n < 5 || n > 15 {
		t.Errorf("%d of 500 unchanged records were sent", n)
	}
	r.over(100, nil)
	if n := r.over(4000, nil); n != 0 || r.table.Len() != 0 {
		t.Errorf("after the host fell silent, %d were sent and %d objects remain", n, r.table.Len())
	}
}

func TestTheRadiusFollowsTheOwnNodeWhoeverMovesIt(t *testing.T) {
	at := func(x float32) []byte { return ofFloats(typeVector3, x, 0, 0) }
	for name, move := range map[string]func(r *rig, sent uint16, x float32){
		"server": func(r *rig, sent uint16, x float32) { r.takes(syncOf(sent, 2, at(x)...)) },
		"client": func(r *rig, sent uint16, x float32) {
			r.ReadInput(world.Message{Data: pathOf(1, "Players/77/Sync")})
			r.ReadInput(world.Message{Data: syncOf(sent, pathFlag|1, at(x)...)})
		},
	} {
		r := newRig(t, Settings{OwnNode: "{id}", Poses: []Pose{{Scene: new(9)}, {Position: new(0)}}}, 10)
		r.delivers(spawnOf(0, 1, "77", 2), spawnOf(0, 3, "far", 4))
		shows := func(x float32) bool { return bytes.Contains(bytes.Join(r.step(), nil), at(x)) }
		move(r, 1, 0)
		if r.takes(syncOf(1, 4, at(50)...)); shows(50) {
			t.Errorf("%s: an object beyond the radius was sent", name)
		}
		move(r, 2, 45)
		if r.takes(syncOf(2, 4, at(50)...)); !shows(50) {
			t.Errorf("%s: an object within the radius was not sent", name)
		}
		r.takes(syncOf(3, 4, at(500)...))
		last := false
		for range 100 {
			last = shows(500) || last
		}
		if !last {
			t.Errorf("%s: the host's last record was never sent", name)
		}
	}
}

func TestADamagedSyncNeverShowsTheClientTheHostsTime(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	whole := withRecord(syncOf(900, pathFlag|1, 'a'), pathFlag|2, 'b', 'b')
	r.takes(whole[:len(whole)-1])
	r.sends(syncOf(1, pathFlag|1, 'a'))
	m := world.Message{Data: unhex("06 0000 01000080 09000000 00")}
	if verdict, err := r.Decode(r.now, &m); verdict != games.Forward || err == nil || !strings.Contains(err.Error(), "byte 11") {
		t.Errorf("verdict %v, error %v", verdict, err)
	}
}

func TestAnotherPlayerCannotFillTheTable(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	r.delivers(sysOf(sysAddPeer, 5))
	for id := range uint32(3 * mostPerPeer) {
		r.takes(sysOf(sysRelay, 5, syncOf(1, id, 'a')...))
	}
	if r.table.Len() != mostPerPeer {
		t.Errorf("the table has %d objects", r.table.Len())
	}
	if r.over(300, nil); r.table.Len() != 0 || r.relayed != 0 {
		t.Errorf("%d objects that were never spawned remain", r.table.Len())
	}
}

func FuzzSession(f *testing.F) {
	separator, body := []byte("||"), ofFloats(typeVector2, 1, 2)
	f.Add(bytes.Join([][]byte{
		pathOf(1, "a/77/s"), spawnOf(0, 1, "77", 2, pathFlag|1), syncOf(1, 2, body...), syncOf(1, pathFlag|1, body...), sysOf(sysAddPeer, 5),
		sysOf(sysRelay, 5, syncOf(1, pathFlag|1, body...)...), despawnOf(1), sysOf(sysRemovePeer, 5),
	}, separator))
	f.Fuzz(func(t *testing.T, script []byte) {
		r := newRig(t, Settings{OwnNode: "{id}", Poses: []Pose{{Position: new(0)}}}, 10)
		rebuilder := r.game.Rebuilder()
		for data := range bytes.SplitSeq(script, separator) {
			r.ReadInput(world.Message{Data: data})
			_, _ = r.Decode(r.now, &world.Message{Data: data})
			r.now = r.now.Add(time.Duration(len(data)%3) * lifetime.Part)
			sent := r.step()
			for _, m := range rebuilder.Rebuild(nil, nil, []world.Sighting{{State: world.State{Record: data}}, {State: world.State{Opaque: data}}}) {
				sent = append(sent, m.Data)
			}
			for _, m := range sent {
				if m[0] == commandSys {
					m = m[sysHeaderBytes:]
				}
				in := reader{rest: m[syncHeaderBytes:]}
				for _, _, ok := in.record(); ok; _, _, ok = in.record() {
				}
				if in.offset == 0 || in.offset != len(m)-syncHeaderBytes {
					t.Fatalf("sent %x", m)
				}
			}
		}
	})
}
