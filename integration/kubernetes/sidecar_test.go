package kubernetes

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
)

func TestTheManifestsAgreeWithTheRelay(t *testing.T) {
	relay := buildRelay(t)
	t.Run("pod", func(t *testing.T) { checkPod(t, relay) })
	t.Run("fleet", func(t *testing.T) { checkFleet(t, relay) })
}

func checkPod(t *testing.T, relay string) {
	pod := objectIn[core.Pod](t, "pod.yaml")
	sidecar, game := pod.Spec.InitContainers[0], pod.Spec.Containers[0]
	s := settingsOf(t, relay, pod.Spec)
	checkSidecar(t, s, pod.Spec, slices.DeleteFunc(game.Ports, func(p core.ContainerPort) bool { return p.HostPort == 0 }))
	checkPolicy(t, s, pod.Labels)

	// integration/shipping runs this command in the image.
	if !slices.Equal(sidecar.Lifecycle.PreStop.Exec.Command, []string{"relay", "drain", "1"}) || pod.Spec.ShareProcessNamespace != nil {
		t.Error("the relay would start to drain only after the game has gone")
	}
	held, grace := game.Lifecycle.PreStop.Sleep.Seconds, *pod.Spec.TerminationGracePeriodSeconds
	if seconds(held) < s.timeToStop(t) || held >= grace {
		t.Errorf("the game is held for %d s, want from %v to under %d s", held, s.timeToStop(t), grace)
	}
}

func checkFleet(t *testing.T, relay string) {
	server := objectIn[fleet](t, "fleet.yaml").Spec.Template.Spec
	pod := server.Template.Spec
	game := pod.Containers[0].Name
	var public []core.ContainerPort
	for _, p := range server.Ports {
		public = append(public, core.ContainerPort{ContainerPort: p.ContainerPort, Protocol: p.Protocol})
		if server.Container != game || p.Container != game {
			t.Errorf("the game server is %q and its port is on %q, want both on %q", server.Container, p.Container, game)
		}
	}
	s := settingsOf(t, relay, pod)
	checkSidecar(t, s, pod, public)
	checkPolicy(t, s, server.Template.Labels)
}

// checkSidecar checks what the Pod and the Fleet have in common. The public ports are those that the node maps.
func checkSidecar(t *testing.T, s settings, pod core.PodSpec, public []core.ContainerPort) {
	sidecar, players, admin := pod.InitContainers[0], s.Listen[0].openPort(t), s.Admin.openPort(t)
	if sidecar.RestartPolicy == nil || *sidecar.RestartPolicy != core.ContainerRestartPolicyAlways {
		t.Error("the relay is a plain init container, so the game never starts")
	}
	if !s.Upstream.Address.Addr().IsLoopback() {
		t.Errorf("the upstream %v is not in the Pod", s.Upstream.Address)
	}
	for probe, path := range map[*core.Probe]string{sidecar.StartupProbe: "/live", sidecar.LivenessProbe: "/live", sidecar.ReadinessProbe: "/ready"} {
		if probe == nil || probe.HTTPGet == nil || probe.HTTPGet.Path != path || probe.HTTPGet.Port.IntVal != admin {
			t.Errorf("a probe is %v, want %s on port %d", probe, path, admin)
		}
	}
	if len(public) != 1 || public[0].ContainerPort != players || public[0].Protocol != core.ProtocolUDP {
		t.Errorf("the node maps %+v, want only UDP port %d", public, players)
	}
	if slices.ContainsFunc(sidecar.Ports, func(p core.ContainerPort) bool { return p.HostPort != 0 }) {
		t.Error("the kubelet ignores a sidecar's hostPort")
	}
	if grace := *pod.TerminationGracePeriodSeconds; seconds(grace) <= s.timeToStop(t) {
		t.Errorf("the Pod is killed after %d s, and the relay may need %v", grace, s.timeToStop(t))
	}
}

func checkPolicy(t *testing.T, s settings, labels map[string]string) {
	policy := objectIn[networking.NetworkPolicy](t, "config.yaml").Spec
	if !maps.Equal(policy.PodSelector.MatchLabels, labels) {
		t.Errorf("the NetworkPolicy selects %v, and the Pod has %v", policy.PodSelector.MatchLabels, labels)
	}
	var allowed []string
	for _, rule := range policy.Ingress {
		if len(rule.Ports) == 0 {
			t.Error("a rule of the NetworkPolicy opens every port")
		}
		for _, p := range rule.Ports {
			allowed = append(allowed, fmt.Sprint(*p.Protocol, " ", p.Port))
		}
	}
	if want := []string{fmt.Sprint("UDP ", s.Listen[0].openPort(t)), fmt.Sprint("TCP ", s.Admin.openPort(t))}; !slices.Equal(allowed, want) {
		t.Errorf("the NetworkPolicy allows %v, want %v", allowed, want)
	}
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
