package godot

import (
	"fmt"
	"strings"
	"testing"

	"snaprelay/conf"
	"snaprelay/games/godot3"
)

// boxes is enough for a snapshot to need fragments.
const boxes = 40

var boxesOption = fmt.Sprint("--boxes=", boxes)

func TestEveryModeWithAVisitor(t *testing.T) {
	for _, mode := range modes {
		for _, output := range outputs {
			t.Run(mode+"/"+output, func(t *testing.T) {
				t.Parallel()
				host, address := serve(t, boxesOption, "--mode="+mode)
				r := startRelay(t, address, nil)
				door, _ := r.route(output, "", nearby, 1)
				resident := play(t, door, 6)
				r.awaitObjects(boxes + 1)
				play(t, door, 2).expectPlayed(boxes + 2)
				r.awaitObjects(boxes + 1) // the visitor has left, and so has its body
				resident.expectPlayed(boxes + 2)
				host.expectNoErrors("server")
				r.expectAllDecoded()
			})
		}
	}
}

func TestEachLinkHasItsOwnCompression(t *testing.T) {
	for _, c := range []struct{ host, client, output string }{
		{"range", "zlib", conf.Native}, {"zlib", "zstd", conf.Native}, {"zstd", "range", conf.Native},
		{"none", "zlib", conf.Frames}, {"zstd", "zstd", conf.Frames},
	} {
		t.Run(c.host+"/"+c.client+"/"+c.output, func(t *testing.T) {
			t.Parallel()
			host, address := serve(t, boxesOption, "--compress="+c.host)
			r := startRelay(t, address, func(cfg *conf.Config) { cfg.Upstream.Compression, cfg.Listen[0].Compression = c.host, c.client })
			door, _ := r.route(c.output, c.client, nearby, 1)
			play(t, door, 2, "--compress="+c.client).expectPlayed(boxes + 1)
			host.expectNoErrors("server")
			r.expectAllDecoded()
			if strings.Contains(r.log.String(), "mismatch") {
				t.Error("the relay reports a mismatch")
			}
		})
	}
}

func TestAMismatchNamesTheEnginesCodec(t *testing.T) {
	for codec, words := range map[string]string{
		"range": "range at the other end", "zlib": "zlib at the other end", "zstd": "zstd at the other end", "fastlz": "uses FastLZ",
	} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			_, address := serve(t, boxesOption, "--compress="+codec)
			r := startRelay(t, address, nil)
			play(t, r.relay.Addrs()[0], 60)
			eventually(t, "the host's codec is named", func() bool { return strings.Contains(r.log.String(), words) })
			if codec == "zstd" {
				return // a client with zstd sends nothing that shrinks
			}
			r = startRelay(t, address, nil)
			play(t, r.relay.Addrs()[0], 60, "--compress="+codec)
			eventually(t, "the client's codec is named", func() bool { return strings.Contains(r.log.String(), words) })
		})
	}
}

func TestOrderedSnapshotsThatAreNotSplit(t *testing.T) {
	for _, output := range outputs {
		t.Run(output, func(t *testing.T) {
			t.Parallel()
			host, address := serve(t, boxesOption, "--ordered=1")
			r := startRelay(t, address, func(cfg *conf.Config) {
				settings := cfg.Game.Settings.(*godot3.Settings)
				settings.AlwaysOrdered, settings.State[0].Split = true, false
			})
			door, _ := r.route(output, "", nearby, 1)
			client := play(t, door, 2, "--ordered=1")
			r.awaitObjects(1)
			if got := client.expectPlayed(boxes + 1); got.Updates%(boxes+1) != 0 {
				t.Errorf("%d updates are not a number of whole snapshots", got.Updates)
			}
			host.expectNoErrors("server")
			r.expectAllDecoded()
		})
	}
}
