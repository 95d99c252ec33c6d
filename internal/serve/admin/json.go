package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"snaprelay/internal/serve/pipeline"
	"snaprelay/policy"
)

const maxBodyBytes = 64 << 10 // pprof posts lists of addresses

// handler answers in JSON with the error that it returns.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := h(w, r)
	if err == nil {
		return
	}
	answer, known := errors.AsType[*failure](err)
	switch {
	case known:
	case errors.Is(err, pipeline.ErrGone), errors.Is(err, policy.ErrNoObject):
		answer = refusal(http.StatusNotFound, "%v", err)
	case errors.Is(err, pipeline.ErrNoState):
		answer = refusal(http.StatusConflict, "%v", err)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		answer = refusal(http.StatusServiceUnavailable, "the player's loop did not answer; it may still be connecting to the host")
	default:
		answer = refusal(http.StatusInternalServerError, "%v", err)
	}
	_ = reply(w, answer.status, answer) // text always marshals
}

type failure struct {
	status   int
	Message  string   `json:"error"`
	Problems []string `json:"problems,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func refusal(status int, format string, args ...any) *failure {
	return &failure{status: status, Message: fmt.Sprintf(format, args...)}
}

// methods is one resource. Unlike http.ServeMux, it refuses other methods in JSON.
type methods map[string]handler

func (m methods) serve(w http.ResponseWriter, r *http.Request) error {
	if h := m[r.Method]; h != nil {
		return h(w, r)
	}
	allowed := slices.Sorted(maps.Keys(m))
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refusal(http.StatusMethodNotAllowed, "expected %s", strings.Join(allowed, " or "))
}

func reply(w http.ResponseWriter, status int, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // a caller who has gone cannot be told
	return nil
}

// readField reads a body that is a JSON object with one field.
func readField[T any](r *http.Request, name, example string) (value T, err error) {
	data, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return value, refusal(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", maxBodyBytes)
	}
	var fields map[string]json.RawMessage
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err != nil || len(fields) != 1 || bytes.Equal(fields[name], []byte("null")) || json.Unmarshal(fields[name], &value) != nil {
		return value, refusal(http.StatusBadRequest, "expected a body such as {%q: %s}", name, example)
	}
	return value, nil
}

// measure is a figure that comes from the game. JSON has no NaN or infinity, so those are null.
type measure float32

func (m measure) finite() bool { return !math.IsNaN(float64(m)) && !math.IsInf(float64(m), 0) }

func (m measure) MarshalJSON() ([]byte, error) {
	if !m.finite() {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(m), 'g', -1, 32), nil
}
