package kubernetes

import (
	"net/netip"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// settings are some of those that relay check prints.
type settings struct {
	Upstream, Admin endpoint
	Listen          []endpoint
	Limits          map[string]any
}

type endpoint struct{ Address netip.AddrPort }

// openPort returns the port, if it can be reached from outside the Pod.
func (e endpoint) openPort(t *testing.T) int32 {
	t.Helper()
	if !e.Address.Addr().IsUnspecified() {
		t.Fatalf("%v cannot be reached from outside the Pod", e.Address)
	}
	return int32(e.Address.Port())
}

func (s settings) timeToStop(t *testing.T) (sum time.Duration) {
	for _, key := range []string{"drain_timeout", "close_timeout"} {
		text, _ := s.Limits[key].(string)
		timeout, err := time.ParseDuration(text)
		must(t, err)
		sum += timeout
	}
	return sum
}

func buildRelay(t *testing.T) string {
	relay := filepath.Join(t.TempDir(), "relay")
	build := exec.Command("go", "build", "-C", "../..", "-trimpath", "-ldflags=-s -w", "-o", relay, "./cmd/relay")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return relay
}

// settingsOf gives the real relay the sidecar's variables and its mounted ConfigMap, and returns what it makes of them.
func settingsOf(t *testing.T, relay string, pod core.PodSpec) (s settings) {
	t.Helper()
	sidecar, shared, root := pod.InitContainers[0], objectIn[core.ConfigMap](t, "config.yaml"), t.TempDir()
	for _, mount := range sidecar.VolumeMounts {
		i := slices.IndexFunc(pod.Volumes, func(v core.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			t.Fatalf("there is no volume %s", mount.Name)
		}
		if source := pod.Volumes[i].ConfigMap; source != nil && source.Name == shared.Name {
			must(t, os.MkdirAll(path.Join(root, mount.MountPath), 0o700))
			for name, text := range shared.Data {
				must(t, os.WriteFile(path.Join(root, mount.MountPath, name), []byte(text), 0o600))
			}
		}
	}
	var complaints strings.Builder
	check := exec.Command(relay, "check")
	check.Env, check.Stderr = []string{}, &complaints
	for _, v := range sidecar.Env {
		if v.ValueFrom != nil {
			v.Value = "what the Secret would hold"
		} else if path.IsAbs(v.Value) {
			v.Value = path.Join(root, v.Value)
		}
		check.Env = append(check.Env, v.Name+"="+v.Value)
	}
	out, err := check.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("relay check: %v\n%s", err, &complaints)
	}
	must(t, yaml.Unmarshal(out, &s))
	return s
}
