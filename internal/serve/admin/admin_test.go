package admin

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rs/zerolog"
)

func TestAStuckLoopFailsTheProbeAndOnlyTheLogSaysWhy(t *testing.T) {
	var log strings.Builder
	live := probe(liveness(func() error { return errors.New("player 7 is stuck") }, zerolog.New(&log)))
	for range 5 {
		answer := httptest.NewRecorder()
		live(answer, httptest.NewRequest(http.MethodGet, "/live", nil))
		if answer.Code != http.StatusServiceUnavailable || answer.Body.String() != "no\n" {
			t.Errorf("got %d %q", answer.Code, answer.Body)
		}
	}
	if strings.Count(log.String(), "player 7 is stuck") != 1 {
		t.Errorf("the log has %q", log.String())
	}
}
