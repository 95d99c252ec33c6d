package shipping

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

type imageConfig struct {
	User                 string
	Env, Entrypoint, Cmd []string
	ExposedPorts         map[string]struct{}
	Labels               map[string]string
	Healthcheck          struct {
		Test              []string
		Interval, Timeout time.Duration
	}
}

// dockerfileConfig returns the config that an engine would make of the last stage. It fails at whatever it does not know.
func dockerfileConfig(t *testing.T) imageConfig {
	_, stage, found := strings.Cut(read(t, checkout+"Dockerfile"), "\nFROM scratch\nCOPY --from=build /image /\nARG VERSION=unknown\n")
	if !found {
		t.Fatal("the last stage does not start from the files of scripts/image-root.sh alone")
	}
	list := func(text string) (words []string) {
		must(t, json.Unmarshal([]byte(text), &words))
		return words
	}
	duration := func(text string) time.Duration {
		d, err := time.ParseDuration(text)
		must(t, err)
		return d
	}
	c := imageConfig{ExposedPorts: map[string]struct{}{}, Labels: map[string]string{}}
	for line := range strings.Lines(strings.ReplaceAll(stage, "$VERSION", version)) {
		health := regexp.MustCompile(`^HEALTHCHECK --interval=(\S+) --timeout=(\S+) CMD (.*)`).FindStringSubmatch(line)
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case word == "" || word == "#":
		case word == "USER":
			c.User = rest
		case word == "ENV":
			c.Env = append(c.Env, rest)
		case word == "EXPOSE":
			c.ExposedPorts[rest] = struct{}{}
		case word == "ENTRYPOINT":
			c.Entrypoint = list(rest)
		case word == "CMD":
			c.Cmd = list(rest)
		case word == "LABEL":
			name, quoted, _ := strings.Cut(rest, "=")
			value, err := strconv.Unquote(quoted)
			must(t, err)
			c.Labels[name] = value
		case health != nil:
			c.Healthcheck.Interval, c.Healthcheck.Timeout = duration(health[1]), duration(health[2])
			c.Healthcheck.Test = append([]string{"CMD"}, list(health[3])...)
		default:
			t.Fatalf("make image has nothing like %q", line)
		}
	}
	return c
}

func TestTheDockerfileBuildsAsMakeDoes(t *testing.T) {
	release := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(read(t, checkout+"go.mod"))[1]
	for _, line := range []string{"\nFROM golang:" + release + "-", "\nRUN make wasm && scripts/image-root.sh \"$VERSION\" /image\n"} {
		if !strings.Contains(read(t, checkout+"Dockerfile"), line) {
			t.Errorf("the Dockerfile lacks %q", line)
		}
	}
}
