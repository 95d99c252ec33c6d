package pipeline

import (
	"time"

	"snaprelay/frame"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/policy"
	"snaprelay/world"
)

// fromReceiver takes a message that the player's end sent on the channel of frames.
func (r *replica) fromReceiver(m world.Message) {
	understood := false
	if key, divisor, ok := rebuild.ParseDivisor(m); ok && r.frames != nil {
		// The object may have gone while the request was on its way.
		understood = r.changeOverride(key, func(o *policy.Override) { o.Divisor = divisor }) == nil
	} else if r.frames != nil {
		if understood = r.frames.Acknowledge(m.Data); understood && r.whole != nil {
			r.whole.meter.acknowledgement(len(m.Data))
		}
	}
	if !understood {
		r.table.Counters[world.Undecodable]++
	}
}

func (r *replica) changeOverride(key world.Key, change func(*policy.Override)) error {
	if err := r.ranked.changeOverride(key, change); err != nil {
		return err
	}
	r.checkInterval(time.Duration(r.Override(key).Divisor) * r.settings.InForce().SendInterval(r.round.Period))
	return nil
}

// checkRules runs when the host has shown its period, which the settings were derived without.
func (r *replica) checkRules(period time.Duration) {
	if (period - r.checkedPeriod).Abs() > period/4 {
		r.checkedPeriod = period
		r.checkInterval(r.settings.LongestInterval(r.scale, period))
	}
}

// checkInterval warns when the rules would have a moving object taken for a waking one at every update.
func (r *replica) checkInterval(interval time.Duration) {
	const mostWarnings = 3 // a player can ask for divisors at will
	// Waking means "still until the round before", which is true of an object that skips no round, however slow the host.
	round := r.round.Period
	if skipsRounds := interval > round+round/2; r.frames == nil || !skipsRounds || interval+round <= r.inactivity {
		return
	}
	if needed := frame.InactivityFor(interval); needed > r.warnedOf && r.warnings < mostWarnings {
		r.warnedOf, r.warnings = needed, r.warnings+1
		r.log.Warn().Msgf("an object is sent only every %v, which is too slow for the player's inactivity threshold of %v: set policy.inactivity_threshold to %v",
			interval, r.inactivity, needed)
	}
}
