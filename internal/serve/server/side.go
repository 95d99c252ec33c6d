package server

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/plain"
	"snaprelay/conf"
	"snaprelay/internal/serve/forward"
)

// sidePorts is the relay's plain UDP: the config's forward list, and the queries on its listeners.
type sidePorts struct {
	*forward.Forwarder
	ports []*plain.Port
}

func (s *sidePorts) open(cfg *conf.Config, log zerolog.Logger) error {
	var source func(netip.Addr) netip.Addr
	if cfg.SeparateAddresses {
		source = sourceFor
	}
	s.Forwarder = forward.New(source, log)
	for _, f := range cfg.Forward {
		port, err := plain.Listen(f.Listen, s.To(f.To))
		if err != nil {
			return errors.Join(fmt.Errorf("forward from %s: %w", f.Listen, err), s.close())
		}
		s.ports = append(s.ports, port)
		log.Info().Stringer("address", port.Addr()).Str("to", f.To).Msg("forwarding a side port")
	}
	return nil
}

func (s *sidePorts) passQueries(listener adapters.Listener, e, upstream conf.Endpoint) {
	if e.Link().ENet.Queries && upstream.Carrier() == conf.ENet {
		plain.Share(listener, s.To(upstream.Address))
	}
}

func (s *sidePorts) close() (err error) {
	for _, port := range s.ports {
		err = errors.Join(err, port.Close())
	}
	s.ports = nil
	s.Close()
	return err
}
