package node

import (
	"math/bits"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// assemblyGrace is how long each wave of nodes is left to assemble a goal before
// the next, which is twice as large, takes over.
const assemblyGrace = 15 * time.Second

// assembly is how far we are with putting a goal together from its parts.
type assembly struct {
	readySince crdt.Time // when every part had a proof
	ours       bool      // our turn has come
	failed     bool      // with these proofs:
	proofs     []SourceRef
	rest       rest
}

// provenance is what an assembled proof says of its making.
type provenance struct {
	lane  string
	spent time.Duration
}

// Assembled ends an Assemble job. Any proof's blobs are already on disk.
type Assembled Attempted

// reviewAssembly returns the Assemble job, once every part is proved and the
// nodes that rank before us have had their time.
func (n *Node) reviewAssembly(g *goal) check {
	if g.split.sketch == nil {
		return check{}
	}
	sketch, state := g.split.sketch, &g.split.assembly
	if slices.ContainsFunc(g.split.parts, func(part *goal) bool { return part.stale }) {
		return check{} // its review will have this one repeated
	}
	if g.Unselected || n.config.Leasing.Serving || !n.goals.graph.Ready(g.Task, g.partTasks()...) {
		*state = assembly{}
		return check{}
	}
	if proofs := g.partProofs(); !slices.Equal(proofs, state.proofs) {
		*state = assembly{readySince: n.now, proofs: proofs}
	}
	if state.failed {
		return check{}
	}
	state.readySince = min(state.readySince, n.now)
	if turn := max(state.readySince.Add(n.assemblyDelay(g)), state.rest.until); turn > n.now {
		n.reviewAt(g, turn)
		return check{urgency: postponed, offer: sketch.Record}
	}
	placed := n.trials.of(*sketch).finding(g) == crdt.Proved && !n.awaitsLemmas(g, *sketch)
	for _, part := range g.split.parts {
		placed = placed && n.trials.of(*part.leader).finding(part) == crdt.Proved && !n.awaitsLemmas(g, *part.leader)
		if !state.ours {
			n.markStale(part) // its source is now wanted urgently
		}
	}
	if state.ours = true; !placed {
		return check{}
	}
	return check{Assemble, urgent, sketch.Record}
}

func (g *goal) partTasks() []crdt.Task {
	tasks := make([]crdt.Task, len(g.split.parts))
	for i, part := range g.split.parts {
		tasks[i] = part.Task
	}
	return tasks
}

func (g *goal) partProofs() []SourceRef {
	proofs := make([]SourceRef, len(g.split.parts))
	for i, part := range g.split.parts {
		proofs[i] = SourceRef{Goal: part.Subject, Source: part.leader.Body.Source}
	}
	return proofs
}

// assemblyDelay ranks the working nodes by rendezvous hash. The first goes at once.
func (n *Node) assemblyDelay(g *goal) time.Duration {
	var ahead uint
	for _, peer := range n.roster.members {
		if peer.working() && peer.score(g.point) > n.self.score(g.point) {
			ahead++
		}
	}
	return time.Duration(bits.Len(ahead)) * assemblyGrace
}

// prepareAssembly gives an Assemble job its parts, and notes their provenance.
func (n *Node) prepareAssembly(g *goal, started *job) {
	const longest = 24 * time.Hour // that a peer may say that it spent
	making := &g.split.making
	started.Parts, *making = g.partProofs(), provenance{lane: n.config.Lane.Name}
	pieces := []*signedOffer{g.split.sketch}
	for _, part := range g.split.parts {
		pieces = append(pieces, part.leader)
	}
	for _, piece := range pieces {
		if making.lane == n.config.Lane.Name { // a proof is a model's if any piece is
			making.lane = piece.Body.Lane
		}
		making.spent += min(max(piece.Body.Spent, 0), longest)
		for _, lean := range n.givenUses(*piece) {
			if !slices.Contains(started.Uses, lean) {
				started.Uses = append(started.Uses, lean)
			}
		}
	}
}

func (e Assembled) apply(n *Node) {
	ended := n.endCheck(e.Job)
	if ended == nil {
		return
	}
	g, state := ended.goal, &ended.goal.split.assembly
	current := g.restsOn(ended.offer.Record) && slices.Equal(state.proofs, ended.Parts)
	switch {
	case e.Outcome == Found:
		e.Engine, e.Spent, ended.Epoch = g.split.making.lane, e.Spent+g.split.making.spent, n.nextEpoch()
		n.announceOffer(ended, Attempted(e))
		state.rest = state.rest.after(n.now) // should it not lead, we must not make it over and over
		state.failed = current && state.rest.exhausted()
	case !current:
	case e.Outcome == NotFound:
		state.failed = true
	default:
		state.rest = state.rest.after(n.now)
		state.failed = state.rest.exhausted()
	}
	if current && state.failed && e.Outcome != Found {
		n.notify(NoticeWarning, g.Task, "its parts are proved, but do not go together: "+clip(e.Lesson))
	}
}
