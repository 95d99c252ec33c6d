package browser

import (
	"testing"

	"snaprelay/integration/internal/program"
)

func TestMain(m *testing.M) { program.Main(m, 4) }
