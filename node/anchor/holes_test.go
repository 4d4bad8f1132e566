package anchor_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

const firstHole, secondHole = goal + "#5b45e0", goal + "#ca716a"

const helpersHole = goal + ".step#16421d"

var shapes = []crdt.Task{goal, firstHole, secondHole, helpersHole}

// edit leaves the usual declaration with these holes.
func (r *rig) edit(holes ...crdt.Task) {
	var goals []anchor.Goal
	for _, task := range shapes {
		goals = append(goals, anchor.Goal{Subject: crdt.Subject{Task: task}, Gone: true})
	}
	for _, task := range holes {
		goals = append(goals, facts(task))
	}
	r.ledger.SetGoals(goals, true)
}

func TestALeaseCoversItsDeclarationThroughAnyEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		anyName := rapid.SampledFrom(shapes)
		anyShape := rapid.SampledFrom([][]crdt.Task{{goal}, {firstHole}, {secondHole}, {firstHole, secondHole}})
		pattern := rapid.SampledFrom([]crdt.Task{goal, firstHole, "M:*", "*:goal"}).Draw(t, "strict")
		r := newRig(t, func(p *anchor.Policy) {
			p.Strict, p.Aliases = []string{string(pattern)}, map[crdt.Task]crdt.Task{otherGoal: goal}
		})
		holes := anyShape.Draw(t, "first")
		r.edit(holes...)
		epoch := r.expect("", "ann", on(rapid.SampledFrom(append(holes, goal)).Draw(t, "leased"), asPerson)).Lease.Epoch
		for range 4 {
			if rapid.Bool().Draw(t, "restart") {
				r.restart(day)
			}
			holes = rapid.OneOf(anyShape, rapid.Just([]crdt.Task{helpersHole})).Draw(t, "edited")
			r.edit(holes...)
			for _, task := range append([]crdt.Task{otherGoal}, holes...) {
				require.Contains(t, r.expect(anchor.Held, "bob", on(task, asPerson)).Reason, "ann (person")
			}
			require.Equal(t, epoch, r.expect("", "ann", on(anyName.Draw(t, "renewed"), renew)).Lease.Epoch)
		}
		r.expect("", "ann", on(anyName.Draw(t, "released"), release))
		r.expect("", "bob", on(holes[0], asPerson))
	})
}

func TestDeclarationsOfOneNamespaceAreLeasedApart(t *testing.T) {
	r := newRig(t, nil)
	for _, task := range []crdt.Task{"M:Tree.size#5b45e0", "M:Tree.depth#5b45e0", "M:Tree.size.eq", "M:Tree.sizes#ca716a"} {
		r.ledger.SetGoals([]anchor.Goal{facts(task)}, true)
		r.expect("", "ann", on(task, asPerson))
	}
	r.expect(anchor.UnknownGoal, "bob", on("M:Tree", asPerson))
}

func TestALeaseEndsOnlyWhenItsLastHoleIsMerged(t *testing.T) {
	r := newRig(t, nil)
	merge := func(task crdt.Task) {
		r.ledger.SetGoals([]anchor.Goal{{Subject: crdt.Subject{Task: task}, Merged: true, Done: "merged upstream"}}, true)
	}
	r.edit(firstHole, secondHole)
	r.expect("", "ann", on(firstHole, asPerson))
	r.edit() // its file does not build
	r.expect(anchor.UnknownGoal, "ann", renew)
	r.edit(firstHole, secondHole)
	merge(firstHole)
	r.expect("", "ann", renew)
	merge(secondHole)
	require.Contains(t, r.expect(anchor.Fenced, "ann", renew).Reason, "no longer open")
}

func TestAResultNeedsTheHoleThatWasLeased(t *testing.T) {
	r := newRig(t, nil)
	epoch := r.start("ann")
	r.edit(firstHole)
	r.expect(anchor.Fenced, "ann", submit(epoch, "proof"))
	require.Empty(t, r.receipts())
}

func TestEachHoleHasItsOwnAttemptsAndEachExampleItsOwnSlot(t *testing.T) {
	r := newRig(t, func(p *anchor.Policy) { p.Attempts = 1 })
	r.edit(firstHole, secondHole)
	for _, hole := range []crdt.Task{firstHole, secondHole} {
		r.expect("", "ann", on(hole, asPerson))
		r.expect("", "ann", release)
		r.expect(anchor.Exhausted, "ann", on(hole, asPerson))
	}
	r.expect(anchor.Exhausted, "ann", asPerson)
	for _, example := range []crdt.Task{"M:example#5b45e0", "M:example#ca716a"} {
		r.ledger.SetGoals([]anchor.Goal{facts(example)}, true)
		r.expect("", "bob", on(example, asPerson))
	}
}
