package prover

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
)

func TestALaterSearchRepeatsNoFailure(t *testing.T) {
	history := NewHistory()
	search := func(key string, allowed int) (tried []string, proof string) {
		session := &maze{leads: map[string][]string{"root: grind": nil}, allowed: allowed}
		found, err := Tactics(t.Context(), resumedSession{session, history, crdt.Sum([]byte(key))}, 10*time.Second)
		require.NoError(t, err)
		return session.tried, string(found.Source)
	}
	first, proof := search("goal", 2)
	require.Empty(t, proof)
	second, proof := search("goal", 0)
	require.Equal(t, "grind", proof)
	require.NotContains(t, second, first[0])
	require.NotContains(t, second, first[1])

	edited, _ := search("edited", 2)
	require.Equal(t, first, edited)
}

func TestAMoveThatRanOutIsRepeatedOnlyWithMore(t *testing.T) {
	session := &maze{leads: map[string][]string{"root: grind": nil}, needs: map[string]project.Heartbeats{"root: grind": 100}}
	resumed := resumedSession{session, NewHistory(), crdt.Hash{}}
	for _, limit := range []project.Heartbeats{50, 50, 20, 200} {
		outcome, err := resumed.Try(t.Context(), nil, project.Trial{Tactic: "grind", Limit: limit})
		require.NoError(t, err)
		require.Equal(t, limit > 100, outcome.Status == project.Closed)
	}
	require.Len(t, session.tried, 2)
}

func TestEachSeedHasItsOwnOrder(t *testing.T) {
	order := func(seed crdt.Seed) []string {
		session := &maze{states: conjunction}
		s := newSearch(session, 10*time.Second)
		s.seed = seed
		_, err := s.prove(t.Context())
		require.NoError(t, err)
		return session.tried
	}
	var seen [][]string
	for seed := range crdt.Seed(4) {
		require.Equal(t, order(seed), order(seed))
		require.NotContains(t, seen, order(seed))
		seen = append(seen, order(seed))
	}
}

func TestAPaceEndsWorkInGoAndInLean(t *testing.T) {
	pauses := 0
	ctx := WithPace(t.Context(), func(context.Context) error {
		pauses++
		if pauses > 3 {
			return context.Canceled
		}
		return nil
	})
	session := &maze{}
	require.ErrorIs(t, compute(ctx, session, func() time.Duration { return 0 }, func(pause func()) {
		for {
			pause()
		}
	}), context.Canceled)
	_, err := Tactics(ctx, session, 10*time.Second)
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, session.tried)
}

func TestAResumedSessionHeedsThePaceBeforeEachTactic(t *testing.T) {
	session := &maze{}
	ctx := WithPace(t.Context(), func(context.Context) error { return context.Canceled })
	_, err := resumedSession{Session: session, history: NewHistory()}.Try(ctx, nil, project.Trial{Tactic: "simp"})
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, session.tried)
}

// account is a session that only has a budget.
type account struct {
	project.Session
	left time.Duration
}

func (a *account) Charge(spent time.Duration) error {
	a.left -= spent
	if a.left <= 0 {
		return project.ErrBudget
	}
	return nil
}

func TestWorkInGoIsChargedAndEndsWithTheBudget(t *testing.T) {
	for _, work := range []time.Duration{250 * ms, time.Minute} {
		session, spent := &account{left: time.Second}, time.Duration(0)
		err := compute(t.Context(), session, func() time.Duration { return spent }, func(pause func()) {
			for ; spent < work; spent += ms {
				pause()
			}
		})
		require.Equal(t, work > time.Second, errors.Is(err, project.ErrBudget))
		require.Equal(t, min(work, time.Second), spent)
		require.Equal(t, time.Second-spent, session.left)
	}
}
