// Command train writes the priors of the frame format.
//
// It trains on scenes that it simulates itself.
// Other priors are another format: raise codec.Version with them.
package main

import (
	"encoding/binary"
	"flag"
	"log"
	"math"
	"os"

	"snaprelay/frame/internal/codec"
	"snaprelay/frame/internal/replay"
	"snaprelay/world"
)

func main() {
	out := flag.String("out", "priors.bin", "the file to write")
	flag.Parse()
	if err := run(*out); err != nil {
		log.Fatal(err)
	}
}

func run(out string) error {
	var observations []codec.Observation
	for _, trace := range scenes() {
		for _, o := range variants() {
			if err := observe(trace, o, func(seen codec.Observation) { observations = append(observations, seen) }); err != nil {
				return err
			}
		}
	}
	data, err := binary.Append(nil, binary.LittleEndian, fit(observations))
	if err != nil {
		return err
	}
	return os.WriteFile(out, data, 0o644)
}

// variants spans the tolerances, rates and round trips that the priors should serve.
func variants() []replay.Options {
	const degree = math.Pi / 180
	fine, coarse := world.Deviation{Position: 0.001, Rotation: 0.5 * degree}, world.Deviation{Position: 0.01, Rotation: 2 * degree}
	middle := world.Deviation{Position: 0.002, Rotation: 0.4 * degree}
	moved := func(from, to world.Pose) bool {
		return !from.Deviation(to).Within(world.Deviation{Position: middle.Position / 3, Rotation: middle.Rotation / 3})
	}
	return []replay.Options{
		{Tolerance: fine, Interval: 3, AckDelay: 1},
		{Tolerance: fine, Interval: 3, AckDelay: 3},
		{Tolerance: coarse, Interval: 3, AckDelay: 1},
		{Tolerance: coarse, Interval: 2, AckDelay: 3},
		{Tolerance: fine, Interval: 3, AckDelay: 2, PoseOnly: true},
		{Tolerance: middle, Interval: 1, AckDelay: 5, PoseOnly: true, Changed: moved},
		{Interval: 3, AckDelay: 2},
	}
}

// observe reports every symbol of a replay.
func observe(trace *replay.Trace, o replay.Options, see func(codec.Observation)) error {
	r, err := replay.New(trace, o)
	if err != nil {
		return err
	}
	settings := o.Settings()
	reader := codec.NewReader(codec.NewParams(settings.Tolerance, settings.TickRate, settings.Gravity, nil), see)
	for err == nil && r.Advance() {
		r.Send(func(frame []byte) {
			if _, failure := reader.Read(frame); failure != nil {
				err = failure
			}
			r.Acknowledge(reader.AppendAck(nil))
		})
	}
	return err
}
