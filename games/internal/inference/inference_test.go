package inference

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// pack writes values in little-endian order, with a float64 as 32 bits.
func pack(data []byte, values ...any) []byte {
	for _, v := range values {
		if x, is := v.(float64); is {
			v = float32(x)
		}
		data, _ = binary.Append(data, binary.LittleEndian, v)
	}
	return data
}

// body goes round in circles, and never rests.
type body struct {
	id      int
	seconds float64
}

func (b body) angle() float64 { return float64(b.id) + (1+float64(b.id%5)/4)*b.seconds }
func (b body) x() float64     { return float64(b.id%6*3-8) + 2*math.Cos(b.angle()) }
func (b body) z() float64     { return float64(b.id/6*3-5) + 2*math.Sin(b.angle()) }
func (b body) wave() float64  { return math.Sin(0.7*b.seconds + float64(b.id*b.id)) }

// stroll is a body that stands still for every other second.
func (b body) stroll() body {
	t := b.seconds + float64(b.id)/7
	return body{b.id, math.Floor(t/2) + min(math.Mod(t, 2), 1)}
}

func rows(data []byte, seconds float64, count int, row func([]byte, body) []byte) []byte {
	for id := range count {
		data = row(data, body{id, seconds})
	}
	return data
}

func plain(data []byte, b body) []byte { return pack(data, uint16(b.id), b.x(), 0.5, b.z()) }

// infer samples 10 s of a game at 20 Hz.
func infer(round func(tick int, seconds float64) [][]byte) ([]*Format, error) {
	var s Sample
	for tick := range 200 {
		for _, data := range round(tick, float64(tick)/20) {
			s.Add(1, time.Duration(tick)*time.Second/20, data)
		}
	}
	return s.Infer()
}

// outlineOf lists the keys, and the fields that are not exact, with their bytes.
func outlineOf(formats []*Format) string {
	var words []string
	for _, f := range formats {
		for _, h := range f.Header {
			if h.Equals != nil {
				words = append(words, fmt.Sprintf("%d@%d", *h.Equals, h.At/8))
			}
		}
		words = append(words, fmt.Sprintf("%d+%dn", f.HeaderSize, f.Stride))
		for _, field := range f.Record {
			if field.Role != "smooth" {
				words = append(words, fmt.Sprintf("%s@%d-%d", field.Role, field.At/8, field.End()/8))
			}
		}
	}
	return strings.Join(words, " ")
}

func TestRecordsAreRead(t *testing.T) {
	for name, c := range map[string]struct {
		row  func([]byte, body) []byte
		want string
	}{
		"a height that never changes": {plain, "id@0-2 position@2-14"},
		"a velocity, and a turn about one axis": {func(data []byte, b body) []byte {
			speed := 2 + float64(b.id%5)/2
			return pack(data, -speed*math.Sin(b.angle()), 0.0, speed*math.Cos(b.angle()), b.x(), 1.0, b.z(), 0.0, math.Sin(b.angle()/2), 0.0, math.Cos(b.angle()/2))
		}, "velocity@0-12 position@12-24 quaternion@24-40"},
		"nothing but three floats": {func(data []byte, b body) []byte { return pack(data, b.x(), 3*b.stroll().wave(), b.z()) }, "position@0-12"},
		"two axes between smooth gauges": {func(data []byte, b body) []byte {
			return pack(data, 50+50*b.wave(), 40*b.x(), 40*b.z(), 100-3*b.seconds)
		}, "position@4-12"},
		"a wave beside axes that rest": {func(data []byte, b body) []byte {
			return pack(data, b.stroll().x(), b.stroll().z(), 6*b.wave(), uint32(900+b.id))
		}, "position@0-8 id@12-16"},
		"a heading that rests with the body, and a phase that does not": {func(data []byte, b body) []byte {
			s := b.stroll()
			return pack(data, math.Mod(3*b.angle(), 2*math.Pi), s.x(), s.z(), math.Remainder(s.angle()*float64(1-b.id%2*2), 2*math.Pi))
		}, "position@4-12 yaw@12-16"},
	} {
		formats, err := infer(func(tick int, seconds float64) [][]byte {
			return [][]byte{rows(pack(nil, uint32(tick)), seconds, 24, c.row)}
		})
		if _, got, _ := strings.Cut(outlineOf(formats), "n "); got != c.want {
			t.Errorf("%s: got %q, want %q: %v", name, got, c.want, err)
		}
	}
}

func TestMessagesAreToldApart(t *testing.T) {
	for name, c := range map[string]struct {
		round func(int, float64) [][]byte
		want  string
	}{
		"a level number and a tick's high bytes are no keys": {func(tick int, seconds float64) [][]byte {
			return [][]byte{rows(pack(nil, uint8(4), uint32(30000000+tick), uint16(20)), seconds, 20, plain)}
		}, "7+14n id@0-2 position@2-14"},
		"a type after the tick": {func(tick int, seconds float64) [][]byte {
			return [][]byte{rows(pack(nil, uint32(70000+tick), uint8(7)), seconds, 20, plain), pack(nil, uint32(70000+tick), uint8(8), uint16(3))}
		}, "7@4 5+14n id@0-2 position@2-14"},
		"two kinds": {func(_ int, seconds float64) [][]byte {
			return [][]byte{rows([]byte{1}, seconds, 30, plain), rows([]byte{2}, seconds, 20, func(data []byte, b body) []byte { return pack(data, uint32(b.id), b.x(), b.z()) })}
		}, "1@0 1+14n id@0-2 position@2-14 2@0 1+12n id@0-4 position@4-12"},
		"a message for each object": {func(_ int, seconds float64) (all [][]byte) {
			for id := range 12 {
				all = append(all, plain([]byte{6}, body{id, seconds}))
			}
			return all
		}, "6@0 1+14n id@0-2 position@2-14"},
		"two players": {func(tick int, seconds float64) [][]byte {
			return [][]byte{rows(pack(nil, uint8(5), uint16(tick)), seconds, 2, plain)}
		}, "5@0 3+14n id@0-2 position@2-14"},
	} {
		if formats, err := infer(c.round); outlineOf(formats) != c.want {
			t.Errorf("%s: got %q, want %q: %v", name, outlineOf(formats), c.want, err)
		}
	}
}

func TestWhatIsNotProvenIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for want, round := range map[string]func(int, float64) []byte{
		"checksum (CRC-32)": func(_ int, seconds float64) []byte {
			data := rows([]byte{1}, seconds, 20, plain)
			return pack(data, crc32.ChecksumIEEE(data))
		},
		"proven to be a position": func(_ int, seconds float64) []byte {
			return rows([]byte{1}, seconds, 20, func(data []byte, b body) []byte {
				return pack(data, uint16(b.id), 0.5+b.wave()/2, 0.5+math.Cos(b.angle())/2, b.seconds+float64(b.id), 2+b.wave(), 2+b.wave(), 50+50*math.Sin(b.angle()))
			})
		},
		"in the messages that were held back": func(tick int, seconds float64) []byte {
			if tick%50 >= 40 {
				seconds = 10 * random.Float64()
			}
			return rows([]byte{1}, seconds, 20, plain)
		},
	} {
		formats, err := infer(func(tick int, seconds float64) [][]byte { return [][]byte{round(tick, seconds)} })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q and %v, want an error with %q", outlineOf(formats), err, want)
		}
	}
}

func TestUnitsComeFromGravityOrErrTowardAFineTolerance(t *testing.T) {
	for gravity, want := range map[float64]string{0: "tolerance of 1mm is 0.001 units.\nunits_per_metre: 1", 981: "units_per_metre: 100\nup: -y", 2000: "units_per_metre: 50\nup: -y"} {
		formats, err := infer(func(_ int, seconds float64) [][]byte {
			return [][]byte{rows(nil, seconds, 20, func(data []byte, b body) []byte {
				flight := math.Mod(b.seconds+float64(b.id)/9, 1.5)
				if gravity == 0 {
					return pack(data, uint32(b.id), 100*b.x(), 100*b.z())
				}
				return pack(data, uint32(b.id), 100*b.x(), float64(20*b.id)+gravity*flight*(flight-1.5)/2)
			})}
		})
		if err != nil {
			t.Fatal(gravity, err)
		}
		if got := strings.Join(formats[0].World.Keys(), "\n"); !strings.Contains(got, want) {
			t.Errorf("with a gravity of %v: %s", gravity, got)
		}
	}
}

func TestASampleIsBoundedAndSpansTheRecording(t *testing.T) {
	var s Sample
	data := make([]byte, 20000)
	for i := range 4000 {
		s.Add(uint32(i%2), time.Duration(i)*25*time.Millisecond, data)
	}
	if last := s.messages[len(s.messages)-1]; s.bytes > sampleBytes+windowBytes || last.at < 80 {
		t.Errorf("it holds %d bytes, up to %v s", s.bytes, last.at)
	}
}

// inferDamaged lays some bytes over a game's messages, cuts some short, and checks what is inferred for sense.
func inferDamaged(damage []byte) error {
	var s Sample
	for tick := range 40 {
		data := rows(pack(nil, uint8(1), uint8(tick), uint8(4)), float64(tick)/20, 4, plain)
		for i := 0; i+2 < len(damage); i += 3 {
			if at := int(damage[i+1]) % len(data); tick%(1+int(damage[i]%8)) != 0 {
				continue
			} else if damage[i] > 200 {
				data = data[:at+1]
			} else {
				data[at] = damage[i+2]
			}
		}
		s.Add(1, time.Duration(tick*len(damage)%7+tick*50)*time.Millisecond, data)
	}
	formats, _ := s.Infer()
	for _, f := range formats {
		for size, fields := range map[*int][]Field{&f.HeaderSize: f.Header, &f.Stride: f.Record} {
			at := 0
			for _, field := range fields {
				if field.At < at || !field.Fits(*size) {
					return fmt.Errorf("%+v overlaps another field, or does not fit", field)
				}
				at = field.End()
			}
		}
	}
	return nil
}

func TestDamagedMessagesGiveASoundFormatOrNone(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 8 {
		damage := make([]byte, 3*size)
		_, _ = random.Read(damage)
		if err := inferDamaged(damage); err != nil {
			t.Errorf("%x: %v", damage, err)
		}
	}
}

func FuzzInfer(f *testing.F) {
	f.Add([]byte{0, 9, 0xff, 203, 20, 0})
	f.Fuzz(func(t *testing.T, damage []byte) {
		if err := inferDamaged(damage); err != nil {
			t.Fatal(err)
		}
	})
}
