package sim

import (
	"hash/maphash"
	"sort"

	"snaprelay/games/tessera/tesserawire"
)

var auditSeed = maphash.MakeSeed()

// audit holds a digest of every record that passed one end of a connection, by object.
// Its zero value is ready to use.
type audit struct {
	objects map[uint32][]digest
	scratch []tesserawire.Record
}

type digest struct {
	tick uint32
	sum  uint64
}

func (a *audit) note(tick uint32, records []tesserawire.Record) {
	if a.objects == nil {
		a.objects = map[uint32][]digest{}
	}
	for _, r := range records {
		a.objects[r.ID] = append(a.objects[r.ID], digest{tick, maphash.Bytes(auditSeed, r.Encoded)})
	}
}

// noteMessage does nothing on a nil audit.
func (a *audit) noteMessage(message []byte) {
	if a == nil {
		return
	}
	var header tesserawire.Header
	header, a.scratch, _ = tesserawire.ParseSnapshot(message, a.scratch) // the host's own, and so well formed
	a.note(header.Tick, a.scratch)
}

// Exactness says how many records a client got, and how many of those differ in any
// bit from the last one that the host had sent for the object at the record's tick.
type Exactness struct {
	Records int `json:"records"`
	Altered int `json:"altered"`
}

// Audit makes the client keep what Exactness needs. Call it before the first message.
func (c *Client) Audit() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.audit = &audit{}
}

// Exactness compares an auditing client's records with those that a legacy host with the Audit option sent it.
func (h *Host) Exactness(c *Client) (e Exactness) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.id == 0 {
		return e
	}
	for id, arrived := range c.audit.objects {
		sent := h.guests[c.id-1].audit.objects[id]
		for _, got := range arrived {
			known := sort.Search(len(sent), func(i int) bool { return sent[i].tick > got.tick })
			if e.Records++; known == 0 || sent[known-1].sum != got.sum {
				e.Altered++
			}
		}
	}
	return e
}
