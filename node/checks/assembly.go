package checks

import (
	"math/bits"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/step"
)

// assemblyGrace is how long each wave of nodes is left to assemble a goal before the next, twice as large, takes over.
const assemblyGrace = 15 * time.Second

// ReviewAssembly returns the Assemble job of a split goal, once every part is proved
// and the nodes that outscore us have had their time.
func (c *Checker) ReviewAssembly(g *goals.Goal, serving bool) Check {
	sketch, parts, now := g.Split.Sketch, g.Split.Parts, c.env.Now
	if sketch == nil || slices.ContainsFunc(parts, (*goals.Goal).Stale) { // a part's review has this one repeated
		return Check{}
	}
	state := &g.Split.Assembly
	ours := c.byOurAgent(g)
	if g.Unselected && !ours || serving || !c.goals.Graph.Ready(g.Task, g.PartTasks()...) {
		*state = goals.Assembly{}
		return Check{}
	}
	if proofs := proofsOf(parts); !slices.Equal(proofs, state.Proofs) {
		*state = goals.Assembly{ReadySince: now, Proofs: proofs}
	}
	if state.Failed {
		return Check{}
	}
	state.ReadySince = min(state.ReadySince, now)
	wave := bits.Len(uint(c.roster.Ahead(g.Point, (*peers.Member).Working)))
	if ours {
		wave = 0
	}
	if turn := max(state.ReadySince.Add(time.Duration(wave)*assemblyGrace), state.Backoff.Until); turn > now {
		c.goals.ReviewAt(g, turn)
		return Check{urgency: Postponed, offer: sketch.Record}
	}
	if !state.OurTurn {
		state.OurTurn = true
		c.goals.MarkStale(parts...) // their sources are now wanted urgently
	}
	unplaced := func(of *goals.Goal, offer *goals.Offer) bool {
		return c.store.Finding(of, offer.ID) != crdt.Proved || c.offers.AwaitsLemmas(*offer)
	}
	if unplaced(g, sketch) || slices.ContainsFunc(parts, func(part *goals.Goal) bool { return unplaced(part, part.Leader) }) {
		return Check{}
	}
	return Check{step.Assemble, Urgent, sketch.Record}
}

// byOurAgent reports whether an agent of this node wrote the goal's sketch or the proof of a part. It then waits for the whole.
func (c *Checker) byOurAgent(g *goals.Goal) bool {
	wrote := func(piece *goals.Offer) bool {
		_, byAgent := lanes.AgentOf(piece.Body.Lane)
		return byAgent && piece.Author == c.env.Key
	}
	return wrote(g.Split.Sketch) || slices.ContainsFunc(g.Split.Parts, func(part *goals.Goal) bool { return part.Leader != nil && wrote(part.Leader) })
}

func proofsOf(parts []*goals.Goal) (proofs []step.SourceRef) {
	for _, part := range parts {
		proofs = append(proofs, step.SourceRef{Goal: part.Subject, Source: part.Leader.Body.Source})
	}
	return proofs
}

// addParts gives an Assemble job its parts, and notes what made them.
func (c *Checker) addParts(g *goals.Goal, job *jobs.Job) {
	const longest = 24 * time.Hour // that a peer may say that it spent
	job.Parts, job.PartsLane = proofsOf(g.Split.Parts), c.Lane
	pieces := []*goals.Offer{g.Split.Sketch}
	for _, part := range g.Split.Parts {
		pieces = append(pieces, part.Leader)
	}
	for _, piece := range pieces {
		if job.PartsLane == c.Lane { // a proof is a model's if any piece is
			job.PartsLane = piece.Body.Lane
		}
		job.PartsSpent += min(max(piece.Body.Spent, 0), longest)
		for _, used := range c.offers.GivenUses(*piece) {
			if !slices.Contains(job.Uses, used) {
				job.Uses = append(job.Uses, used)
			}
		}
	}
}

// Assembled notes the outcome of an Assemble job. Even a proof starts a backoff,
// since if it does not lead we must not make it over and over.
func (c *Checker) Assembled(ended *jobs.Job, outcome step.AttemptOutcome, lesson string) {
	g, state := ended.Target, &ended.Target.Split.Assembly
	current := g.ReliesOn(ended.Offer.Record) && slices.Equal(state.Proofs, ended.Parts)
	if !current && outcome != step.Found {
		return
	}
	if outcome != step.NotFound {
		state.Backoff.Extend(c.env.Now)
	}
	state.Failed = current && (outcome == step.NotFound || state.Backoff.Exhausted())
	if state.Failed && outcome != step.Found {
		c.goals.Notify(step.NoticeWarning, g.Task, "", "its parts are proved, but do not go together: "+step.Clip(lesson))
	}
}
