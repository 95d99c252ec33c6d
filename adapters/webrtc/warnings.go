package webrtc

import (
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const warningInterval = 10 * time.Second

// warnings limits what the network can make a listener log.
type warnings struct {
	log   zerolog.Logger
	kinds sync.Map // of *zerolog.BurstSampler, by message
}

// warn logs a message unless the same one was logged recently. Messages come
// from a fixed set; whatever else varies belongs in the fields.
func (w *warnings) warn(message string, fields func(*zerolog.Event)) {
	sampler, _ := w.kinds.LoadOrStore(message, &zerolog.BurstSampler{Burst: 1, Period: warningInterval})
	log := w.log.Sample(sampler.(zerolog.Sampler))
	log.Warn().Func(fields).Msg(message)
}
