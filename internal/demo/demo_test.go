package demo

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDemoShowsProgressAndAFaultlessRelay(t *testing.T) {
	c := yardOnABadLink()
	c.Virtual = true
	for _, interactive := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			start := time.Now()
			if err := run(t.Context(), &out, interactive, c); err != nil {
				t.Fatal(err)
			}
			if took := time.Since(start); took > 12*time.Second {
				t.Errorf("it took %v", took)
			}
			for _, want := range []string{`3 s +direct .* mm \| relay .* mm \| frames .* mm`, `events arrived .* 80 of 80 +80 of 80\n`, `bodies astray +\d+ +0 +0\n`} {
				if !regexp.MustCompile(want).MatchString(out.String()) {
					t.Errorf("%s is not in\n%s", want, &out)
				}
			}
			if strings.Contains(out.String(), "\r") != interactive {
				t.Errorf("interactive is %t, and the output is %q", interactive, &out)
			}
		})
	}
}

func TestDemoStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := Run(ctx, io.Discard, false); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error %v", err)
	}
}
