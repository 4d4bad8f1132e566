package offer

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/verify"
)

// slowHole says that any tactics took ten seconds. It can do nothing else, so an attempt to split its goal panics.
type slowHole struct{ project.Hole }

func (slowHole) Unfillable() string { return "" }

func (slowHole) Try(context.Context, []byte, time.Duration) (project.Feedback, error) {
	return project.Feedback{Goals: []string{"⊢ p"}, Spent: 10 * time.Second}, nil
}

func TestASlowSketchIsRunOnlyOnce(t *testing.T) {
	t.Parallel()
	judged, err := Judge(t.Context(), slowHole{}, Offer{Text: "constructor\n· sorry\n· grind", Timeout: 30 * time.Second})
	require.NoError(t, err)
	require.Equal(t, verify.Undecided, judged.Outcome)
	require.Contains(t, judged.Reason, "takes 10.0 s")
	require.Contains(t, judged.Reason, "allow 70 s")
	require.Equal(t, []string{"⊢ p"}, judged.Goals)
}
