package adaptertest

import (
	"slices"
	"testing"

	"snaprelay/world"
)

// enetPayload is the largest message that a stock ENet with its default MTU sends in one datagram.
const enetPayload = 1392 - 28

// SweptSizes returns sizes on both sides of each edge, and spread over the range in which transports begin to split.
func SweptSizes(edges ...int) []int {
	sizes, step := []int{0, 1, 255, 256, 1300, 9000}, 23
	if testing.Short() {
		step = 97
	}
	for size := 1000; size <= 1500; size += step {
		sizes = append(sizes, size)
	}
	for _, edge := range append(edges, enetPayload, 4096) {
		sizes = append(sizes, edge-1, edge, edge+1)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// checkEverySizeAndMode allows a message to take only a mode that ENet's pieces have, and only at a size at which ENet splits.
func checkEverySizeAndMode(s *session, from, _ *end) {
	payload, whole, round := from.Overhead().Payload, enetPayload, 0
	if s.OwnMTU {
		whole = payload
	}
	for _, mode := range deliveryModes {
		for _, stays := range []bool{false, true} {
			if stays && mode == world.Reliable {
				continue
			}
			for _, size := range SweptSizes(min(payload, 4096), min(2*payload, 8192)) {
				m := world.Message{Data: numbered(round, s.largest(size)), Channel: uint8(mode), Delivery: mode, StaysUnreliable: stays}
				got := s.sendUntilReceived(from, m)
				if size > whole && mode != world.Reliable && (got.Delivery == world.Sequenced || got.Delivery == world.Reliable && !stays) {
					m.Delivery = got.Delivery
				}
				s.compare(got, m)
			}
			round++
		}
	}
}
