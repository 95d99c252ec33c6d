package program

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Log collects a log, and prints it if the test fails.
type Log struct {
	t    testing.TB
	mu   sync.Mutex
	text []byte
}

// NewLog returns an empty log.
func NewLog(t testing.TB) *Log {
	l := &Log{t: t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("log:\n" + l.String())
		}
	})
	return l
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	return len(p), nil
}

func (l *Log) String() string { return strings.Join(l.Lines(), "") }

// Lines returns the whole lines that contain every phrase.
func (l *Log) Lines(phrases ...string) (found []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range strings.Lines(string(l.text)) {
		lacks := func(phrase string) bool { return !strings.Contains(line, phrase) }
		if !lacks("\n") && !slices.ContainsFunc(phrases, lacks) {
			found = append(found, line)
		}
	}
	return found
}

// Await returns the first line that contains every phrase, once there is one.
func (l *Log) Await(phrases ...string) string {
	l.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if lines := l.Lines(phrases...); len(lines) > 0 {
			return lines[0]
		}
	}
	l.t.Fatalf("no line of the log has %q", phrases)
	return ""
}

// Read decodes the first line of JSON that contains a phrase.
func (l *Log) Read(phrase string, into any) {
	l.t.Helper()
	if err := json.Unmarshal([]byte(l.Await(phrase)), into); err != nil {
		l.t.Fatal(err)
	}
}
