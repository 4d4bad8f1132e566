package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/shard"
)

// Listing is one line of the list of goals.
type Listing struct {
	ID        crdt.Task   `json:"id"`
	State     goals.State `json:"state"`
	Shard     int         `json:"shard"`
	File      string      `json:"file"`
	Line      int         `json:"line"`
	Column    int         `json:"column,omitempty"` // from 1, in UTF-16 code units
	EndColumn int         `json:"end_column,omitempty"`
	Statement string      `json:"statement"`
	Reason    string      `json:"reason,omitempty"`   // why it is blocked, is reserved, or waits for a lease
	By        string      `json:"by,omitempty"`       // the agent whose proof leads, or who refuted it
	Reserved  bool        `json:"reserved,omitempty"` // it is left to people
	Strict    bool        `json:"strict,omitempty"`   // an attempt needs an anchor's lease
	// Parent is set for a part of a goal that is split, and Parts for that goal.
	Parent crdt.Task   `json:"parent,omitempty"`
	Parts  []crdt.Task `json:"parts,omitempty"`
	// RestsOn are the open lemmas from which a reduced goal is proved.
	RestsOn []crdt.Task `json:"rests_on,omitempty"`
	// Counterexample is what our own judge read from a refutation, if that names one.
	Counterexample string  `json:"counterexample,omitempty"`
	Tried          []Tried `json:"tried,omitempty"`
	// Note is what is suspect about a proved goal's theorem, such as hypotheses that contradict each other.
	Note string `json:"note,omitempty"`
}

// Order names the agent and the number of shards that order a list of goals.
// A zero field stands for the node's own.
type Order struct {
	Agent  string
	Shards int
}

// Goals lists the goals, open ones first, in this agent's order.
func (v *View) Goals() []Listing { return v.GoalsIn(Order{}) }

// GoalsIn lists the goals, open ones first, in the given order.
func (v *View) GoalsIn(order Order) []Listing {
	shards := cmp.Or(order.Shards, v.roster.Shards())
	ordered := v.goals.Ordered()
	if agent := cmp.Or(order.Agent, v.env.Agent); agent != v.env.Agent || shards != v.roster.Shards() {
		ordered = v.goals.SortedFor(agent, shards)
	}
	listings := make([]Listing, 0, len(v.goals.ByTask))
	var rest []Listing
	for _, g := range ordered {
		if listing := v.listingOf(g, shards); listing.State == goals.Open {
			listings = append(listings, listing)
		} else {
			rest = append(rest, listing)
		}
	}
	for _, task := range sortedKeys(v.goals.Merged) {
		rest = append(rest, mergedListing(task, shards))
	}
	return append(listings, rest...)
}

func (v *View) listingOf(g *goals.Goal, shards int) Listing {
	listing := Listing{
		ID:        g.Task,
		State:     g.State(v.env.Now),
		Shard:     shard.Of(string(g.Task), shards),
		Parent:    g.ParentTask(),
		File:      g.File,
		Line:      g.Line,
		Column:    g.Column,
		EndColumn: g.EndColumn,
		Statement: g.Statement,
		Tried:     v.triedAt(g),
		Reason:    cmp.Or(v.whyBlocked(g), v.whoHas(g), v.leases.Reason(g), g.Reserved),
		Reserved:  g.Reserved != "",
		Strict:    g.Strict,
	}
	if g.Leader != nil {
		listing.By, listing.Note = g.Leader.Body.Agent, v.store.Progress(g.Leader.ID).Verdict.Note
	}
	if listing.State == goals.Reduced {
		listing.By, listing.RestsOn = g.Reduction.Body.Agent, v.offers.Unproved(g.Reduction.Body.Uses)
		listing.Reason = "it rests on " + offers.JoinTasks(listing.RestsOn)
	}
	if g.Rechecking {
		listing.Reason = "its file has changed, so its proof is to be checked again"
	}
	if g.Refutation != nil {
		listing.By, listing.Counterexample = g.Refutation.Body.Agent, v.store.Progress(g.Refutation.ID).Verdict.Counterexample
	}
	if v.goals.InDoubt(g) && !v.submit.Submitted(g) {
		listing.Reason, listing.By, listing.Counterexample = "its file or an import has changed, and has yet to be read again", "", ""
		listing.Note = ""
	}
	if g.Split.Sketch != nil {
		listing.Parts = g.PartTasks()
	}
	return listing
}

func (v *View) whyBlocked(g *goals.Goal) string {
	switch {
	case g.Readiness == goals.AwaitsParts:
		return "it is split, and waits for its parts"
	case g.Blocker == "":
		return g.Unfillable
	}
	reason := "it depends on " + string(g.Blocker)
	if refusal := v.graph.Refusal(g.Task, g.Blocker); refusal != nil {
		return fmt.Sprintf("%s, but %v", reason, refusal)
	}
	switch blocker := v.goals.ByTask[g.Blocker]; {
	case blocker.Refutation != nil:
		reason += ", which is false"
	case blocker.Leader != nil:
		reason += ", whose proof must be applied first"
	}
	return reason
}

func mergedListing(task crdt.Task, shards int) Listing {
	return Listing{ID: task, State: goals.Merged, Shard: shard.Of(string(task), shards)}
}

// Proof is a candidate, with what this node and others have found of it.
type Proof struct {
	ID     crdt.Hash
	Author crdt.Key
	Time   crdt.Time
	crdt.Candidate
	Leads         bool
	Leaning       bool         // it uses a lemma that is still a hole in the checkout
	Verdict       crdt.Verdict // our own; Unchecked if it is not for the goal as it now stands
	Verifications []crdt.Entry[crdt.Verification]
}

// Proofs returns the leading proof of each goal of the project, in this agent's order.
func (v *View) Proofs() []Proof {
	var proofs []Proof
	for _, g := range v.goals.Ordered() {
		if g.Leader != nil && g.Parent == nil {
			proofs = append(proofs, v.proofOf(g, *g.Leader))
		}
	}
	return proofs
}

// proofOf describes a candidate of g, which is nil once the goal has merged.
func (v *View) proofOf(g *goals.Goal, offer goals.Offer) Proof {
	proof := Proof{ID: offer.ID, Author: offer.Author, Time: offer.Time, Candidate: offer.Body}
	if progress := v.store.Progress(offer.ID); g == nil || offer.Body.Subject == g.Subject && progress.Finding(g) != crdt.Unchecked {
		proof.Verdict = progress.Verdict
	}
	if g != nil && offer.Kind == crdt.KindCandidate {
		proof.Late = !v.offers.Admitted(g, offer)
	}
	proof.Leads, proof.Leaning = g.ReliesOn(offer.Record) && !isReduction(g, offer), len(v.offers.OpenUses(offer)) > 0
	proof.Verifications = slices.Collect(v.store.Verifications(offer))
	return proof
}

// isReduction reports whether the offer is the reduction that stands for g, which may be nil.
func isReduction(g *goals.Goal, offer goals.Offer) bool {
	return g != nil && g.Reduction != nil && g.Reduction.ID == offer.ID
}

// Choice is the proofs that could fill one goal, the leader first. Each has
// passed our judge, though perhaps before the user's last edit.
type Choice struct {
	Task   crdt.Task
	Proofs []crdt.Candidate
	// Sketch is the split that stands, if the goal has no proof and we would put our name to it.
	Sketch *crdt.Candidate
	// Reduction is the proof that stands from the open lemmas RestsOn, if the goal has no other.
	Reduction *crdt.Candidate
	RestsOn   []crdt.Task
	// Lost says what became of the goal's proof, if it had one and has none now.
	Lost string
}

// Choices returns a choice for each goal of the project that has a sketch or a reduction, or has or had a proof.
func (v *View) Choices() []Choice {
	var choices []Choice
	for _, g := range v.goals.Ordered() {
		if g.Parent != nil {
			continue
		}
		choice := Choice{Task: g.Task}
		for offer := range crdt.About[crdt.Candidate](v.store.View, g.Task) {
			switch progress := v.store.Progress(offer.ID); {
			case isReduction(g, offer):
				choice.Reduction, choice.RestsOn = new(offer.Body), v.offers.Unproved(offer.Body.Uses)
			case g.ReliesOn(offer.Record):
				choice.Proofs = slices.Insert(choice.Proofs, 0, offer.Body)
			case !progress.Verdict.Finding.Accepted() && offer.Author != v.env.Key:
			case offer.Body.Subject != g.Subject:
				choice.Lost = "its statement has been edited since it was proved, or other axioms are allowed now"
			case progress.Finding(g).Rejected():
				choice.Lost = "its proof no longer works: " + progress.Verdict.Reason
			case !v.offers.UsesAccepted(g, offer):
				choice.Lost = cmp.Or(v.offers.WhyVoid(offer.Body), "its proof uses a lemma that is not proved")
			case !offer.Body.Late && v.offers.Admitted(g, offer):
				choice.Proofs = append(choice.Proofs, offer.Body)
			}
		}
		if len(choice.Proofs) == 0 && v.offers.Endorsed(g) {
			choice.Sketch = new(g.Split.Sketch.Body)
		}
		if len(choice.Proofs) > 0 || choice.Sketch != nil || choice.Reduction != nil || choice.Lost != "" {
			choices = append(choices, choice)
		}
	}
	return choices
}
