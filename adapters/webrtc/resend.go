package webrtc

import (
	"reflect"
	"sync"
	"time"

	pion "github.com/pion/webrtc/v4"
)

// SCTP's resend timeout follows the round trip between these bounds.
const (
	// resendFloor is above the time for which a receiver may hold back its acknowledgement.
	resendFloor   = 300 * time.Millisecond
	resendCeiling = 5 * time.Second
	// handshakeTrips is the fewest round trips from an offer to open channels.
	handshakeTrips = 4
)

// resendCap keeps SCTP's timeout within two round trips.
//
// The timeout doubles each time that it runs out, and nothing else resends what was lost twice, so under a high
// cap a short path stays silent long after an outage. pion takes the cap only before there is a path to measure,
// so this reaches its private fields. The zero value does nothing, and a test fails if pion no longer has them.
type resendCap struct {
	mu           *sync.RWMutex
	timeout, cap *float64 // in milliseconds
	roundTrip    time.Duration
}

func resendCapOf(transport *pion.SCTPTransport) resendCap {
	lock := field[sync.RWMutex](reflect.ValueOf(transport), "lock")
	if lock == nil {
		return resendCap{}
	}
	lock.RLock() // closing clears the association
	defer lock.RUnlock()
	manager := pointee(pointee(reflect.ValueOf(transport), "sctpAssociation"), "rtoMgr")
	r := resendCap{mu: field[sync.RWMutex](manager, "mutex"), timeout: field[float64](manager, "rto"), cap: field[float64](manager, "rtoMax")}
	if r.mu == nil || r.timeout == nil || r.cap == nil {
		return resendCap{}
	}
	return r
}

// pointee returns a field of the struct that v points to, or the zero Value.
func pointee(v reflect.Value, name string) reflect.Value {
	if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v.Elem().FieldByName(name)
}

func field[T any](v reflect.Value, name string) *T {
	if f := pointee(v, name); f.IsValid() && f.Type() == reflect.TypeFor[T]() {
		return (*T)(f.Addr().UnsafePointer())
	}
	return nil
}

// follow takes in a round trip, or zero if none has been measured.
func (r *resendCap) follow(roundTrip time.Duration) {
	if r.mu == nil || roundTrip == 0 || roundTrip == r.roundTrip {
		return
	}
	r.roundTrip = roundTrip
	r.mu.Lock()
	defer r.mu.Unlock()
	*r.cap = float64(min(max(2*roundTrip, resendFloor), resendCeiling).Milliseconds())
	*r.timeout = min(*r.timeout, *r.cap)
}
