package offers

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
)

const (
	// ownSketches is how often one node splits one statement: once more after a false part.
	ownSketches = 2
	// MostAdoptions is how many of a goal's splits a node works on in one run.
	// Anyone can backdate a sketch, and so displace the one that stands.
	MostAdoptions = 8
	// knownSplitLimit is how long splits by known authors keep us off a goal, in all.
	knownSplitLimit = 6 * time.Hour
)

// Division is the parts that a goal should have: those of the sketch that stands,
// or else the false ones of a void sketch, or none.
type Division struct {
	standing, void *goals.Offer
	parts          []crdt.Part
}

func (r *Resolver) findSketch(g *goals.Goal) (unchecked []goals.Offer, d Division) {
	for offer := range r.ofKinds(crdt.Kind.IsSketch, g.Subject) {
		progress := r.store.Progress(offer.ID)
		finding, parts := progress.Finding(g), progress.Verdict.Parts
		if finding.Rejected() || !r.UsesAccepted(g, offer) || d.standing != nil && goals.IsTentative(&offer) {
			continue
		}
		if finding == crdt.Unchecked {
			unchecked = r.needsCheck(unchecked, g, offer)
		}
		// After an edit, work on the parts goes on while their sketch is checked again.
		if progress.Verdict.Finding != crdt.Proved || !r.ValidParts(g, parts) {
			continue
		}
		refuted := r.FalseParts(parts)
		if len(refuted) == 0 {
			d = Division{standing: new(offer), parts: parts}
			if goals.IsTentative(&offer) {
				continue
			}
			break
		}
		if g.ReliesOn(offer.Record) {
			r.goals.NotifyOf(offer.Body.Agent, step.NoticeVoided, g.Task, fmt.Sprintf("its part %s is false", refuted[0].Subject.Task))
		}
		if d.void == nil && d.standing == nil {
			d = Division{void: new(offer), parts: refuted}
		}
	}
	return unchecked, d
}

// Adopt sets the goal's sketch. It returns the parts to remove, and all that the goal is to have.
func (r *Resolver) Adopt(g *goals.Goal, d Division) (obsolete []*goals.Goal, parts []goals.Spec) {
	split := &g.Split
	if origin := cmp.Or(d.standing, d.void); origin != nil {
		if split.SplitWork == nil {
			split.SplitWork = &goals.SplitWork{}
		}
		split.Origin = step.SourceRef{Goal: g.Subject, Source: origin.Body.Source}
		if origin.Author == r.env.Key {
			split.Origin.Engine = origin.Body.Lane
		}
	}
	if d.standing != nil && !g.ReliesOn(d.standing.Record) {
		split.Adoptions, split.Assembly = split.Adoptions+1, goals.Assembly{}
	}
	split.Sketch = d.standing
	band := g.Band
	for _, old := range split.Parts {
		if !slices.ContainsFunc(d.parts, func(part crdt.Part) bool { return part.Subject == old.Subject }) {
			obsolete = append(obsolete, old)
		} else if !old.Gone && old.Stalled() {
			band = g.Band + 1 // the others can wait, or a hostile sketch could put hundreds before every real goal
		}
	}
	parts = slices.Grow(parts, len(d.parts))
	for _, part := range d.parts {
		parts = append(parts, goals.Spec{
			Subject: part.Subject, Statement: part.Statement, Depth: g.Depth + 1,
			Context: g.Context, Unbound: g.Unbound, Header: g.Header, Lemmas: g.Lemmas, File: g.File, Line: g.Line, Band: band, Rank: g.Rank,
			Unselected: g.Unselected || split.Adoptions > MostAdoptions, Unpushed: g.Unpushed, Ignored: g.Ignored, Uncommitted: g.Uncommitted, Draft: g.Draft,
		})
	}
	return obsolete, parts
}

// MaySplit reports whether an attempt at the goal may answer with a sketch.
func (r *Resolver) MaySplit(g *goals.Goal) bool {
	ours := 0
	for offer := range r.ofKind(crdt.KindDecomposition, g.Subject) {
		if offer.Author == r.env.Key {
			ours++
		}
	}
	return g.Splittable() && !g.Split.IsFirm() && ours < ownSketches
}

// TacticsMaySplit reports whether a deep attempt at the goal may answer with a tentative sketch. Only the first sketch of a whole goal may be one.
func (r *Resolver) TacticsMaySplit(g *goals.Goal) bool {
	for range r.ofKinds(crdt.Kind.IsSketch, g.Subject) {
		return false
	}
	return g.Splittable() && g.Parent == nil && !g.Broken
}

// WhyNoSplit says why an agent's sketch of the goal would not count. It is empty if one would.
func (r *Resolver) WhyNoSplit(g *goals.Goal) string {
	switch {
	case g.Leader != nil || g.Refutation != nil:
		return "the goal is settled already"
	case g.Strict:
		return "a strict goal cannot be split"
	case !g.Splittable():
		return fmt.Sprintf("the goal is %d splits deep already", g.Depth)
	case g.Split.IsFirm():
		return "the goal is split already, " + IntoParts(r.store.Progress(g.Split.Sketch.ID).Verdict.Parts)
	}
	return ""
}

// ValidParts reports whether these are few enough to be the goal's parts, are named after it, and take no other goal's name.
func (r *Resolver) ValidParts(g *goals.Goal, parts []crdt.Part) bool {
	if len(parts) == 0 || len(parts) > crdt.MaxParts {
		return false
	}
	for i, part := range parts {
		task := part.Subject.Task
		whole, _ := task.Whole()
		other, twin := r.goals.ByTask[task], func(earlier crdt.Part) bool { return earlier.Subject.Task == task }
		if whole != g.Task || len(task) > crdt.MaxTaskBytes || other != nil && other.Parent != g || r.goals.Merged[task] || slices.ContainsFunc(parts[:i], twin) {
			return false
		}
	}
	return true
}

// FalseParts returns those that our judge has found false. Any one of them voids its sketch.
func (r *Resolver) FalseParts(parts []crdt.Part) (found []crdt.Part) {
	for _, part := range parts {
		for refutation := range r.ofKind(crdt.KindRefutation, part.Subject) {
			if r.store.Progress(refutation.ID).Verdict.Finding == crdt.Proved {
				found = append(found, part)
				break
			}
		}
	}
	return found
}

// LeftVoidSketch reports whether a failed attempt left a sketch that has since proved void.
func (r *Resolver) LeftVoidSketch(failure crdt.Entry[crdt.Failure]) bool {
	for offer := range r.ofKind(crdt.KindDecomposition, failure.Body.Subject) {
		if offer.Author == failure.Author && offer.Time == failure.Time && len(r.FalseParts(r.store.Progress(offer.ID).Verdict.Parts)) > 0 {
			return true
		}
	}
	return false
}

// Endorsed reports whether the goal has a sketch to send upstream in the user's name.
// There it blocks its goal, and anyone can make a sound but hopeless one.
func (r *Resolver) Endorsed(g *goals.Goal) bool {
	return g.Split.IsFirm() && slices.Contains(r.anchors.Endorsers(), g.Split.Sketch.Author)
}

// WaitForParts returns the wait for a split goal whose parts are all getting somewhere.
// It has a limit, after which the goal is tried whole again.
func (r *Resolver) WaitForParts(g *goals.Goal) goals.Wait {
	split := &g.Split
	if !split.IsFirm() || split.Assembly.Failed || slices.ContainsFunc(split.Parts, (*goals.Goal).Stalled) {
		return goals.Wait{}
	}
	limit := r.splitLimit
	if r.store.Authors.Known(split.Sketch.Author) {
		limit = max(limit, knownSplitLimit)
	}
	if until := r.waitingSince(g).Add(limit); until > r.env.Now {
		return goals.Wait{Readiness: goals.AwaitsParts, Until: until}
	}
	return goals.Wait{}
}

// StartWait starts the clock of WaitForParts, if this is such a wait and the goal's first.
func (r *Resolver) StartWait(g *goals.Goal, wait goals.Wait) {
	if wait.Readiness == goals.AwaitsParts {
		g.Split.WaitingSince = r.waitingSince(g)
	}
}

func (r *Resolver) waitingSince(g *goals.Goal) crdt.Time {
	return min(cmp.Or(g.Split.WaitingSince, r.env.Now), r.env.Now)
}

// IntoParts is the detail of a notice that a goal was split.
func IntoParts(parts []crdt.Part) string {
	tasks := make([]crdt.Task, len(parts))
	for i, part := range parts {
		tasks[i] = part.Subject.Task
	}
	return "into " + JoinTasks(tasks)
}
