package unsorry

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node/pool"
)

func TestARunCountsAModelsAttempts(t *testing.T) {
	third := creditFor(pool.Proof{Agent: "ada", Lane: "claude/opus", Retries: 2})
	require.Contains(t, string(runRecord("g", "proved", "∅", third, time.Time{}).After), "attempts≜3;")
}
