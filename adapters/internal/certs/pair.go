package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
)

// pollInterval is short, because looking is all that finds a file behind a replaced link or on a mounted volume.
const pollInterval = 500 * time.Millisecond

// Pair is a certificate chain and its key, which follow their files.
type Pair struct {
	certFile, keyFile string
	log               zerolog.Logger
	current           atomic.Pointer[tls.Certificate]
	first             contents
}

type contents struct{ chain, key string }

// Load reads a certificate chain and its key.
func Load(certFile, keyFile string, log zerolog.Logger) (*Pair, error) {
	p := &Pair{certFile: certFile, keyFile: keyFile, log: log}
	var err error
	if p.first, err = p.read(); err == nil {
		err = p.take(p.first, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the TLS certificate and key: %w", err)
	}
	return p, nil
}

// Current returns the newest good pair.
func (p *Pair) Current() *tls.Certificate { return p.current.Load() }

func (p *Pair) read() (contents, error) {
	chain, err := os.ReadFile(p.certFile)
	key, keyErr := os.ReadFile(p.keyFile)
	return contents{string(chain), string(key)}, errors.Join(err, keyErr)
}

func (p *Pair) take(c contents, usable func(*tls.Certificate) error) error {
	certificate, err := tls.X509KeyPair([]byte(c.chain), []byte(c.key))
	if err == nil && usable != nil {
		err = usable(&certificate)
	}
	if err == nil {
		p.current.Store(&certificate)
	}
	return err
}

// Follow takes up each renewal, until the context ends. usable may be nil, or may refuse a pair.
// The files must stand still for one look, since a renewal writes them one after the other, and a chain bit by bit.
func (p *Pair) Follow(ctx context.Context, usable func(*tls.Certificate) error) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for judged, seen := p.first, p.first; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, err := p.read()
		if now != seen || now == judged {
			seen = now
			continue
		}
		if judged = now; err == nil {
			err = p.take(now, usable)
		}
		if err != nil {
			p.log.Warn().Str("cert_file", p.certFile).Err(err).Msg("the new certificate and key are unusable, so the old ones stay in use")
		} else {
			p.log.Info().Str("cert_file", p.certFile).Msg("serving a renewed certificate")
		}
	}
}
