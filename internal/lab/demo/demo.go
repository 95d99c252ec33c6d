// Package demo shows a built-in game over a bad link, directly and through the relay: in a terminal, or in a browser.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/lab/bench"
	"snaprelay/internal/lab/sim"
)

const (
	replay = 6 * time.Second
	rest   = 2 * time.Second
)

// Run plays the demo on loopback and prints a comparison. It takes about 10 s.
// An interactive output has one line of progress redrawn in place, and any other gets a line a second.
func Run(ctx context.Context, out io.Writer, interactive bool) error {
	return run(ctx, out, interactive, yardOnABadLink())
}

func yardOnABadLink() bench.Case {
	return bench.Case{Trace: sim.Yard(), Link: bench.Home, Replay: replay, Rest: rest, Seed: 1}
}

func run(ctx context.Context, out io.Writer, interactive bool, c bench.Case) error {
	link := c.Link.Down
	screen := &screen{out: out, interactive: interactive}
	screen.printf("A stand-in game sends %d physics bodies over ENet to three players.\n", c.Trace.Bodies())
	screen.printf("Each has a link of %d kB/s, with %v of delay and %g%% loss each way.\n", link.Rate/1000, link.Delay, link.Loss*100)
	screen.printf("One connects directly, one through the relay, and one takes frames from it\nwith relay connect. Each shows what crosses its link and its shown error.\n\n")

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var running sync.WaitGroup
	play := func(c bench.Case, result *bench.Result) {
		running.Go(func() {
			var err error
			if *result, err = bench.Run(ctx, c); err != nil {
				cancel(fmt.Errorf("%s: %w", c.Contender, err))
			}
		})
	}
	var results outcome
	for side, contender := range sides {
		c := c
		c.Contender, c.Progress = contender, func(p bench.Progress) { screen.show(side, p) }
		play(c, &results.sides[side])
	}
	// A stalled connection carries little, so only a player on a perfect link shows what the game needs.
	c.Contender, c.Link = bench.Direct, bench.Clean
	play(c, &results.ideal)
	running.Wait()
	if interactive {
		screen.printf("\n")
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	screen.printf("\n%s", results)
	return screen.err
}

var sides = [...]bench.Contender{bench.Direct, bench.Relay, relayWithFrames()}

func relayWithFrames() bench.Contender {
	c := bench.Relay.With("frames", func(_ *conf.Config, l *conf.Listener) { l.Output = conf.Frames })
	c.Connect = true
	return c
}

// screen shows the progress of every side on one line of under 80 columns.
type screen struct {
	out         io.Writer
	interactive bool
	err         error // the first that a write gave

	mu     sync.Mutex
	latest [len(sides)]bench.Progress
	second time.Duration // of the last line that was not redrawn
}

func (s *screen) printf(format string, args ...any) {
	_, err := fmt.Fprintf(s.out, format, args...)
	s.err = cmp.Or(s.err, err)
}

func (s *screen) show(side int, p bench.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest[side] = p
	elapsed := p.Total
	var cells []string
	for i, latest := range s.latest {
		elapsed = min(elapsed, latest.Elapsed)
		cells = append(cells, fmt.Sprintf("%s %3.0f kB/s %7s", sides[i], latest.Wire/1000, picture(latest)))
	}
	second := elapsed.Truncate(time.Second)
	line := fmt.Sprintf("%.0f s  %s", second.Seconds(), strings.Join(cells, " | "))
	if s.interactive {
		s.printf("\r%s", line)
	} else if second > s.second {
		s.second = second
		s.printf("%s\n", line)
	}
}

func picture(p bench.Progress) string {
	switch {
	case !p.Moving:
		return "at rest"
	case p.PositionMM < 99:
		return fmt.Sprintf("%.1f mm", p.PositionMM)
	}
	return fmt.Sprintf("%.0f mm", p.PositionMM)
}
