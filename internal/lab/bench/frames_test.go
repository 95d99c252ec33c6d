package bench

import (
	"strings"
	"testing"
	"time"
)

func TestOutputsAndTolerancesAreColumnsWithThresholdsOfTheirOwn(t *testing.T) {
	lineup, err := Options{Outputs: []string{"native", "frames"}, Tolerances: []string{"1cm/2deg", "exact"}}.lineup()
	if err != nil {
		t.Fatal(err)
	}
	var results []Result
	for _, c := range lineup {
		r := runVirtual(t, Case{Contender: c, Replay: 2 * time.Second})
		checkFaultless(t, r)
		if e := r.Exactness; (e != nil) != strings.HasSuffix(c.Name, "exact") || e != nil && r.Output == "frames" && (e.Records == 0 || e.Altered > 0) {
			t.Errorf("%s: exactness %+v", c, e)
		}
		results = append(results, r)
	}
	var out strings.Builder
	err = WriteTable(&out, results)
	words := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"relay native 1cm/2deg relay native exact relay frames 1cm/2deg relay frames exact",
		"misplaced means beyond 10 mm, 2 deg 2 mm, 1 deg", "records not bit-identical -",
	} {
		if err != nil || !strings.Contains(words, want) {
			t.Errorf("error %v; %q is not in\n%s", err, want, &out)
		}
	}
}
