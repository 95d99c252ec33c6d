package compare

import (
	"math"
	"time"

	"snaprelay/internal/lab/sim"
	"snaprelay/world"
)

// frame is what the page draws. web/compare/types.js has the same shapes.
type frame struct {
	Controls controls  `json:"controls"`
	Rate     int       `json:"rate"` // the relay's, in bytes a second
	Truth    truthPane `json:"truth"`
	Direct   pane      `json:"direct"`
	Relayed  pane      `json:"relayed"`
}

type truthPane struct {
	Bodies []*pose `json:"bodies"` // nil for one that does not exist
	Moving []int   `json:"moving"`
	// Sent is the payload that the host writes for one player, in bytes a second, as the relay receives it.
	Sent float64 `json:"sent"`
}

// pane is one player's screen, with its figures over the last second. A figure that does not exist is nil.
type pane struct {
	Status   status   `json:"status"`
	Reason   string   `json:"reason"` // why the player is disconnected
	Drops    int      `json:"drops"`  // connections lost or given up so far
	Bodies   []*pose  `json:"bodies"`
	Own      int      `json:"own"`  // the player's body, or −1
	Wire     float64  `json:"wire"` // bytes a second offered to the link toward the player, headers included
	OwnAgeMS *float64 `json:"ownAge"`
	ErrorMM  *float64 `json:"error"`
	BehindMS float64  `json:"behind"` // the age of the newest state that the player has
}

type status string

const (
	joining      status = "joining"
	playing      status = "playing"
	lagging      status = "lagging"
	off          status = "off"
	farOff       status = "far_off"
	stalled      status = "stalled"
	disconnected status = "disconnected"
)

// pose is a position and a quaternion, in thousandths.
type pose [7]int32

func poseOf(p world.Pose) *pose {
	var out pose
	for i, value := range append(p.Position[:], p.Rotation[:]...) {
		out[i] = int32(math.Round(1000 * float64(value)))
	}
	return &out
}

// moment is the truth that a frame compares the players with.
type moment struct {
	host   sim.LiveHost
	at     time.Time
	delay  time.Duration // of the link
	view   float64
	bodies []*sim.Body
}

func (m moment) truth(sent float64) truthPane {
	t := truthPane{Bodies: make([]*pose, len(m.bodies)), Moving: []int{}, Sent: sent}
	for i, body := range m.bodies {
		if body == nil {
			continue
		}
		if t.Bodies[i] = poseOf(body.Pose); body.Moving() {
			t.Moving = append(t.Moving, i)
		}
	}
	return t
}
