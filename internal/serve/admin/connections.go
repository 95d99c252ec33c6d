package admin

import (
	"net/netip"
	"time"

	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/server"
)

// Times are given as ages, so that a caller's clock need not agree with the relay's.

// ago is null for what has never happened.
func ago(t time.Time) *float64 {
	if t.IsZero() {
		return nil
	}
	return new(time.Since(t).Seconds())
}

type hostView struct {
	State       server.HostState `json:"state"`
	LastAnswer  *float64         `json:"last_answer_seconds_ago"`
	Answering   int              `json:"answering_players"`
	Silent      int              `json:"unanswered_players"`
	Waiting     int              `json:"waiting_joins"`
	FailedJoins uint64           `json:"failed_joins"`
	LastFailure *float64         `json:"last_failure_seconds_ago"`
	Failure     string           `json:"last_failure,omitzero"`
}

func describeHost(h server.Host) hostView {
	return hostView{h.State, ago(h.LastAnswer), h.Answering, h.Silent, h.Waiting, h.FailedJoins, ago(h.LastFailure), h.Failure}
}

type refusalView struct {
	Reason  server.Refusal `json:"reason"`
	Setting string         `json:"setting,omitzero"`
	Count   uint64         `json:"count"`
	Last    *float64       `json:"last_seconds_ago"`
	From    netip.AddrPort `json:"last_remote,omitzero"`
}

// describeRefusals leaves out the reasons that have not come up.
func describeRefusals(all []server.Refused) []refusalView {
	views := []refusalView{}
	for _, r := range all {
		if r.Count > 0 {
			views = append(views, refusalView{r.Reason, r.Setting, r.Count, ago(r.Last), r.From})
		}
	}
	return views
}

type leaverView struct {
	ID        uint64          `json:"id"`
	Remote    netip.AddrPort  `json:"remote"`
	Connected float64         `json:"connected_seconds"`
	Gone      *float64        `json:"seconds_ago"`
	Reason    pipeline.Reason `json:"reason"`
	Setting   string          `json:"setting,omitzero"`
	Detail    string          `json:"detail,omitzero"`
}

func describeLeavers(all []server.Leaver) []leaverView {
	views := make([]leaverView, len(all))
	for i, l := range all {
		views[i] = leaverView{l.ID, l.Remote, l.Gone.Sub(l.Joined).Seconds(), ago(l.Gone), l.Reason, pipeline.Reasons[l.Reason], l.Detail}
	}
	return views
}
