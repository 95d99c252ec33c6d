package tessera

import (
	"math"
	"sync"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// batch is the records of the snapshot being decoded. Players share the room, since each one's first snapshot has the whole world.
type batch struct {
	records []wire.Record
	objects []*world.Object
	read    uint32 // keeps the compiler from dropping prefetch's reads
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) free() {
	clear(b.records) // they would keep the message alive
	clear(b.objects)
	b.records, b.objects = b.records[:0], b.objects[:0]
	batches.Put(b)
}

// prefetch reads a little of all that the records are about to touch. Since the last snapshot, other players' worlds
// have pushed that out of the cache, and in loops this short the processor waits for many reads at once.
func (b *batch) prefetch(table *world.Table) {
	for i := range b.records {
		if o := table.Find(world.Key(b.records[i].ID)); o != nil {
			b.objects = append(b.objects, o)
		}
	}
	var read uint32
	for _, o := range b.objects {
		read += o.Version + uint32(len(o.State.Record)) + math.Float32bits(o.State.Position[0]+o.Earlier.Position[0]) + uint32(o.Key)
	}
	for _, o := range b.objects {
		if record := o.State.Record; len(record) > 0 {
			read += uint32(record[0] + record[len(record)-1])
		}
	}
	b.read = read
}
