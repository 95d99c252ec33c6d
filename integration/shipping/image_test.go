package shipping

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/sim"
)

const version = "v1.2.3-test"

// image is an unpacked one.
type image struct {
	root   string
	config imageConfig
}

func TestTheImage(t *testing.T) {
	skopeo := tool(t, "skopeo")
	t.Parallel()
	dist := t.TempDir()
	output(t, "env", "-u", "IMAGE", "PLATFORMS=windows/amd64 linux/"+runtime.GOARCH, checkout+"scripts/image.sh", version, dist)
	archive := filepath.Join(dist, "snaprelay-"+version+"-image.tar")
	i := unpack(t, skopeo, "oci-archive:"+archive+":snaprelay:local")

	t.Run("is what the Dockerfile describes", func(t *testing.T) {
		if want := dockerfileConfig(t); !reflect.DeepEqual(i.config, want) {
			t.Errorf("make image gives\n%+v\nand the Dockerfile\n%+v", i.config, want)
		}
	})
	t.Run("reads as Docker's archive too", func(t *testing.T) {
		if other := unpack(t, skopeo, "docker-archive:"+archive+":snaprelay:local"); !reflect.DeepEqual(other.config, i.config) {
			t.Errorf("its config is %+v, want %+v", other.config, i.config)
		}
	})
	t.Run("holds one program, the licences and the authorities", i.checkFiles)
	t.Run("relays a game", i.checkRelaying)
}

// unpack has skopeo choose this machine's image and check its digests.
func unpack(t *testing.T, skopeo, source string) image {
	blobs, i := t.TempDir(), image{root: t.TempDir()}
	output(t, skopeo, "--insecure-policy", "--tmpdir", t.TempDir(), "copy", source, "dir:"+blobs)
	type blob struct{ Digest string }
	file := func(b blob) string { return filepath.Join(blobs, strings.TrimPrefix(b.Digest, "sha256:")) }
	var manifest struct {
		Config blob
		Layers []blob
	}
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(blobs, "manifest.json"))), &manifest))
	var settings struct{ Config json.RawMessage }
	must(t, json.Unmarshal([]byte(read(t, file(manifest.Config))), &settings))
	strict := json.NewDecoder(strings.NewReader(string(settings.Config)))
	strict.DisallowUnknownFields()
	must(t, strict.Decode(&i.config))
	for _, layer := range manifest.Layers {
		output(t, "tar", "-xpf", file(layer), "-C", i.root)
	}
	must(t, os.Chmod(i.root, 0o755))
	return i
}

func (i image) checkFiles(t *testing.T) {
	var programs []string
	must(t, fs.WalkDir(os.DirFS(i.root), ".", func(name string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		if err == nil && !entry.IsDir() && info.Mode()&0o111 != 0 {
			programs = append(programs, name)
		}
		return err
	}))
	if !slices.Equal(programs, []string{"usr/local/bin/relay"}) {
		t.Errorf("its programs are %v", programs)
	}
	for file, phrase := range map[string]string{
		"usr/share/doc/snaprelay/copyright":           "MIT",
		"usr/share/doc/snaprelay/licences/go/LICENSE": "The Go Authors",
		"usr/share/doc/snaprelay/licences/MODULES":    "github.com/pion/webrtc",
		"etc/passwd": ":" + i.config.User + ":",
	} {
		if !strings.Contains(read(t, filepath.Join(i.root, file)), phrase) {
			t.Errorf("%s lacks %q", file, phrase)
		}
	}
	authorities := read(t, i.root+"/etc/ssl/certs/ca-certificates.crt") // the first place that Go looks
	if n := strings.Count(authorities, "BEGIN CERTIFICATE"); n < 50 || !x509.NewCertPool().AppendCertsFromPEM([]byte(authorities)) {
		t.Errorf("its %d authorities are too few, or unreadable", n)
	}
}

// checkRelaying does what an engine would: the relay is process 1, in the image's root, with the image's user and variables.
func (i image) checkRelaying(t *testing.T) {
	user, group, _ := strings.Cut(i.config.User, ":")
	if id, err := strconv.Atoi(user); err != nil || id == 0 {
		t.Fatalf("the user %q is root, or not a number", user)
	}
	become, join := []string{"--setuid", user, "--setgid", group}, []string{"--setuid", user, "--setgid", group}
	if os.Getuid() != 0 {
		become, join = []string{"--map-user", user, "--map-group", group}, []string{"--user", "--preserve-credentials"}
	}
	unshare := slices.Concat([]string{tool(t, "unshare"), "--pid", "--kill-child", "--mount-proc"}, become)
	if out, err := exec.Command(unshare[0], append(unshare[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("this machine allows no namespaces: %v: %s", err, out)
	}

	host, upstream := startHost(t, sim.HostOptions{})
	must(t, os.Mkdir(i.root+"/proc", 0o555))
	write(t, i.root+"/etc/snaprelay/relay.yaml", fmt.Sprintf(
		"{game: tessera, upstream: {address: '%v'}, listen: [{address: '127.0.0.1:0'}], admin: {address: '%v'}, limits: {drain_timeout: 1h}}",
		upstream, freeTCPPort(t)))
	env := slices.Concat([]string{"-i", "RELAY_CONFIG=/etc/snaprelay/relay.yaml"}, i.config.Env)
	relay := program.Start(t, "env", slices.Concat(env, unshare, []string{"--root", i.root}, i.config.Entrypoint, i.config.Cmd)...)
	pid := childOf(t, relay)
	client, leave := play(t, relay.Address(), enet.Options{})
	expectWholeGame(t, host, client)

	inside := func(command ...string) string {
		t.Helper()
		return output(t, slices.Concat([]string{"env"}, env, []string{tool(t, "nsenter"), "--target", pid, "--pid", "--mount", "--root"}, join, command)...)
	}
	if status := read(t, "/proc/"+pid+"/status"); strings.Contains(status, "Uid:\t0\t") || !strings.Contains(status, "CapEff:\t0000000000000000") {
		t.Errorf("the relay is privileged:\n%s", status)
	}
	if got := inside("relay", "version"); !strings.Contains(got, version) {
		t.Errorf("its version is %q", got)
	}
	adminOf(relay)
	if got := inside(i.config.Healthcheck.Test[1:]...); got != "live\n" {
		t.Errorf("the health check says %q", got)
	}
	inside("relay", "drain", "1") // the preStop of pod.yaml
	relay.Await("draining")
	leave()
	relay.ExpectSuccess()
}

// childOf returns the id of what unshare has started, and ends that with the test: a change of user cancels --kill-child.
func childOf(t *testing.T, unshare *program.Process) string {
	var pid int
	await(t, func() error {
		_, err := fmt.Sscan(read(t, fmt.Sprintf("/proc/%d/task/%[1]d/children", unshare.ID())), &pid)
		return err
	})
	child, err := os.FindProcess(pid)
	must(t, err)
	t.Cleanup(func() { _ = child.Kill() }) // it has usually exited
	return strconv.Itoa(pid)
}
