package conf

import "snaprelay/conf/keys"

// fitTotalQueue keeps the default of total_queue_bytes from undercutting a large queue_bytes,
// and warns of a total that was written and does.
func (s *schema) fitTotalQueue(root *keys.Node) []keys.Problem {
	l, total, each := &s.Limits, root.Get("limits").Get("total_queue_bytes"), root.Get("limits").Get("queue_bytes")
	switch {
	case total == nil:
		l.TotalQueueBytes = max(l.TotalQueueBytes, 2*l.QueueBytes)
	case each != nil && l.TotalQueueBytes < l.QueueBytes:
		return []keys.Problem{total.Problem("is less than limits.queue_bytes (%s), so one player can fill it: raise it, or lower that", each.Text())}
	}
	return nil
}
