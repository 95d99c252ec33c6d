package shipping

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/selfsigned"
	"snaprelay/internal/lab/sim"
)

const (
	unitName    = "snaprelay.service"
	credentials = "/run/credentials/" + unitName
)

// unitSettings returns each value of a key of the unit.
func unitSettings(t *testing.T, key string) (values []string) {
	for line := range strings.Lines(read(t, checkout+"deploy/systemd/"+unitName)) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), key+"="); ok {
			values = append(values, strings.ReplaceAll(value, "%n", unitName))
		}
	}
	return values
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze := tool(t, "systemd-analyze")
	t.Parallel()
	// It checks that the programs exist, and the relay is not installed.
	unit, text := filepath.Join(t.TempDir(), unitName), read(t, checkout+"deploy/systemd/"+unitName)
	write(t, unit, strings.NewReplacer("=relay ", "="+program.Go(t, "cmd/relay")+" ", "=kill ", "=true ").Replace(text))
	// A key or a value that it does not know is only a warning. Those about the machine's other units do not count.
	if complaints := output(t, analyze, "verify", unit); strings.Contains(complaints, unitName) {
		t.Error(complaints)
	}
	output(t, analyze, "security", "--offline=true", "--threshold=20", unit) // an exposure of 2.0 in 10
}

func TestTheServiceStartsWithoutAKey(t *testing.T) {
	for _, credential := range unitSettings(t, "LoadCredential") {
		name, _, _ := strings.Cut(credential, ":")
		if !slices.ContainsFunc(unitSettings(t, "SetCredential"), regexp.MustCompile("^"+regexp.QuoteMeta(name)+":.").MatchString) {
			t.Errorf("%s has no default, so systemd refuses to start the service while its file is missing", name)
		}
	}
}

// The test stands in for systemd, with a folder of its own for the credentials.
func TestTheStockConfigCanServeTheUnitsCredentials(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the relay")
	}
	t.Parallel()
	host, upstream := startHost(t, sim.HostOptions{})
	folder, config := filepath.Join(t.TempDir(), "credentials"), filepath.Join(t.TempDir(), "relay.yaml")
	here := strings.NewReplacer(credentials, folder, "relay ", program.Go(t, "cmd/relay")+" ")
	uncommented := regexp.MustCompile(`# (tls:|  \w+_file:)`).ReplaceAllString(read(t, checkout+"deploy/systemd/relay.yaml"), "$1")
	write(t, config, strings.ReplaceAll(uncommented, credentials, folder))
	command := func(key string) []string {
		env := []string{"env", "RELAY_CONFIG=" + config, "RELAY_UPSTREAM=" + upstream.String(), "RELAY_LISTEN=127.0.0.1:0", "RELAY_ADMIN=none"}
		return append(env, strings.Fields(here.Replace(unitSettings(t, key)[0]))...)
	}

	pair := selfsigned.For(t, "relay.test")
	sources := map[string]string{"/etc/snaprelay/tls/cert.pem": pair.Cert, "/etc/snaprelay/tls/key.pem": pair.Key}
	for _, credential := range unitSettings(t, "LoadCredential") {
		name, source, _ := strings.Cut(credential, ":")
		write(t, filepath.Join(folder, name), read(t, sources[source]))
	}
	relay := program.Start(t, "env", command("ExecStart")[1:]...)
	var trust enet.Options
	trust.TLS.On, trust.TLS.Fingerprint = true, pair.Fingerprint
	client, _ := play(t, relay.Address(), trust)
	expectWholeGame(t, host, client)
	relay.Stop(syscall.SIGINT)

	output(t, command("ExecReload")...)
	must(t, os.RemoveAll(folder))
	if got := output(t, command("ExecReload")...); !strings.Contains(got, "not checked") {
		t.Errorf("where the credentials are hidden, the check before a reload says %q", got)
	}
}
