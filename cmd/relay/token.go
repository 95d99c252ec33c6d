package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"snaprelay/adapters/webrtc"
	"snaprelay/conf"
)

type tokenCommand struct {
	Subject    string        `default:"player" placeholder:"NAME" help:"Whom the token is for; ${default} by default."`
	Lifetime   time.Duration `default:"1h" placeholder:"TIME" help:"How long it can be used to join; ${default} by default."`
	Config     string        `short:"c" env:"RELAY_CONFIG" placeholder:"FILE" help:"Sign with the token_secret of this config's WebRTC listener."`
	Secret     string        `xor:"secret" env:"RELAY_TOKEN_SECRET" placeholder:"TEXT" help:"Sign with this secret, in place of the config's."`
	SecretFile string        `xor:"secret" placeholder:"FILE" help:"Sign with the secret in this file, in place of the config's."`
}

func (c *tokenCommand) Run() error {
	if c.Lifetime < time.Second {
		return badUsage(fmt.Errorf("--lifetime: %v is less than a second", c.Lifetime))
	}
	secret, err := c.secret()
	if err != nil {
		return badUsage(err)
	}
	if len(secret) < conf.MinSecretBytes {
		return badUsage(fmt.Errorf("the secret is too short: it has %d bytes, and needs at least %d", len(secret), conf.MinSecretBytes))
	}
	token, err := webrtc.MintToken([]byte(secret), c.Subject, time.Now().Add(c.Lifetime))
	if err != nil {
		return err
	}
	_, err = fmt.Println(token)
	return err
}

func (c *tokenCommand) secret() (string, error) {
	switch {
	case c.Secret != "":
		return strings.TrimSpace(c.Secret), nil
	case c.SecretFile != "":
		return conf.ReadSecret(c.SecretFile)
	case c.Config == "":
		return "", errors.New("expected a secret: give --config, --secret-file or --secret")
	}
	// The file may leave its addresses to the flags of relay run, and they do not matter here.
	cfg, err := conf.Load(c.Config, conf.Overrides{Upstream: "127.0.0.1:1", Listen: "127.0.0.1:0", Admin: conf.AdminOff})
	if err != nil {
		return "", err
	}
	var secrets []string
	for _, l := range cfg.Listen {
		if secret := l.WebRTC.TokenSecret.Value; l.Carrier() == conf.WebRTC && secret != "" && !slices.Contains(secrets, secret) {
			secrets = append(secrets, secret)
		}
	}
	switch len(secrets) {
	case 0:
		return "", fmt.Errorf("%s: no WebRTC listener has a token_secret", c.Config)
	case 1:
		return secrets[0], nil
	}
	return "", fmt.Errorf("%s: the listeners have different secrets; choose one with --secret-file or --secret", c.Config)
}
