package submit

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/shard"
)

// repairsPoint ranks the nodes that could submit a project's repairs.
var repairsPoint = shard.PointOf([]byte(outbox.Repairs))

// reviewRepair offers the outbox the leader of a broken proof, whoever found it. A project builds only
// with all of its repairs, so one node submits them together, and the next a grace period later.
func (s *Submitter) reviewRepair(g *goals.Goal) {
	pull, open := s.Outbox.Covering(g.Task)
	isSorry := func(lemma crdt.Subject) bool { return !s.goals.ByTask[lemma.Task].Broken }
	if g.Leader == nil || open && !pull.OurFork || s.store.Finding(g, g.Leader.ID) != crdt.Proved ||
		slices.ContainsFunc(s.offers.OpenUses(*g.Leader), isSorry) {
		s.Outbox.Retract(g.Task)
		return
	}
	ahead := s.roster.Ahead(repairsPoint, (*peers.Member).Submits)
	if ahead > 0 { // those nodes may leave
		s.goals.ReviewAt(g, s.env.Now.Add(max(s.grace, time.Minute)))
	}
	s.Outbox.Offer(s.env.Now, proofOf(g.Subject, outbox.Repairs, g.Leader), time.Duration(min(ahead, maxAdoptersAhead))*s.grace)
	s.Outbox.Withhold(g.Task, g.Reserved)
}

// repairsSettled reports whether no more repairs are on their way. A node that stays
// up also waits for those that it leaves to others.
func (s *Submitter) repairsSettled() bool {
	return !slices.ContainsFunc(s.goals.Ordered(), func(g *goals.Goal) bool {
		awaited := s.grace > 0 && g.Unselected && g.Leader == nil && g.Refutation == nil
		return g.Broken && !g.Gone && (g.InProgress() || g.Result == goals.Certified || awaited)
	})
}
