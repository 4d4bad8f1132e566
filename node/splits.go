package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// ownSketches is how often one node splits one statement: once more after a false part.
	ownSketches = 2
	// mostAdoptions is how many of a goal's splits a node works on in one run.
	// Anyone can backdate a sketch, and so displace the one that stands.
	mostAdoptions = 8
	// splitPatience is how long splits by known authors keep us off a goal, in all.
	splitPatience = 6 * time.Hour
)

// division is how a goal is split.
type division struct {
	// sketch is the one that stands: the earliest that we accept and that has no false part.
	sketch *signedOffer
	// parts are its holes. If no sketch stands, they are the false parts of one that did.
	parts      []*goal
	adoptions  int
	*splitWork // nil until there are parts, since few goals ever have any
}

type splitWork struct {
	origin    SourceRef // the sketch that the parts come from
	heldSince crdt.Time // when a split first kept us off the goal
	assembly  assembly
	making    provenance // of the assembly under way
}

// splittable excludes a strict goal, whose parts would escape the anchor's budgets.
func (g *goal) splittable() bool { return g.Depth < crdt.MaxDepth && !g.lease.strict }

// maySplit reports whether an attempt at the goal may answer with a sketch.
func (n *Node) maySplit(g *goal) bool {
	ours := 0
	for offer := range n.offersOf(crdt.KindDecomposition, g.Subject) {
		if offer.Author == n.self.key {
			ours++
		}
	}
	return g.splittable() && g.split.sketch == nil && ours < ownSketches
}

// announceSketch publishes the sketch that a failed attempt has left, and reports
// whether it could.
func (n *Node) announceSketch(attempt *job, e Attempted) bool {
	g := attempt.goal
	if e.Kind != ResultSketch || !attempt.MaySplit || g.gone || attempt.fenced ||
		n.flawOf(g, e.Parts) != "" || len(n.falseParts(e.Parts)) > 0 {
		return false
	}
	offer := n.offerOf(attempt, e)
	offer.Certificate = offer.Source
	n.vouch(attempt, crdt.Decomposition{Offer: offer}, e.Result)
	n.notifyFrom(attempt.Lane, NoticeSplit, g.Task, intoParts(e.Parts))
	return true
}

// endorses reports whether a sketch, which may be nil, is one to send upstream in the
// user's name. There it blocks its goal, and anyone can make a sound but hopeless one.
func (n *Node) endorses(sketch *signedOffer) bool {
	return sketch != nil && slices.Contains(n.Endorsers(), sketch.Author)
}

// voided reports whether this sketch of the goal has stood in this run, and none stands now.
func (g *goal) voided(sketch crdt.Hash) bool {
	return g.split.sketch == nil && g.split.splitWork != nil && g.split.origin.Source == sketch
}

func intoParts(parts []crdt.Part) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = string(part.Subject.Task)
	}
	return "into " + strings.Join(names, ", ")
}

// flawOf says why these cannot be the goal's parts, if they cannot.
func (n *Node) flawOf(g *goal, parts []crdt.Part) string {
	if len(parts) == 0 || len(parts) > crdt.MaxParts {
		return fmt.Sprintf("it has %d parts, and the limit is 1 to %d", len(parts), crdt.MaxParts)
	}
	for i, part := range parts {
		task := part.Subject.Task
		whole, _ := task.Whole()
		other := n.goals.byTask[task]
		switch twin := func(earlier crdt.Part) bool { return earlier.Subject.Task == task }; {
		case whole != g.Task || len(task) > crdt.MaxTaskBytes:
			return fmt.Sprintf("%.100q cannot name a part of this goal", task)
		case other != nil && other.parent != g || n.goals.merged[task] || slices.ContainsFunc(parts[:i], twin):
			return fmt.Sprintf("another goal is already called %s", task)
		}
	}
	return ""
}

// falseParts returns those that our judge has found false. Any one of them voids its sketch.
func (n *Node) falseParts(parts []crdt.Part) (found []crdt.Part) {
	for _, part := range parts {
		for refutation := range n.offersOf(crdt.KindRefutation, part.Subject) {
			if n.trials.of(refutation).verdict.Finding == crdt.Proved {
				found = append(found, part)
				break
			}
		}
	}
	return found
}

// reviewSketches settles how the goal is split, and returns the check that this
// needs next. The outcome depends only on the records and our verdicts, never on
// the order in which they came.
func (n *Node) reviewSketches(g *goal) (next check) {
	var standing, void *signedOffer
	var parts []crdt.Part
	for offer := range n.offersOf(crdt.KindDecomposition, g.Subject) {
		trial := n.trials.of(offer)
		finding := trial.finding(g)
		if finding.Rejected() || !n.usesAccepted(g, offer) {
			continue
		}
		if finding == crdt.Unchecked {
			next = n.better(next, n.checkOf(g, offer, trial))
		}
		// After an edit, work on the parts goes on while their sketch is checked again.
		if trial.verdict.Finding != crdt.Proved || n.flawOf(g, trial.verdict.Parts) != "" {
			continue
		}
		refuted := n.falseParts(trial.verdict.Parts)
		if len(refuted) == 0 {
			standing, parts = new(offer), trial.verdict.Parts
			break
		}
		if g.restsOn(offer.Record) {
			n.notifyOf(offer.Body.Agent, NoticeVoided, g.Task, fmt.Sprintf("its part %s is false", refuted[0].Subject.Task))
		}
		if void == nil {
			void, parts = new(offer), refuted
		}
	}
	n.divide(g, standing, void, parts)
	return n.better(next, n.reviewAssembly(g))
}

// divide gives the goal its parts: those of the sketch that stands, or the false
// ones of a void sketch, or none.
func (n *Node) divide(g *goal, standing, void *signedOffer, parts []crdt.Part) {
	split := &g.split
	if origin := cmp.Or(standing, void); origin != nil {
		if split.splitWork == nil {
			split.splitWork = &splitWork{}
		}
		split.origin = SourceRef{Goal: g.Subject, Source: origin.Body.Source}
		if origin.Author == n.self.key {
			split.origin.Engine = origin.Body.Lane
		}
	}
	if standing != nil && !g.restsOn(standing.Record) {
		split.adoptions, split.assembly = split.adoptions+1, assembly{}
	}
	split.sketch = standing
	for _, old := range split.parts {
		if !slices.ContainsFunc(parts, func(part crdt.Part) bool { return part.Subject == old.Subject }) {
			n.forgetGoal(old, "its parent is no longer split that way")
		}
	}
	// Once one part is stuck the others can wait, or a hostile sketch could put hundreds before every real goal.
	band := g.Band
	if slices.ContainsFunc(split.parts, func(part *goal) bool { return !part.gone && part.stalled() }) {
		band++
	}
	split.parts = nil
	for _, part := range parts {
		split.parts = append(split.parts, n.learnGoal(g, Goal{
			Subject: part.Subject, Statement: part.Statement, Depth: g.Depth + 1,
			Context: g.Context, Unbound: g.Unbound, Header: g.Header, Lemmas: g.Lemmas, File: g.File, Line: g.Line, Band: band, Rank: g.Rank,
			Unselected: g.Unselected || split.adoptions > mostAdoptions, Unpushed: g.Unpushed, Ignored: g.Ignored,
		}))
	}
}

// parentOf returns the goal that a task is a part of, if any.
func (n *Node) parentOf(task crdt.Task) crdt.Task {
	if g := n.goals.byTask[task]; g != nil && g.parent != nil {
		return g.parent.Task
	}
	return ""
}

// ancestry returns the sketches that lead to the goal, outermost first.
func (g *goal) ancestry() []SourceRef {
	if g.parent == nil {
		return nil
	}
	return append(g.parent.ancestry(), g.parent.split.origin)
}

// holdIfDivided keeps us off a goal for as long as every one of its parts is
// getting somewhere, and our patience lasts. Then it is tried whole again.
func (n *Node) holdIfDivided(g *goal) (hold, crdt.Time) {
	split := &g.split
	if split.sketch == nil || split.assembly.failed || slices.ContainsFunc(split.parts, (*goal).stalled) {
		return free, never
	}
	if split.heldSince == never || split.heldSince > n.now {
		split.heldSince = n.now
	}
	patience := n.config.Lane.ClaimLimit
	if n.quota.known(split.sketch.Author) {
		patience = max(patience, splitPatience)
	}
	if until := split.heldSince.Add(patience); until > n.now {
		return divided, until
	}
	return free, never
}

// stalled reports whether nobody is about to prove the goal.
func (g *goal) stalled() bool {
	return !slices.Contains([]hold{unreviewed, free, resting, offered, peerClaimed, divided, solved}, g.hold)
}

// leftVoidSketch reports whether the failed attempt left a sketch that has since
// proved void. Its author would do otherwise now, so it does not count.
func (n *Node) leftVoidSketch(failure crdt.Entry[crdt.Failure]) bool {
	for offer := range n.offersOf(crdt.KindDecomposition, failure.Body.Subject) {
		if offer.Author == failure.Author && offer.Time == failure.Time && len(n.falseParts(n.trials.of(offer).verdict.Parts)) > 0 {
			return true
		}
	}
	return false
}
