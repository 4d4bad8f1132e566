package prover

import (
	"context"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
)

// historySize is how many dead ends a History holds, in about 15 MB.
const historySize = 100_000

// History remembers the tactics that have failed, so that a later attempt at a goal spends its
// budget only on what is new. Any number of goroutines may use it.
type History struct {
	deadEnds *lru.Cache[crdt.Hash, deadEnd] // by goal, path and tactic
}

type deadEnd struct {
	status       project.Status
	spent, limit project.Heartbeats
}

// NewHistory returns an empty history.
func NewHistory() *History {
	deadEnds, _ := lru.New[crdt.Hash, deadEnd](historySize) // it refuses only a size of zero
	return &History{deadEnds}
}

// Resume returns a hole whose searches go on from the earlier ones with the same key.
// That must digest the goal, and all else that decides whether a tactic works there.
func (h *History) Resume(hole project.Hole, key crdt.Hash) project.Hole {
	return resumedHole{hole, h, key}
}

type resumedHole struct {
	project.Hole
	history *History
	key     crdt.Hash
}

type resumedSession struct {
	project.Session
	history *History
	key     crdt.Hash
}

func (h resumedHole) Explore(budget time.Duration) project.Session {
	return resumedSession{h.Hole.Explore(budget), h.history, h.key}
}

func (s resumedSession) Try(ctx context.Context, at project.Path, trial project.Trial) (project.Outcome, error) {
	id := crdt.Sum(fmt.Appendf(s.key[:], "%#v %q", append(project.Path{}, at...), trial.Tactic))
	if known, ok := s.history.deadEnds.Get(id); ok && (known.status == project.Failed || known.limit >= trial.Limit) {
		return project.Outcome{Status: known.status, Heartbeats: known.spent}, nil
	}
	if err := await(ctx); err != nil {
		return project.Outcome{}, err
	}
	outcome, err := s.Session.Try(ctx, at, trial)
	if err == nil && (outcome.Status == project.Failed || outcome.Status == project.Limited) {
		s.history.deadEnds.Add(id, deadEnd{outcome.Status, outcome.Heartbeats, trial.Limit})
	}
	return outcome, err
}
