package offers

import (
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
)

// A reduction is a proof that uses lemmas which are still open. It is an ordinary
// candidate, and so it leads its goal as soon as those lemmas are proved.

// MayAssume reports whether a reduction of g may rest on a lemma. Either goal may be unknown.
func (r *Resolver) MayAssume(g *goals.Goal, used crdt.Subject) bool {
	lemma := r.goals.ByTask[used.Task]
	return g != nil && g.Reducible() && lemma != nil && lemma.Parent == nil && lemma.Subject == used &&
		lemma.Refutation == nil && !lemma.Rechecking && r.goals.Graph.Refusal(g.Task, used.Task) == nil
}

// findReduction looks for the reduction with the fewest lemmas, and then the earliest, that works in place.
// After an edit that leaves the statements alone, one stands until it has been judged again.
func (r *Resolver) findReduction(g *goals.Goal) (unchecked []goals.Offer) {
	var reductions []goals.Offer
	for offer := range r.ofKind(crdt.KindCandidate, g.Subject) {
		if r.isReduction(g, offer) {
			reductions = append(reductions, offer)
		}
	}
	slices.SortStableFunc(reductions, byLemmaCount)
	for _, offer := range reductions {
		progress := r.store.Progress(offer.ID)
		finding := progress.Finding(g)
		if finding != crdt.Proved && !finding.Rejected() {
			unchecked = r.needsCheck(unchecked, g, offer)
		}
		if r.Stands(g, offer, progress.Verdict) {
			g.Reduction = new(offer)
			break
		}
	}
	return unchecked
}

// isReduction reports whether a proof lacks only lemmas that it may assume.
func (r *Resolver) isReduction(g *goals.Goal, offer goals.Offer) bool {
	unfit := func(used crdt.Subject) bool {
		filled := r.goals.ByTask[used.Task] == nil && r.goals.EverRead
		return !filled && !r.MayAssume(g, used)
	}
	return len(r.Unproved(offer.Body.Uses)) > 0 && !slices.ContainsFunc(offer.Body.Uses, unfit)
}

// Stands reports whether a proof with this verdict is a reduction that works in place and rests on no mere restatement.
func (r *Resolver) Stands(g *goals.Goal, offer goals.Offer, verdict crdt.Verdict) bool {
	restates := func(lemma crdt.Task) bool { return slices.Contains(verdict.Restatements, lemma) }
	return verdict.Finding == crdt.Proved && r.isReduction(g, offer) && !slices.ContainsFunc(r.Unproved(offer.Body.Uses), restates)
}

// Unproved returns those of the lemmas that are goals with no proof here.
func (r *Resolver) Unproved(uses []crdt.Subject) (tasks []crdt.Task) {
	for _, used := range uses {
		if lemma := r.goals.ByTask[used.Task]; lemma != nil && (lemma.Subject != used || lemma.Leader == nil) {
			tasks = append(tasks, used.Task)
		}
	}
	return tasks
}

// WhyVoid says which lemma of a proof is false or has another statement now. It is empty if there is none.
func (r *Resolver) WhyVoid(proof crdt.Candidate) string {
	for _, used := range proof.Uses {
		switch lemma := r.goals.ByTask[used.Task]; {
		case lemma == nil:
		case lemma.Subject != used:
			return "the statement of its lemma " + string(used.Task) + " has changed"
		case lemma.Refutation != nil:
			return "its lemma " + string(used.Task) + " is false"
		}
	}
	return ""
}

// LeftVoidReduction reports whether a failed attempt left a reduction that has since become void.
func (r *Resolver) LeftVoidReduction(failure crdt.Entry[crdt.Failure]) bool {
	for offer := range r.ofKind(crdt.KindCandidate, failure.Body.Subject) {
		if offer.Author == failure.Author && offer.Time == failure.Time && r.WhyVoid(offer.Body) != "" {
			return true
		}
	}
	return false
}

// dropLostAssumptions has a proof checked again if it was checked with an unproved lemma
// that is no longer a goal. That may have been deleted, or filled with a reduction of its own.
func (r *Resolver) dropLostAssumptions(g *goals.Goal) {
	lost := func(lemma crdt.Task) bool { return r.goals.ByTask[lemma] == nil }
	for offer := range crdt.About[crdt.Candidate](r.store.View, g.Task) {
		if progress := r.store.Progress(offer.ID); r.goals.EverRead && slices.ContainsFunc(progress.Verdict.Assumed, lost) {
			progress.LostLemma = progress.Verdict.Finding.Accepted()
			r.store.DropVerdict(offer)
		}
	}
}

// confirmLeader gives a leader that was checked as a reduction the credit of a proof, now that its lemmas are proved.
func (r *Resolver) confirmLeader(g *goals.Goal) {
	offer, verdict := *g.Leader, r.store.Progress(g.Leader.ID).Verdict
	if len(verdict.Assumed) == 0 {
		return
	}
	verdict.Assumed = nil
	r.store.SaveVerdict(offer, verdict)
	if offer.Author == r.env.Key {
		r.goals.Notify(step.NoticeProved, g.Task, offer.Body.Lane, verdict.Note)
	} else {
		r.goals.NotifyOf(offer.Body.Agent, step.NoticeAccepted, g.Task, "")
	}
}

// tellIfVoid tells the user why a goal has lost the reduction that it had.
func (r *Resolver) tellIfVoid(g *goals.Goal, before *goals.Offer) {
	if before == nil || g.Reduction != nil || g.Leader != nil {
		return
	}
	if why := r.WhyVoid(before.Body); why != "" {
		r.goals.NotifyOf(before.Body.Agent, step.NoticeVoided, g.Task, why)
	}
}

// ToLemmas is the detail of a notice that a goal was reduced.
func ToLemmas(lemmas []crdt.Task) string { return "to " + JoinTasks(lemmas) }

// JoinTasks lists goals for people.
func JoinTasks(tasks []crdt.Task) string {
	names := make([]string, len(tasks))
	for i, task := range tasks {
		names[i] = string(task)
	}
	return strings.Join(names, ", ")
}
