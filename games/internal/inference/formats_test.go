package inference

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"snaprelay/internal/lab/formats"
	"snaprelay/internal/lab/sim"
)

var room = sync.OnceValues(func() (*sim.Trace, error) { return sim.LoadTrace("../../../testdata/traces/room.phyt.gz") })

func TestDev(t *testing.T) {
	from, _ := strconv.Atoi(os.Getenv("FROM"))
	n, _ := strconv.Atoi(os.Getenv("N"))
	trace, _ := sim.LoadTrace(filepath.Join("/work/shared/traces", os.Getenv("T")+".phyt.gz"))
	found, harmed := 0, 0
	has, got := map[string]int{}, map[string]int{}
	for seed := from; seed < from+n; seed++ {
		f := formats.New(uint64(seed))
		var s Sample
		for m := range f.Play(trace, 0, 600) {
			if m.Channel == f.Channel {
				s.Add(1, m.At, m.Data)
			}
		}
		all, err := s.Infer()
		if err != nil {
			fmt.Println("MISS", f, "\n   ", err)
			continue
		}
		g := all[0]
		desc := fmt.Sprint(g.HeaderSize, g.Stride, g.TrailerSize, g.BigEndian, " ")
		bad := ""
		names := map[string]bool{}
		for _, x := range g.Header {
			for _, p := range f.Header {
				if x.Equals != nil && p.At < x.End() && x.At < p.At+int(p.Bits) && p.Name != "type" {
					bad += " KEY:" + p.Name
				}
			}
		}
		axes := 0
		for _, x := range g.Record {
			desc += fmt.Sprintf(" %s:%c%dx%d@%g", x.Role, "fui"[x.Storage], x.Bits, x.Count, float64(x.At)/8)
			for _, p := range f.Record {
				at := (x.At + 8*(g.HeaderSize-formats.Size(f.Header)) + 80*g.Stride) % (8 * g.Stride)
				if x.Rounded() && p.At < at+x.End()-x.At && at < p.At+int(p.Bits) {
					names[p.Name] = true
					if p.Kind == formats.Exact {
						bad += " HARM:" + p.Name
					}
					if p.Kind == formats.Position && slices.Contains([]string{"position", "x", "y", "z"}, x.Role) {
						axes++
						sc := x.Scale
						if sc == 0 {
							sc = 1
						}
						if tol := g.World.UnitsPerMetre / sc / f.PerMetre; tol > 1.1 && (x.Storage == 0 || 1/sc > 600) {
							bad += fmt.Sprint(" COARSE ", tol)
						}
					}
				}
			}
		}
		if g.HeaderSize != formats.Size(f.Header) || g.Stride != formats.Size(f.Record) {
			bad += " CUT"
		}
		seen := map[string]bool{}
		for _, p := range f.Record {
			if p.Kind != formats.Exact && !seen[p.Name] {
				seen[p.Name] = true
				if has[p.Name]++; names[p.Name] {
					got[p.Name]++
				} else if os.Getenv("V") == p.Name {
					bad += " no " + p.Name
				}
			}
		}
		if g.World.Up != "" {
			got["up"]++
		}
		if axes == 2 && len(filter(f.Record, func(p formats.Part) bool { return p.Kind == formats.Position })) == 3 {
			got["two of three"]++
		}
		if axes >= 2 {
			found++
		} else {
			bad += " NOPOS"
		}
		if bad != "" {
			harmed++
			fmt.Println(bad, f, "\n   ", desc, g.World.Why)
		}
	}
	fmt.Println(found, harmed, has, got)
}
