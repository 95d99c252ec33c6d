package compare

import (
	"encoding/json"
	"sync"
)

// feed holds only the newest frame, so a slow viewer skips frames and delays nobody.
type feed struct {
	mu      sync.Mutex
	encoded func() ([]byte, error) // does the work once, and only if someone asks
	changed chan struct{}          // nil while nobody waits
}

func (f *feed) publish(newest frame) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.encoded = sync.OnceValues(func() ([]byte, error) { return json.Marshal(newest) })
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// next returns a channel that the next frame closes.
func (f *feed) next() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	return f.changed
}

// newest returns a frame as JSON. One must have been published.
func (f *feed) newest() ([]byte, error) {
	f.mu.Lock()
	encoded := f.encoded
	f.mu.Unlock()
	return encoded()
}
