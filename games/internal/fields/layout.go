package fields

// Layout describes the records in some bytes that another game's message carries.
type Layout struct {
	ByteOrder string  `json:"byte_order,omitempty"` // little, unless big
	Header    []Field `json:"header,omitempty"`
	Record    []Field `json:"record"`
	Trailer   []Field `json:"trailer,omitempty"`
}

// Compile returns the layout's format, unless it has mistakes.
func (l *Layout) Compile() (*Format, []Mistake) {
	c := NewCompiler(l.ByteOrder)
	return c.Snapshot("", l.Header, l.Record, l.Trailer), c.Mistakes
}
