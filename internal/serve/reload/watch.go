package reload

import (
	"context"
	"maps"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settleTime is how long the files must hold still before they are read.
	settleTime = 250 * time.Millisecond
	// pollInterval catches what raises no event in a file's folder: a link's target, a network mount, a folder replaced.
	pollInterval = 2 * time.Second
)

// Watch reloads whenever the config or a file that it names has changed, until ctx ends.
func (r *Reloader) Watch(ctx context.Context) {
	if r.source.path == "" {
		return
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		r.log.Warn().Err(err).Msgf("cannot be told of changes to the config, so it is looked at every %v", pollInterval)
		r.follow(ctx, nil, nil, func(string) {})
		return
	}
	defer watcher.Close()
	r.follow(ctx, watcher.Events, watcher.Errors, func(folder string) {
		_ = watcher.Add(folder) // one that is missing is polled, and tried again
	})
}

// follow takes an event only as a cue to compare contents. Its name says little:
// editors write under another, and Kubernetes changes only a link called ..data.
func (r *Reloader) follow(ctx context.Context, events <-chan fsnotify.Event, lost <-chan error, watch func(folder string)) {
	var previous contents
	for {
		loaded := r.loaded()
		for path := range loaded {
			watch(filepath.Dir(path))
		}
		now := loaded.again()
		switch {
		case maps.Equal(now, loaded), now[r.source.path] == emptyFile: // a writer has truncated it, and has yet to write
			previous = nil
			select {
			case <-events:
			case <-lost:
			case <-time.After(pollInterval):
			case <-ctx.Done():
			}
		case maps.Equal(now, previous):
			previous = nil
			_, _ = r.Reload() // it logs the outcome
			continue
		default:
			previous = now
		}
		if !pause(ctx, events) {
			return
		}
	}
}

// pause lets settleTime pass. Events do not prolong it, since a busy neighbour such as a log would do so for ever.
func pause(ctx context.Context, events <-chan fsnotify.Event) bool {
	for over := time.After(settleTime); ; {
		select {
		case <-events:
		case <-over:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

func (r *Reloader) loaded() contents {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.source.loaded
}
