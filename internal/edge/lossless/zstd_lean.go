//go:build lean

package lossless

import "snaprelay/internal/edge/zstdlite"

func (m *Model) appendZstd(dst []byte, entries []Entry) []byte {
	room := plains.Get().(*[MostPlain]byte)
	defer plains.Put(room)
	plain := appendPlain(room[:0], entries, m.latest)
	reach := min(m.reach(entries[0].Data, len(plain)), len(m.data))
	return zstdlite.AppendBlocks(dst, m.data[len(m.data)-reach:], plain)
}
