package pipeline

import (
	"time"

	"snaprelay/games"
	"snaprelay/policy"
	"snaprelay/shaping"
)

type tuning struct {
	shaping shaping.Settings
	policy  policy.Settings
}

// Configure gives the player other settings. It does not wait, and the newest call wins.
func (p *Player) Configure(s shaping.Settings, pol policy.Settings) {
	p.retuned.Store(&tuning{s, pol})
	select {
	case p.nudge <- struct{}{}:
	default:
	}
}

func (p *Player) retune(now time.Time) {
	t := p.retuned.Swap(nil)
	if t == nil {
		return
	}
	p.options.Shaping, p.options.Policy = t.shaping, t.policy
	if p.state != nil {
		p.state.configure(p.options)
	}
	p.client.shaper.Configure(now, p.shapingInForce())
}

func (p *Player) shapingInForce() shaping.Settings {
	s := p.options.Shaping.InForce(p.options.Policy.Preset)
	s.SendInterval = p.options.Policy.InForce().SendInterval(0)
	if p.ownRate != 0 {
		s.Rate = p.ownRate
	}
	s.Rate = p.withinIncoming(s.Rate)
	return s
}

// policyFor returns the settings that the scheduler runs on.
func (r *replica) policyFor(o Options) policy.Settings {
	settings := o.Policy
	if o.Frames != nil { // the two ends have agreed on the precision
		settings.Tolerance = o.Frames.Tolerance
		settings.Tolerance.Position /= r.scale.UnitsPerMetre
	}
	if o.Shaping.InForce(settings.Preset).Pacing == shaping.PacingPacket {
		settings.Stages.PacedElsewhere = true
	}
	return settings
}

func ranksByError(o Options) bool { return o.Policy.InForce().Rank == policy.RankError }

func (r *replica) configure(o Options) {
	r.setPolicy(r.policyFor(o))
	r.byError = ranksByError(o)
	if session, ok := r.session.(games.Retuner); ok {
		session.Retune(r.settings.ToleranceIn(r.scale))
	}
	if r.checkedPeriod = 0; r.whole != nil {
		r.whole.forbidden = withholds(o)
	}
}
