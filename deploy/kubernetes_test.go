package deploy_test

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"snaprelay/conf"
)

// These types hold the fields that are checked. Their tags are Kubernetes' names.

type metadata struct {
	Name   string
	Labels map[string]string
}

type pod struct {
	Metadata metadata
	Spec     struct {
		Grace      int         `json:"terminationGracePeriodSeconds"`
		Sidecars   []container `json:"initContainers"`
		Containers []container
		Volumes    []volume
	}
}

type volume struct {
	Name      string
	ConfigMap metadata `json:"configMap"`
}

type container struct {
	Name          string
	RestartPolicy string `json:"restartPolicy"`
	Env           []struct{ Name, Value string }
	Ports         []containerPort
	Mounts        []struct {
		Name string
		Path string `json:"mountPath"`
	} `json:"volumeMounts"`
	Startup   probe `json:"startupProbe"`
	Liveness  probe `json:"livenessProbe"`
	Readiness probe `json:"readinessProbe"`
	Lifecycle struct {
		PreStop struct {
			Exec  struct{ Command []string }
			Sleep struct{ Seconds int }
		} `json:"preStop"`
	}
}

type containerPort struct {
	Container string // in Agones only
	Port      int    `json:"containerPort"`
	HostPort  int    `json:"hostPort"`
	Protocol  string
}

type probe struct {
	Get request `json:"httpGet"`
}

type request struct {
	Path string
	Port int
}

type configMap struct {
	Metadata metadata
	Data     map[string]string
}

type networkPolicy struct {
	Spec struct {
		Selector struct {
			Labels map[string]string `json:"matchLabels"`
		} `json:"podSelector"`
		Ingress []struct{ Ports []allowedPort }
	}
}

type allowedPort struct {
	Port     int
	Protocol string
}

func decode(t *testing.T, name string, documents ...any) {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(read(t, path.Join("kubernetes", name))))
	for _, document := range documents {
		if err := decoder.Decode(document); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
}

// configOf follows RELAY_CONFIG through the relay's mounts to the ConfigMap.
func configOf(t *testing.T, p pod, shared configMap) *conf.Config {
	t.Helper()
	relay := p.Spec.Sidecars[0]
	env := map[string]string{}
	for _, v := range relay.Env {
		env[v.Name] = v.Value
	}
	_, hasToken := env["RELAY_ADMIN_TOKEN"]
	folder, name := path.Split(env["RELAY_CONFIG"])
	for _, mount := range relay.Mounts {
		holdsConfig := func(v volume) bool { return v.Name == mount.Name && v.ConfigMap.Name == shared.Metadata.Name }
		if mount.Path == path.Clean(folder) && slices.ContainsFunc(p.Spec.Volumes, holdsConfig) {
			file := filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(file, []byte(shared.Data[name]), 0o600); err != nil {
				t.Fatal(err)
			}
			return load(t, file, hasToken)
		}
	}
	t.Fatalf("the ConfigMap is not mounted at %q", folder)
	return nil
}

// checkSidecar checks what the Pod and the Fleet have in common. The public ports are those that the node maps.
func checkSidecar(t *testing.T, p pod, public []containerPort) *conf.Config {
	t.Helper()
	var shared configMap
	var policy networkPolicy
	decode(t, "config.yaml", &shared, &policy)
	c := configOf(t, p, shared)
	players, admin := openPort(t, c.Listen[0].Address), openPort(t, c.Admin.Address)

	relay := p.Spec.Sidecars[0]
	if relay.RestartPolicy != "Always" {
		t.Error("the relay is a plain init container, so the game never starts")
	}
	if !conf.IsLoopback(c.Upstream.Address) {
		t.Errorf("the upstream %s is not in the Pod", c.Upstream.Address)
	}
	probes := []request{relay.Startup.Get, relay.Liveness.Get, relay.Readiness.Get}
	if want := []request{{"/live", admin}, {"/live", admin}, {"/ready", admin}}; !slices.Equal(probes, want) {
		t.Errorf("the probes ask %v, want %v", probes, want)
	}

	if len(public) != 1 || public[0].Port != players || public[0].Protocol != "UDP" {
		t.Errorf("the node maps %+v, want only UDP port %d", public, players)
	}
	if slices.ContainsFunc(relay.Ports, func(p containerPort) bool { return p.HostPort != 0 }) {
		t.Error("the kubelet ignores a sidecar's hostPort")
	}
	if !maps.Equal(policy.Spec.Selector.Labels, p.Metadata.Labels) {
		t.Errorf("the NetworkPolicy selects %v, and the Pod has %v", policy.Spec.Selector.Labels, p.Metadata.Labels)
	}
	var allowed []allowedPort
	for _, rule := range policy.Spec.Ingress {
		if len(rule.Ports) == 0 {
			t.Error("a rule of the NetworkPolicy opens every port")
		}
		allowed = append(allowed, rule.Ports...)
	}
	if want := []allowedPort{{players, "UDP"}, {admin, "TCP"}}; !slices.Equal(allowed, want) {
		t.Errorf("the NetworkPolicy allows %v, want %v", allowed, want)
	}

	if seconds(p.Spec.Grace) <= timeToStop(c) {
		t.Errorf("the Pod is killed after %d s, and the relay may need %v", p.Spec.Grace, timeToStop(c))
	}
	return c
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func TestPod(t *testing.T) {
	var p pod
	decode(t, "pod.yaml", &p)
	relay, game := p.Spec.Sidecars[0], p.Spec.Containers[0]
	public := slices.DeleteFunc(game.Ports, func(p containerPort) bool { return p.HostPort == 0 })
	c := checkSidecar(t, p, public)

	if !slices.Contains(relay.Lifecycle.PreStop.Exec.Command, "kill -TERM 1") {
		t.Error("the relay would start to drain only after the game has gone")
	}
	if held := game.Lifecycle.PreStop.Sleep.Seconds; seconds(held) < timeToStop(c) || held >= p.Spec.Grace {
		t.Errorf("the game is held for %d s, want from %v to under %d s", held, timeToStop(c), p.Spec.Grace)
	}
}

func TestFleet(t *testing.T) {
	var fleet struct {
		Spec struct {
			Template struct {
				Spec struct {
					Container string
					Ports     []containerPort
					Template  pod
				}
			}
		}
	}
	decode(t, "fleet.yaml", &fleet)
	server := fleet.Spec.Template.Spec
	checkSidecar(t, server.Template, server.Ports)

	game := server.Template.Spec.Containers[0].Name
	if server.Container != game || server.Ports[0].Container != game {
		t.Errorf("the game server is %q and its port is on %q, want both on %q", server.Container, server.Ports[0].Container, game)
	}
}
