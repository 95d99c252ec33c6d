package reload

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"

	"snaprelay/conf"
)

func (f *fixture) inBackground(job func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { job(f.t.Context()) })
	f.t.Cleanup(running.Wait)
}

// watchVirtually follows the files with the test as the only source of events.
func (f *fixture) watchVirtually() (notify func()) {
	f.start(f.path(file), conf.Overrides{})
	events := make(chan fsnotify.Event)
	f.inBackground(func(ctx context.Context) { f.follow(ctx, events, nil, func(string) {}) })
	synctest.Wait()
	return func() { events <- fsnotify.Event{} }
}

// mount lays a config out as the kubelet does, or swaps it for another.
func (f *fixture) mount(version, text string) {
	f.write(version+"/"+file, text)
	f.must(os.Symlink(version, f.path("..data_tmp")))
	old, _ := os.Readlink(f.path("..data"))
	f.must(os.Rename(f.path("..data_tmp"), f.path("..data")))
	if old != "" {
		f.must(os.RemoveAll(f.path(old)))
		return
	}
	f.must(os.Remove(f.path(file)))
	f.must(os.Symlink("..data/"+file, f.path(file)))
}

// saves are the ways in which a file gets new contents.
var saves = map[string]func(f *fixture, text string){
	"in place": func(f *fixture, text string) { f.write(file, text) },
	"renamed over it": func(f *fixture, text string) {
		f.write(".relay.yaml.swp", text)
		f.must(os.Rename(f.path(".relay.yaml.swp"), f.path(file)))
	},
	"after a backup is moved away": func(f *fixture, text string) {
		f.must(os.Rename(f.path(file), f.path(file+"~")))
		f.write(file, text)
	},
	"by Kubernetes": func(f *fixture, text string) { f.mount(time.Now().Format("..2006_01_02_15_04_05.000000000"), text) },
}

func TestEachWayOfSavingIsNoticed(t *testing.T) {
	for name, save := range saves {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			save(f, withRate(1))
			f.start(f.path(file), conf.Overrides{})
			f.inBackground(f.Watch)
			for i, rate := range []int{2, 3} {
				save(f, withRate(rate))
				for deadline := time.Now().Add(30 * time.Second); len(f.rates()) <= i && time.Now().Before(deadline); {
					time.Sleep(10 * time.Millisecond)
				}
			}
			f.expectRates(2, 3)
		})
	}
}

func TestAChangeIsAppliedOnceItHasSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		notify := f.watchVirtually()
		f.write(file, withRate(2))
		// A log in the same folder raises events all the time.
		for range 3 * settleTime / time.Millisecond {
			notify()
			time.Sleep(time.Millisecond)
		}
		f.expectRates(2)

		f.write(file, withRate(2))
		notify()
		time.Sleep(time.Minute)
		f.expectRates(2)
	})
}

func TestAChangeWithNoEventIsFoundByPolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.watchVirtually()
		f.write(file, withRate(2))
		time.Sleep(pollInterval + 3*settleTime)
		f.expectRates(2)
	})
}

func TestAFileIsNotReadWhileItIsBeingWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		notify := f.watchVirtually()
		f.write(file, "")
		notify()
		time.Sleep(time.Minute)
		// The first two lines are a valid config, with no rate.
		var written string
		for line := range strings.Lines(withRate(2)) {
			written += line
			f.write(file, written)
			notify()
			time.Sleep(settleTime * 9 / 10)
		}
		time.Sleep(time.Minute)
		f.expectRates(2)
		f.expectLogged(0, "refused")
	})
}

func TestABrokenFileIsRefusedOnceAndTakenWhenMended(t *testing.T) {
	for want, spoil := range map[string]func(*fixture){
		"no such file": func(f *fixture) { f.must(os.Remove(f.path(file))) },
		"relay.yaml:2": func(f *fixture) { f.write(file, withRate(2)[:50]) },
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.watchVirtually()
			spoil(f)
			time.Sleep(time.Minute)
			f.expectRates()
			f.expectLogged(1, "the old settings stay", want)

			f.write(file, withRate(3))
			time.Sleep(time.Minute)
			f.expectRates(3)
		})
	}
}

func TestAReloadByRequestIsNotRepeatedByTheWatcher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		notify := f.watchVirtually()
		f.write(file, withRate(2))
		notify()
		_, err := f.Reload()
		f.must(err)
		time.Sleep(time.Minute)
		f.expectRates(2)
	})
}

func TestTheFilesThatAConfigNamesAreWatchedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.watchVirtually()
		f.write(file, strings.Replace(withRate(2), "7778'", "7778', output: frames, dictionary: data/samples", 1))
		time.Sleep(time.Minute)
		f.expectLogged(1, "the old settings stay", "data/samples")

		for i, samples := range []string{"the first sample messages", "the second sample messages"} {
			f.write("data/samples", samples)
			time.Sleep(time.Minute)
			if len(f.rates()) != i+1 || string(f.applied[i].Listen[0].Dictionary.Data) != samples {
				t.Fatalf("the relay was not given %q", samples)
			}
		}
	})
}
