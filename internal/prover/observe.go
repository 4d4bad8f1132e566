package prover

import (
	"context"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
)

// Tally is how the moves of one search did, by their rows in Priors.
type Tally map[string]Counts

// Counts is how the moves of one row did, beside what their priors said.
type Counts struct {
	Step  bool          `json:"step"` // they are meant to leave goals
	Tries int           `json:"tries"`
	Spent time.Duration `json:"spent"` // going by their heartbeats
	// Wins counts those that closed their goal or, for a step, applied. Expected is the sum of their chances.
	Wins     int     `json:"wins"`
	Expected float64 `json:"expected"`
	// Promised is the worth that those which left goals passed on to them, and Kept counts those of them in the proof.
	Promised float64 `json:"promised"`
	Kept     int     `json:"kept"`
	Used     int     `json:"used"` // in the proof, whether they left goals or not
}

type observerKey struct{}

// WithObserver returns a context in which each search tells observe how it went, once it ends.
func WithObserver(ctx context.Context, observe func(proved bool, tally Tally)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

// note counts a move that was made on g. One that the file lacks says nothing of its chance.
func (t Tally) note(g *goal, m move, outcome project.Outcome) {
	if outcome.Status == project.Unknown {
		return
	}
	c := t[m.Row]
	c.Tries, c.Spent, c.Expected = c.Tries+1, c.Spent+time.Duration(outcome.Heartbeats)*heartbeat, c.Expected+m.Chance
	c.Step = c.Step || m.isStep()
	if outcome.Status == project.Closed || outcome.Status == project.Advanced && m.isStep() {
		c.Wins++
	}
	if outcome.Status == project.Advanced {
		c.Promised += g.visit.worth * m.Promise
	}
	t[m.Row] = c
}

// report tells the context's observer, if it has one, how the search went.
func (s *search) report(ctx context.Context) {
	observe, ok := ctx.Value(observerKey{}).(func(bool, Tally))
	if !ok {
		return
	}
	for _, b := range s.root.used() {
		c := s.tally[b.move.Row]
		c.Used++
		if len(b.subgoals) > 0 {
			c.Kept++
		}
		s.tally[b.move.Row] = c
	}
	observe(s.root.proof != nil, s.tally)
}
