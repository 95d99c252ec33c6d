// Package deploy_test checks that the files for deployment agree with the relay's config and with each other.
package deploy_test

import (
	"net"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"snaprelay/conf"
)

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// setting returns the group of the last line that matches the pattern.
func setting(t *testing.T, file, pattern string) string {
	t.Helper()
	found := regexp.MustCompile("(?m)^"+pattern+"$").FindAllStringSubmatch(read(t, file), -1)
	if found == nil {
		t.Fatalf("%s has no line like %s", file, pattern)
	}
	return found[len(found)-1][1]
}

// load reads a config as the relay would, with or without RELAY_ADMIN_TOKEN.
func load(t *testing.T, file string, hasToken bool) *conf.Config {
	t.Helper()
	var overrides conf.Overrides
	if hasToken {
		overrides.AdminToken = strings.Repeat("t", conf.MinSecretBytes)
	}
	c, err := conf.Load(file, overrides)
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Warnings) > 0 {
		t.Errorf("%s warns: %v", file, c.Warnings)
	}
	return c
}

// openPort returns the port of an address that can be reached from outside a container.
func openPort(t *testing.T, address string) int {
	t.Helper()
	_, text, _ := net.SplitHostPort(address)
	port, err := strconv.Atoi(text)
	if err != nil || conf.IsLoopback(address) {
		t.Fatalf("%q cannot be reached from outside the container", address)
	}
	return port
}

func timeToStop(c *conf.Config) time.Duration { return c.Limits.DrainTimeout + c.Limits.CloseTimeout }

func checkGrace(t *testing.T, text string, c *conf.Config) {
	t.Helper()
	if grace, err := time.ParseDuration(text); err != nil || grace <= timeToStop(c) {
		t.Errorf("the relay is killed after %q, and may need %v", text, timeToStop(c))
	}
}

func TestSystemdUnit(t *testing.T) {
	const unit = "systemd/snaprelay.service"
	c := load(t, "systemd/relay.yaml", false)
	checkGrace(t, setting(t, unit, `TimeoutStopSec=(.*)`), c)
	if reads, kept := setting(t, unit, `Environment=RELAY_CONFIG=(.*)`), setting(t, "packages/nfpm.yaml", `.* dst: (\S+), type: config.*`); reads != kept {
		t.Errorf("the unit reads %s, and the package's config is %s", reads, kept)
	}
}

func TestCompose(t *testing.T) {
	type port struct {
		Target   int
		Protocol string
		HostIP   string `yaml:"host_ip"`
	}
	var file struct {
		Services map[string]struct {
			DependsOn   []string `yaml:"depends_on"`
			Grace       string   `yaml:"stop_grace_period"`
			Environment map[string]string
			Volumes     []string
			Ports       []port
			Healthcheck struct{ Test []string }
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, "compose/compose.yaml")), &file); err != nil {
		t.Fatal(err)
	}
	relay := file.Services["relay"]
	mount := strings.Split(relay.Volumes[0], ":")
	config := strings.Replace(relay.Environment["RELAY_CONFIG"], mount[1], mount[0], 1)
	c := load(t, path.Join("compose", config), relay.Environment["RELAY_ADMIN_TOKEN"] != "")
	checkGrace(t, relay.Grace, c)

	host, _, _ := net.SplitHostPort(c.Upstream.Address)
	if game, ok := file.Services[host]; !ok || len(game.Ports) > 0 {
		t.Errorf("the upstream %q must be a service that publishes no port", host)
	}
	if !slices.Contains(relay.DependsOn, host) {
		t.Error("the game may be stopped before the relay has drained")
	}
	admin := openPort(t, c.Admin.Address)
	want := []port{{openPort(t, c.Listen[0].Address), "udp", ""}, {admin, "tcp", "127.0.0.1"}}
	if !slices.Equal(relay.Ports, want) {
		t.Errorf("it publishes %v, want %v", relay.Ports, want)
	}
	if want := []string{"CMD", "relay", "health"}; !slices.Equal(relay.Healthcheck.Test, want) {
		t.Errorf("the health check is %v, want %v: the image has no other program", relay.Healthcheck.Test, want)
	}
}
