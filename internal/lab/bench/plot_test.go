package bench

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPlotHasALineThroughEachSeriesOnLogarithmicAxes(t *testing.T) {
	const odd = `<b>&"x".yaml`
	file := filepath.Join(t.TempDir(), "plot.svg")
	err := savePlot(file, odd, []Result{
		{Series: "relay smooth", Wire: 1000_000, PositionMM: 1, Samples: 1},
		{Series: "relay smooth", Wire: 10_000, PositionMM: 100, Samples: 1},
		{Series: "relay " + odd, Wire: 100_000, PositionMM: 10, Samples: 1},
		{Series: "unmeasured", Wire: 1},
	})
	if err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Groups []struct {
			Texts []string `xml:"text"`
			Lines []struct {
				Points string `xml:"points,attr"`
			} `xml:"g>polyline"`
		} `xml:"g"`
	}
	data, _ := os.ReadFile(file)
	if err := xml.Unmarshal(data, &svg); err != nil || len(svg.Groups) != 4 || len(svg.Groups[0].Lines) != 2 {
		t.Fatalf("error %v in\n%s", err, data)
	}
	// Two decades and a margin of a tenth at each end span 320 by 280 pixels.
	if lines := svg.Groups[0].Lines; lines[0].Points != "160,140 " || lines[1].Points != "15,13 305,267 " {
		t.Errorf("the lines are %q", lines)
	}
	if legend := slices.Concat(svg.Groups[2].Texts, svg.Groups[3].Texts); !slices.Equal(legend, []string{"smooth", odd}) {
		t.Errorf("the legend is %q", legend)
	}
	if err := savePlot(file, "", []Result{{Wire: 1}}); err == nil {
		t.Error("a run without samples was plotted")
	}
}
