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
	t.Parallel()
	for _, mode := range modes {
		for _, output := range outputs {
			t.Run(mode+"/"+output, func(t *testing.T) {
				t.Parallel()
				host, address := serve(t, boxesOption, "--mode="+mode)
				r := startRelay(t, address, nil)
				door := r.route(output, "")
				resident := join(t, door)
				r.awaitObjects(boxes + 1)
				host.expectNoErrors()
				visit(t, door).expectPlayed(boxes + 2)
				r.awaitObjects(boxes + 1) // the visitor has left, and so has its body
				resident.playOn()
				r.finish()
				resident.expectPlayed(boxes + 2)
				// A server that has stalled forgets a peer before it reads that peer's last calls, and logs two errors for each.
				if lines := host.Lines("ERROR"); len(lines) > 2*len(host.Lines("ERROR", "invalid peer cache")) {
					t.Errorf("the server logged %q", lines)
				}
			})
		}
	}
}

func TestEachLinkHasItsOwnCompression(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ host, client, output string }{
		{"range", "zlib", conf.Native}, {"zlib", "zstd", conf.Native}, {"zstd", "fastlz", conf.Native}, {"fastlz", "range", conf.Native},
		{"range", "zlib", conf.Frames}, {"zlib", "zstd", conf.Frames}, {"zstd", "fastlz", conf.Frames}, {"fastlz", "range", conf.Frames},
	} {
		t.Run(c.host+"/"+c.client+"/"+c.output, func(t *testing.T) {
			t.Parallel()
			host, address := serve(t, boxesOption, "--compress="+c.host)
			r := startRelay(t, address, func(cfg *conf.Config) { cfg.Upstream.Compression, cfg.Listen[0].Compression = c.host, c.client })
			client := join(t, r.route(c.output, c.client), "--compress="+c.client)
			client.playOn()
			r.finish()
			client.expectPlayed(boxes + 1)
			host.expectNoErrors()
			if strings.Contains(r.log.String(), "mismatch") {
				t.Error("the relay reports a mismatch")
			}
		})
	}
}

func TestAMismatchNamesTheEnginesCodec(t *testing.T) {
	t.Parallel()
	for codec, words := range map[string]string{
		"range": "range at the other end", "zlib": "zlib at the other end", "zstd": "zstd at the other end", "fastlz": "fastlz at the other end",
	} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			_, address := serve(t, boxesOption, "--compress="+codec)
			r := startRelay(t, address, nil)
			join(t, r.relay.Addrs()[0])
			eventually(t, "the host's codec is named", func() bool { return strings.Contains(r.log.String(), words) })
			if codec == "zstd" {
				return // a client with zstd sends nothing that shrinks
			}
			r = startRelay(t, address, nil)
			join(t, r.relay.Addrs()[0], "--compress="+codec)
			eventually(t, "the client's codec is named", func() bool { return strings.Contains(r.log.String(), words) })
		})
	}
}

func TestOrderedSnapshotsThatAreNotSplit(t *testing.T) {
	t.Parallel()
	for _, output := range outputs {
		t.Run(output, func(t *testing.T) {
			t.Parallel()
			host, address := serve(t, boxesOption, "--ordered=1")
			r := startRelay(t, address, func(cfg *conf.Config) {
				settings := cfg.Game.Settings.(*godot3.Settings)
				settings.AlwaysOrdered, settings.State[0].Split = true, false
			})
			client := join(t, r.route(output, ""), "--ordered=1")
			client.playOn()
			r.awaitObjects(map[string]int{conf.Native: 1, conf.Frames: boxes + 1}[output]) // frames rank its rows
			r.finish()
			if got := client.expectPlayed(boxes + 1); got.Updates%(boxes+1) != 0 {
				t.Errorf("%d updates are not a number of whole snapshots", got.Updates)
			}
			host.expectNoErrors()
		})
	}
}
