package node

import (
	"cmp"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/checks"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/offers"
)

// learn adds a goal of the project, or a part of parent, or brings it up to date. A new binding is a new goal.
func (n *Node) learn(parent *goals.Goal, spec Goal) *goals.Goal {
	if old, why := n.goals.Displaced(parent, spec); old != nil {
		n.forget(old, why)
	}
	return n.goals.Put(parent, spec)
}

// review works out again where a goal stands. Each paragraph reads what those before it found.
func (n *Node) review(g *goals.Goal) {
	// May peers now hear of it (see Table.Secret), and does it need a lease?
	n.store.ShareUpstream(g)
	n.leases.Review(g)
	n.ledger.Touch(g)
	n.agents.Review(g)

	// Is it proved, refuted, reduced or split, and which check would tell us most?
	if g.Leader == nil {
		g.SolvedAfter = n.jobs.LastID
	}
	unchecked, division := n.offers.Review(g)
	next := n.checks.Plan(g, unchecked)
	n.split(g, division)
	next = n.checks.Better(next, n.checks.ReviewAssembly(g, n.anchors.Serving()))
	n.offers.Link(g)
	n.checks.Want(g, next)
	n.checks.TellDisputes(g)

	// Should its proof go upstream? One that is in a pull request leads, though an earlier one may have turned up.
	if submission, exists := n.submit.Submission(g); exists {
		unchecked = n.offers.Prefer(g, submission.Candidate, n.checks.Idle(g))
		if len(unchecked) > 0 {
			n.checks.Want(g, n.checks.Plan(g, unchecked))
		}
	}
	n.submit.Review(g)
	g.Result = n.resultOf(g)

	// May we attempt it?
	n.waits.Stop(g)
	wait := n.route(g)
	n.waits.Start(g, wait)
	n.offers.StartWait(g, wait)
	n.router.StartWait(g, wait)
	n.goals.ReviewAt(g, wait.Until)
	g.Readiness = wait.Readiness
	n.claims.Review(g)
	n.deep.Review(g)
	n.goals.Tally.Recount(g)
	n.goals.MarkStale(g.Parent)
}

// route gives an open goal its next lane, and returns the first reason not to attempt it, if any.
// Lasting reasons go before passing ones, since an idle node waits only for the latter, and our own
// go before peers', so that the time allowed for peers' words is spent only when it matters.
func (n *Node) route(g *goals.Goal) goals.Wait {
	if wait := cmp.Or(n.settled(g), n.offers.WaitForParts(g)); wait.Readiness != goals.Ready {
		return wait
	}
	exhausted, unserved := n.router.Route(g)
	return cmp.Or(exhausted, g.WaitForBackoff(n.env.Now), n.claims.Wait(g), n.offers.WaitForCheck(g), unserved, n.leases.Wait(g))
}

// settled returns the reason why a goal needs no attempt at all, if there is one.
func (n *Node) settled(g *goals.Goal) (wait goals.Wait) {
	switch taken := n.claims.WaitForAgent(g); {
	case g.Leader != nil:
		wait.Readiness = goals.HasProof
	case g.Refutation != nil:
		wait.Readiness = goals.HasRefutation
	case g.Unfillable != "" || g.Blocker != "":
		wait.Readiness = goals.HasBlocker
	case taken.Readiness != goals.Ready:
		return taken
	case g.Unselected:
		wait.Readiness = goals.Unselected
	case n.submit.HasPullRequest(g.Task):
		wait.Readiness = goals.HasPullRequest
	}
	return wait
}

// resultOf returns the state of a goal where its readiness does not tell it.
func (n *Node) resultOf(g *goals.Goal) State {
	switch submitted := n.submit.Submitted(g); {
	case n.goals.InDoubt(g) && !submitted:
		return Open
	case g.Leader != nil && n.store.Finding(g, g.Leader.ID) != crdt.Proved, g.Rechecking:
		return Certified
	case g.Refutation != nil:
		return Refuted
	case submitted:
		return Submitted
	case g.Reduction != nil:
		return Reduced
	}
	return ""
}

// split makes a goal's parts those of a division.
func (n *Node) split(g *goals.Goal, division offers.Division) {
	obsolete, parts := n.offers.Adopt(g, division)
	for _, old := range obsolete {
		n.forget(old, "its parent is no longer split that way")
	}
	g.Split.Parts = nil
	for _, part := range parts {
		g.Split.Parts = append(g.Split.Parts, n.learn(g, part))
	}
}

// forget drops a goal and its parts, and fences the work on them. It leaves the table last, since the others look it up.
func (n *Node) forget(g *goals.Goal, why string) {
	if g.Gone {
		return
	}
	g.Gone = true
	for _, part := range g.Split.Parts {
		n.forget(part, why)
	}
	n.submit.Forget(g)
	n.claims.Fence(g, why)
	n.claims.SetHold(g, crdt.ForLane)
	n.deep.Review(g)
	n.ledger.Touch(g)
	n.jobs.Cancel(n.jobs.CheckOf(g))
	n.checks.Want(g, checks.Check{})
	n.leases.Forget(g)
	n.router.Forget(g)
	n.waits.Reset(g)
	n.goals.Remove(g)
}
