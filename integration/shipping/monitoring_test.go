package shipping

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/sim"
)

const monitoring = checkout + "deploy/monitoring/"

func TestPromtoolPassesTheAlerts(t *testing.T) {
	promtool := tool(t, "promtool")
	t.Parallel()
	output(t, promtool, "check", "rules", "--lint-fatal", monitoring+"alerts.yaml")
	output(t, promtool, "check", "config", monitoring+"prometheus.yaml")
	output(t, promtool, "test", "rules", "testdata/alerts_test.yaml")
}

func TestEveryAlertHasAUnitTest(t *testing.T) {
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, monitoring+"alerts.yaml"), -1) {
		if !strings.Contains(read(t, "testdata/alerts_test.yaml"), "- alertname: "+alert[1]+"\n") {
			t.Errorf("no test raises %s", alert[1])
		}
	}
}

// prometheus is the address of a running one.
type prometheus string

// startPrometheus runs the shipped config, but faster.
func startPrometheus(t *testing.T, binary, target string) prometheus {
	folder, address := t.TempDir(), freeTCPPort(t)
	config := strings.NewReplacer("127.0.0.1:9090", target, "15s", "500ms").Replace(read(t, monitoring+"prometheus.yaml"))
	write(t, filepath.Join(folder, "prometheus.yaml"), config+"global: {evaluation_interval: 500ms}\n")
	write(t, filepath.Join(folder, "alerts.yaml"), read(t, monitoring+"alerts.yaml"))
	program.Start(t, binary, "--config.file", folder+"/prometheus.yaml", "--storage.tsdb.path", folder+"/data", "--web.listen-address", address).
		Await("ready to receive web requests")
	return prometheus(address)
}

// gives returns an error unless the query has results, all of them numbers.
func (p prometheus) gives(query string) error {
	response, err := http.PostForm("http://"+string(p)+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result []struct{ Value [2]any } }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.Data.Result) == 0 {
		return errors.Join(fmt.Errorf("%s gives nothing. %s", query, answer.Error), err)
	}
	for _, sample := range answer.Data.Result {
		if value, err := strconv.ParseFloat(fmt.Sprint(sample.Value[1]), 64); err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("%s gives %v", query, sample.Value[1])
		}
	}
	return nil
}

func (p prometheus) await(t *testing.T, queries ...string) {
	t.Helper()
	await(t, func() (all error) {
		for _, query := range queries {
			all = errors.Join(all, p.gives(query))
		}
		return all
	})
}

// dashboardQueries returns what Grafana would ask, for the variables and for every panel.
func dashboardQueries(t *testing.T, instance string) (queries []string) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	text := strings.NewReplacer("$job", "snaprelay", "$instance", instance, "$__rate_interval", "5m").Replace(read(t, monitoring+"grafana.json"))
	must(t, json.Unmarshal([]byte(text), &dashboard))
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).ReplaceAllString(variable.Query, `count by ($2) ($1) unless on ($2) vector(1)`))
		}
	}
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("the panel %q asks nothing", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	return queries
}

// alertSeries returns a selector for each metric that the alerts use, and for each reason that they name.
func alertSeries(t *testing.T) (selectors []string) {
	pattern := regexp.MustCompile(`\b(up|snaprelay_\w+|process_\w+)\b(\{reason\W+([\w|]+)"\}|\{.*?\})?`)
	for _, rule := range regexp.MustCompile(`expr: .*`).FindAllString(read(t, monitoring+"alerts.yaml"), -1) {
		found := pattern.FindAllStringSubmatch(rule, -1)
		if found == nil {
			t.Errorf("no metric was found in %s", rule)
		}
		for _, use := range found {
			selectors = append(selectors, use[0])
			for reason := range strings.FieldsFuncSeq(use[3], func(r rune) bool { return r == '|' }) {
				selectors = append(selectors, fmt.Sprintf("%s{reason=%q}", use[1], reason))
			}
		}
	}
	return selectors
}

func TestTheDashboardAndTheAlertsWorkOnARealRelay(t *testing.T) {
	binary := tool(t, "prometheus")
	t.Parallel()
	// The host is a relay too, so that it can be killed.
	_, game := startHost(t, sim.HostOptions{Endless: true})
	host, upstream := program.Relay(t, program.Go(t, "cmd/relay"), fmt.Sprintf("{upstream: {address: '%v'}, listen: [{address: '127.0.0.1:0'}]}", game))
	relay, address := program.Relay(t, program.Go(t, "cmd/relay"), fmt.Sprintf(
		"{game: tessera, upstream: {address: '%v'}, listen: [{address: '127.0.0.1:0'}], admin: {address: '127.0.0.1:0'}, "+
			"limits: {players: 2}, shaping: {rate: 8kB/s}}", upstream))
	instance := adminOf(relay).String()
	p := startPrometheus(t, binary, instance)
	p.await(t, "up == 1") // a counter must be seen before it rises

	play(t, address, enet.Options{})
	_, leave := play(t, address, enet.Options{})
	p.await(t, "snaprelay_players == 2")
	if _, err := dial(t, address, enet.Options{}); err == nil {
		t.Fatal("a third player was admitted")
	}
	leave()
	p.await(t, append(dashboardQueries(t, instance), alertSeries(t)...)...)

	const raised = `ALERTS{alertname="Snaprelay%s"}`
	p.await(t, fmt.Sprintf(raised, "Full"), `absent(ALERTS{alertname=~"Snaprelay(NotScraped|Down|HostDown)"})`)
	host.Signal(syscall.SIGKILL)
	p.await(t, fmt.Sprintf(raised, "HostDown"))
	relay.Signal(syscall.SIGKILL)
	p.await(t, fmt.Sprintf(raised, "Down"))
}
