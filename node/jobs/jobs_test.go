package jobs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/step"
)

func TestACancelledJobKeepsItsWorkerUntilItIsAnswered(t *testing.T) {
	k, attempt := parts.New("self"), &jobs.Job{Job: step.Job{Kind: step.Attempt}}
	g := k.Goal("g")
	k.Jobs.Start(g, attempt)
	k.Jobs.Cancel(k.Jobs.AttemptAt(g), k.Jobs.CheckOf(g), attempt)
	require.Equal(t, []step.JobID{attempt.ID}, k.Out.Cancel)
	require.Equal(t, 1, k.Jobs.Busy)
	require.Same(t, attempt, k.Jobs.End(attempt.ID))
	require.Zero(t, k.Jobs.Busy)
}
