package logqueue

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type destination struct {
	open  chan struct{}
	err   error
	lines []string
}

func (d *destination) Write(line []byte) (int, error) {
	if <-d.open; d.err == nil {
		d.lines = append(d.lines, string(line))
	}
	return len(line), d.err
}

func TestAStalledDestinationCostsOnlyLines(t *testing.T) {
	for name, c := range map[string]struct{ size, kept int }{"many": {10, mostLines}, "large": {mostBytes / 8, 8}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				out, lost := &destination{open: make(chan struct{})}, uint64(0)
				q := New(out, func(n uint64) { lost += n })
				for i := range 1 + c.kept + 5 {
					fmt.Fprint(q, strings.Repeat(" ", c.size-5)+fmt.Sprintf("%5d", i))
					synctest.Wait()
				}
				if q.Dropped() != 5 {
					t.Errorf("%d lines are counted as dropped during the stall, want 5", q.Dropped())
				}
				close(out.open)
				q.Close(time.Second)
				if len(out.lines) != 1+c.kept || !strings.HasSuffix(out.lines[c.kept], fmt.Sprint(" ", c.kept)) || lost != 5 {
					t.Errorf("%d lines arrived and %d were reported lost, want the first %d and 5", len(out.lines), lost, 1+c.kept)
				}
			})
		})
	}
}

func TestAFailingDestinationIsCounted(t *testing.T) {
	out := &destination{open: make(chan struct{}), err: errors.New("no space left")}
	close(out.open)
	q := New(out, func(uint64) { t.Error("the destination is said to work") })
	if _, err := q.Write([]byte("a")); err != nil {
		t.Error(err)
	}
	if q.Close(time.Minute); q.Dropped() != 1 {
		t.Errorf("%d lines dropped, want 1", q.Dropped())
	}
}

func TestCloseGivesUpOnAStalledDestination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, began := &destination{open: make(chan struct{})}, time.Now()
		defer close(out.open)
		q := New(out, nil)
		fmt.Fprint(q, "a")
		if q.Close(time.Second); time.Since(began) != time.Second {
			t.Errorf("Close took %v, want 1s", time.Since(began))
		}
	})
}
