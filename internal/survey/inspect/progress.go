package inspect

import "io"

// Progress is told what is being done, and what share of the recording that step has read. It is called often.
type Progress func(step string, share float64)

// doing returns the source for one step, whose reads are reported.
func (s source) doing(step string) source {
	if s.progress != nil {
		if w, watched := s.file.(watchedFile); watched {
			s.file = w.ReaderAt
		}
		s.file = watchedFile{s.file, func(read int64) { s.progress(step, float64(read)/float64(max(s.size, 1))) }}
	}
	return s
}

type watchedFile struct {
	io.ReaderAt
	report func(read int64)
}

func (w watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	w.report(offset + int64(n))
	return n, err
}
