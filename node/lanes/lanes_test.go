package lanes_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/lanes"
)

func TestPassesAddAtMostAThirdToTheBudget(t *testing.T) {
	for budget := time.Millisecond; budget <= 24*time.Hour; budget += budget / 10 {
		var total time.Duration
		for _, pass := range lanes.TacticLane(budget).Passes {
			total += pass
		}
		require.LessOrEqual(t, total, budget/3)
	}
}

func TestAGoalClimbsFromAPassToTheFullBudgetAndThenHasFailed(t *testing.T) {
	k := parts.New("self")
	g, tactics, router := k.Goal("g"), k.Lanes.Tactics(), lanes.NewRouter(k.Lanes, k.Store, k.Jobs, k.Waits, k.Offers, nil, false)
	router.NoteMiss(g, tactics.Passes[0])
	router.Route(g)
	attempt := router.NewAttempt(g, tactics)
	require.Equal(t, tactics.Budget, attempt.Budget)

	k.Jobs.Start(g, attempt)
	router.PublishFailure(k.Jobs.End(attempt.ID), "", nil, nil)
	exhausted, _ := router.Route(g)
	require.Equal(t, goals.FailedHere, exhausted.Readiness)
}
