package inspect

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// shownRows is how many rows of each table are printed. The JSON has them all.
const shownRows = 8

// page is text being written.
type page struct{ strings.Builder }

func (s *page) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

func rate(bytesPerSecond int) string { return humanize.SIWithDigits(float64(bytesPerSecond), 1, "B/s") }

// Text returns the report for a terminal, without the draft.
func (r *Report) Text() string { return r.findings() + r.conclusion() }

// TextWithDraft is Text with the draft before the recommendation.
func (r *Report) TextWithDraft() string {
	if r.Draft == "" {
		return r.Text()
	}
	return r.findings() + "\nA config to start from (--draft FILE saves it):\n\n" + r.Draft + r.conclusion()
}

func (r *Report) conclusion() string { return "\n" + printable(r.Recommendation) + "\n" }

func (r *Report) findings() string {
	var s page
	switch r.Recognised {
	case r.Game:
		s.line("Game: %s, recognised by its traffic", r.Game)
	case "":
		s.line("Game: %s (the traffic is not recognised as %s)", r.Game, Titles())
	default:
		s.line("Game: %s, but the traffic looks like %s", r.Game, r.Recognised)
	}
	s.line("Players: %d, connected for %.1f s in all. Rates are per player.", r.Players, r.PlayerSeconds)
	if len(r.Upstream)+len(r.Listen) > 0 {
		s.line("Links: upstream {%s}, listen {%s}", printable(strings.Join(r.Upstream, ", ")), printable(strings.Join(r.Listen, ", ")))
	}
	for _, note := range r.Notes {
		s.line("Note: %s", printable(note))
	}
	r.direction(&s, "Host to player", r.Down)
	r.direction(&s, "Player to host", r.Up)
	for _, t := range r.Trials {
		t.write(&s)
	}
	if e := r.PassThrough; e != nil {
		s.line("\nWith game: none, frames carry every message unchanged in %s to the player and %s from the player.", rate(e.Frames), rate(e.Upload.Frames))
	}
	return s.String()
}

func (r *Report) direction(s *page, title string, d Direction) {
	if d.Total.Messages == 0 {
		return
	}
	s.line("\n%s: %s in %d messages, before ENet's headers", title, rate(perSecond(d.Total.Bytes, r.PlayerSeconds)), d.Total.Messages)
	table := func(heading string, rows []Row) {
		if len(rows) == 0 {
			return
		}
		s.line("\n  %12s %6s %9s %8s  %s", "rate", "share", "count", "largest", heading)
		if len(rows) > shownRows && rows[0].Example == "" { // nothing else says which number is which method
			rest := Row{Name: fmt.Sprintf("(%d more)", len(rows)-shownRows+1)}
			for _, row := range rows[shownRows-1:] {
				rest.Messages, rest.Bytes, rest.Largest = rest.Messages+row.Messages, rest.Bytes+row.Bytes, max(rest.Largest, row.Largest)
			}
			rows = append(rows[:shownRows-1:shownRows-1], rest)
		}
		for _, row := range rows {
			s.line("  %12s %5.1f%% %9d %8d  %s", rate(perSecond(row.Bytes, r.PlayerSeconds)), percent(row.Bytes, d.Total.Bytes), row.Messages, row.Largest, printable(row.Name))
			if row.Example != "" {
				s.line("%44s%s", "", printable(row.Example))
			}
		}
	}
	table("CHANNEL", d.Channels)
	table("TYPE", d.Types)
	table("METHOD", d.Methods)
	table("OBJECT", d.Objects)
	table("RELIABLE FRAGMENTS (one lost piece holds up the channel)", d.Fragmented)
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

func (t Trial) write(s *page) {
	limit := "no rate limit"
	if t.Rate > 0 {
		limit = "rate " + rate(t.Rate)
	}
	s.line("\nUnder %s (%s, %s)", t.Config, t.Game, limit)
	if f := t.Fit; f != nil {
		verdict := "It fits"
		if f.Mismatched.Messages > 0 {
			verdict = "It does not fit"
		} else if f.State.Messages == 0 {
			verdict = "It finds no state"
		}
		s.line("  %s: %d messages are state (%.1f%% of the bytes), %d pass through, %d cannot be read.", verdict,
			f.State.Messages, percent(f.State.Bytes, f.State.Bytes+f.Passed.Bytes+f.Mismatched.Bytes), f.Passed.Messages, f.Mismatched.Messages)
		for _, warning := range f.Warnings {
			s.line("    Warning: %s.", printable(warning))
		}
		for _, m := range f.First {
			s.line("    at %.3f s, player %d, channel %d, %d bytes: %s", m.Seconds, m.Player, m.Channel, m.Bytes, printable(m.Problem))
		}
	}
	if t.NoEstimate != "" {
		s.line("  No estimate: %s.", printable(t.NoEstimate))
		return
	}
	down, up := t.Estimate.Rates, t.Estimate.Upload
	s.line("  Estimated traffic per player, with ENet, UDP and IP headers (%d replayed, %v round trip, no loss):", t.Estimate.Players, roundTrip)
	s.line("%24s%34s", "to the player", "from the player")
	s.line("    direct %13s%34s", rate(down.Direct), rate(up.Direct))
	share := func(way, direct int) string {
		return fmt.Sprintf("%13s %5.1f%% of direct", rate(way), percent(int64(way), int64(direct)))
	}
	s.line("    native %s    %s", share(down.Native, down.Direct), share(up.Native, up.Direct))
	s.line("    frames %s    %s", share(down.Frames, down.Direct), share(up.Frames, up.Direct))
	if d := t.Differences.Native; d != "" {
		s.line("  With output: native, %s.", d)
	}
	if d := t.Differences.Frames; d != "" {
		s.line("  With frames, %s.", d)
	}
	for _, remark := range t.Remarks {
		s.line("  %s", printable(remark))
	}
	if t.findsState() && t.Rate == 0 {
		s.line("  With no rate limit, every visible change is sent. A limit or a slow link makes the relay choose among them.")
	}
}
