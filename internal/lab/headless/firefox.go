package headless

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Nothing leaves the machine: no name lookups, and no multicast for WebRTC's .local names.
const quietPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("media.peerconnection.ice.obfuscate_host_addresses", false);
user_pref("media.peerconnection.ice.tcp", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("fission.autostart", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.newtab.preload", false);
user_pref("devtools.jsonview.enabled", false);
`

// Only a page that may use a microphone gets more than the default route's address.
const loopbackPreferences = `
user_pref("media.peerconnection.ice.loopback", true);
user_pref("permissions.default.microphone", 1);
`

// keeper ends Firefox and removes its profile when standard input closes, however the tests have ended.
const keeper = `"$0" --headless --no-remote --remote-debugging-port 0 --profile "$1" & read -r _; kill $!; wait; rm -rf "$1"`

var shared struct {
	sync.Once
	session *bidi
	stop    func() // never called, but it keeps the keeper's input open
	err     error
}

func openInSharedFirefox(t testing.TB, program, url string) tab {
	t.Helper()
	shared.Do(func() { shared.session, shared.stop, shared.err = startFirefox(program, loopbackPreferences) })
	if shared.err != nil {
		t.Fatalf("starting Firefox: %v", shared.err)
	}
	return openWindow(t, shared.session, url)
}

func openInStockFirefox(t testing.TB, program, url string) tab {
	t.Helper()
	session, stop, err := startFirefox(program, "")
	if err != nil {
		t.Fatalf("starting Firefox: %v", err)
	}
	t.Cleanup(stop)
	return openWindow(t, session, url)
}

func startFirefox(program, preferences string) (session *bidi, stop func(), err error) {
	profile, err := os.MkdirTemp("", "firefox")
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.Command("sh", "-c", keeper, program, profile)
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StderrPipe()
	if err := errors.Join(inputErr, outputErr, os.WriteFile(filepath.Join(profile, "user.js"), []byte(quietPreferences+preferences), 0o600), cmd.Start()); err != nil {
		return nil, nil, err
	}
	stop = sync.OnceFunc(func() {
		input.Close()
		_ = cmd.Wait() // it has been killed
	})
	defer time.AfterFunc(2*patience, stop).Stop()
	var printed []string
	for lines := bufio.NewScanner(output); lines.Scan(); printed = append(printed, lines.Text()) {
		if _, address, found := strings.Cut(lines.Text(), "WebDriver BiDi listening on "); found {
			go io.Copy(io.Discard, output) //nolint:errcheck // it ends with Firefox
			if session, err = dialBiDi(address); err != nil {
				stop()
			}
			return session, stop, err
		}
	}
	stop()
	return nil, nil, fmt.Errorf("it did not listen, and printed %q", printed)
}

type firefoxTab struct {
	session *bidi
	context string
}

func openWindow(t testing.TB, session *bidi, url string) tab {
	t.Helper()
	call := func(method string, params object) (result struct{ Context, UserContext string }) {
		t.Helper()
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := session.call(ctx, method, params, &result); err != nil {
			t.Fatalf("Firefox: %v", err)
		}
		return result
	}
	user := call("browser.createUserContext", object{}).UserContext
	t.Cleanup(func() { call("browser.removeUserContext", object{"userContext": user}) })
	window := call("browsingContext.create", object{"type": "window", "userContext": user}).Context
	t.Cleanup(session.listen(window, func(text string) { t.Logf("console: %s", text) }))
	call("browsingContext.navigate", object{"context": window, "url": url, "wait": "complete"})
	return firefoxTab{session, window}
}

func (f firefoxTab) evaluate(ctx context.Context, expression string) (string, error) {
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := f.session.call(ctx, "script.evaluate", object{"expression": expression, "awaitPromise": true, "target": object{"context": f.context}}, &outcome)
	if outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, err
}

func (f firefoxTab) screenshot(ctx context.Context) ([]byte, error) {
	var picture struct{ Data []byte }
	err := f.session.call(ctx, "browsingContext.captureScreenshot", object{"context": f.context}, &picture)
	return picture.Data, err
}
