package unsorry

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
)

func TestARunCountsAModelsAttempts(t *testing.T) {
	third := creditFor(project.Proof{Agent: "ada", Lane: "claude/opus", Retries: 2})
	require.Contains(t, string(runRecord("g", "proved", "∅", third, time.Time{}).After), "attempts≜3;")
}
