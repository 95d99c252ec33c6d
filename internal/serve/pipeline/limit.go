package pipeline

// LimitSource is who has set the rate toward a player.
type LimitSource string

// The sources.
const (
	FromConfig   LimitSource = "config"
	FromOperator LimitSource = "operator"
	FromClient   LimitSource = "client" // the bandwidth that its ENet has declared
	FromLink     LimitSource = "link"   // the relay has found that the path carries no more
)

// limits is what the loop leaves for Ceiling and Limited to work from.
type limits struct {
	config   int
	declared uint32
	found    bool // the shaper's Limited
}

// Ceiling returns the rate that has been set for the player, and by whom. Both are zero if none has.
func (s Stats) Ceiling() (int, LimitSource) {
	rate, source := s.limits.config, FromConfig
	if s.OwnRate > 0 {
		rate, source = s.OwnRate, FromOperator
	}
	if declared := declaredRate(s.limits.declared); s.limits.declared > 0 && (rate == 0 || declared < rate) {
		rate, source = declared, FromClient
	}
	if rate == 0 || s.Rate == 0 {
		return 0, ""
	}
	return rate, source
}

// Limited is Ceiling, unless the link carries less. A rate that only rises with the demand is no limit.
func (s Stats) Limited() (int, LimitSource) {
	ceiling, source := s.Ceiling()
	if s.limits.found && (ceiling == 0 || s.Rate < ceiling) {
		return s.Rate, FromLink
	}
	return ceiling, source
}

func declaredRate(incoming uint32) int { return int(min(max(incoming, leastIncoming), 1<<30)) }
