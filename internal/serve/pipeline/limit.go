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

// limits is what the loop leaves for Limited to work from.
type limits struct {
	config   int
	declared uint32
	found    bool // the shaper's Limited
}

// Limited returns the rate that holds the player back, and its source.
// Both are zero while the rate only rises with the demand.
func (s Stats) Limited() (int, LimitSource) {
	set, source := s.limits.config, FromConfig
	if s.OwnRate > 0 {
		set, source = s.OwnRate, FromOperator
	}
	if declared := declaredRate(s.limits.declared); s.limits.declared > 0 && (set == 0 || declared < set) {
		set, source = declared, FromClient
	}
	switch {
	case s.Rate == 0 || !s.limits.found:
		return 0, ""
	case set == 0 || s.Rate < set:
		return s.Rate, FromLink
	}
	return set, source
}

func declaredRate(incoming uint32) int { return int(min(max(incoming, leastIncoming), 1<<30)) }
