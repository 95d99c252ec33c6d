package godot4

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pion/webrtc/v4"

	"snaprelay/integration/internal/program"
)

// The engine runs the script, and signals to a real relay. Only the WebRTC connection is a stand-in.
func TestTheJoinScriptEndsHoweverItFails(t *testing.T) {
	command := findGodot(t)
	r, _ := startRelay(t, fmt.Sprintf("listen: [{transport: webrtc, address: %q, godot_peer: true}]", anyPort))
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.URL.Path {
		case "/silent/godot":
			<-r.Context().Done()
		case "/broken/godot":
			panic(http.ErrAbortHandler)
		case "/empty/godot":
			_, _ = io.WriteString(w, `{"sdp": ""}`)
		default:
			_, _ = io.WriteString(w, "<html>")
		}
	}))
	t.Cleanup(other.Close)

	const soon, never = 3, 600 // seconds of patience
	relay, offer := fmt.Sprint("http://", r.Addrs()[0]), someOffer()
	cases, wanted := map[string]any{}, map[string]string{}
	for name, c := range map[string]struct {
		url, fate string
		patience  int
		want      string
	}{
		"success":          {relay, "", never, "connected"},
		"a second join":    {relay + "/", "twice", never, "connected"},
		"ICE fails":        {relay, "ice fails", never, "connection failed"},
		"ICE stalls":       {relay, "ice stalls", soon, "in time"},
		"a channel closes": {relay, "channel closes", never, "connection failed"},
		"a refusal":        {relay, "other channels", never, "status 400"},
		"no WebRTC":        {relay, "no webrtc", never, "not available"},
		"no offer":         {relay, "no offer", soon, "no offer was made in time"},
		"a bad URL":        {"ftp://127.0.0.1", "", never, "URL is not usable"},
		"a silent server":  {other.URL + "/silent", "", soon, "did not answer in time"},
		"a broken server":  {other.URL + "/broken", "", never, "did not answer, or"},
		"another server":   {other.URL, "", never, "not a relay's"},
		"a useless answer": {other.URL + "/empty", "", never, "answer is not usable"},
	} {
		cases[name], wanted[name] = map[string]any{"url": c.url, "fate": c.fate, "patience": c.patience, "offer": offer}, c.want
	}

	folder := t.TempDir()
	if err := errors.Join(
		os.CopyFS(folder, os.DirFS("testdata/join")),
		os.WriteFile(filepath.Join(folder, "relay_join.gd"), must(os.ReadFile("../../web/godot/relay_join.gd")), 0o600),
		os.WriteFile(filepath.Join(folder, "cases.json"), must(json.Marshal(cases)), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	godot := program.Start(t, command[0], slices.Concat(command[1:], []string{"--headless", "--path", folder, "--script", "joins.gd"})...)
	var endings map[string][]string
	godot.Read(`{"`, &endings)
	for name, want := range wanted {
		if got := endings[name]; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s ended with %q, want %q", name, got, want)
		}
	}
	if faults := godot.Lines("SCRIPT ERROR"); len(faults) > 0 {
		t.Error(faults)
	}
}

func someOffer() string {
	connection := must(webrtc.NewPeerConnection(webrtc.Configuration{}))
	defer connection.Close()
	must(connection.CreateDataChannel("reliable", nil))
	return must(connection.CreateOffer(nil)).SDP
}
