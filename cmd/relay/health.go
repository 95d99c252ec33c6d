package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"snaprelay/conf"
	"snaprelay/conf/keys"
)

// healthCommand fails with 1 whatever the cause, since Docker reserves 2.
type healthCommand struct {
	Config       string        `short:"c" env:"RELAY_CONFIG" placeholder:"FILE" help:"The relay's config, for its admin.address."`
	Admin        string        `env:"RELAY_ADMIN" placeholder:"HOST:PORT" help:"The relay's admin listener. It overrides the config."`
	Ready        bool          `help:"Ask whether the relay admits players, and not only whether it is alive."`
	IfConfigured bool          `help:"Succeed if there is no admin listener to ask."`
	Timeout      time.Duration `default:"2s" help:"How long to wait for the answer."`
}

func (c *healthCommand) Validate() error {
	if c.Timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	return nil
}

func (c *healthCommand) Run() error {
	address, err := c.adminAddress()
	if err != nil {
		return err
	}
	if address == "" {
		const none = "there is no admin listener to ask: set admin.address, or RELAY_ADMIN"
		if !c.IfConfigured {
			return errors.New(none)
		}
		fmt.Println(none)
		return nil
	}
	probe := "live"
	if c.Ready {
		probe = "ready"
	}
	// Only the relay is asked: a transport of our own uses no proxy, and no redirect is followed.
	client := http.Client{
		Timeout: c.Timeout, Transport: &http.Transport{},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Get("http://" + address + "/" + probe)
	if err != nil {
		return fmt.Errorf("no answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("not %s: %s answered %d", probe, address, response.StatusCode)
	}
	fmt.Println(probe)
	return nil
}

// adminAddress returns where this machine reaches the listener, or "" if it is off.
func (c *healthCommand) adminAddress() (text string, err error) {
	if text = c.Admin; text == "" && c.Config != "" {
		if text, err = adminAddressIn(c.Config); err != nil {
			return "", err
		}
	}
	if text = strings.TrimSpace(text); text == "" || keys.Fold(text) == conf.AdminOff || keys.Fold(text) == "off" {
		return "", nil
	}
	address, err := conf.ParseListenAddress(text)
	if err != nil {
		return "", fmt.Errorf("the admin address: %w", err)
	}
	host, port, _ := net.SplitHostPort(address)
	if port == "0" {
		return "", fmt.Errorf("the admin address %s leaves the port to chance; give the one in the relay's log with --admin", address)
	}
	loopback := map[string]string{"0.0.0.0": "127.0.0.1", "::": "::1"}
	return net.JoinHostPort(cmp.Or(loopback[host], host), port), nil
}

// adminAddressIn reads only that key. A relay that has refused a bad edit elsewhere in the file is still healthy.
func adminAddressIn(file string) (string, error) {
	data, err := keys.ReadFile(file, keys.MaxFileBytes)
	if err != nil {
		return "", fmt.Errorf("cannot read the config: %w", err)
	}
	var document keys.Document
	var text string
	root := document.Parse(file, data)
	known := len(document.Problems())
	if root == nil {
		known = 0
	} else if n := root.Get("admin").Get("address"); n != nil {
		keys.Value("address", &text, keys.FreeText("HOST:PORT", "give HOST:PORT")).Read(n)
	}
	if problems := document.Problems()[known:]; len(problems) > 0 {
		return "", conf.Problem(problems[0])
	}
	return text, nil
}
