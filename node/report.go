package node

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

// Listing is one line of the list of goals.
type Listing struct {
	ID        crdt.Task `json:"id"`
	State     State     `json:"state"`
	Shard     int       `json:"shard"`
	File      string    `json:"file"`
	Line      int       `json:"line"`
	Statement string    `json:"statement"`
	Reason    string    `json:"reason,omitempty"` // why it is blocked, or waits for a lease
	By        string    `json:"by,omitempty"`     // the agent whose proof leads, or who refuted it
	// Parent is set for a part of a goal that is split, and Parts for that goal.
	Parent crdt.Task   `json:"parent,omitempty"`
	Parts  []crdt.Task `json:"parts,omitempty"`
	// Counterexample is what our own judge read from a refutation, if that names one.
	Counterexample string `json:"counterexample,omitempty"`
}

// Order names the agent and the number of shards that order a list of goals.
// A zero field stands for the node's own.
type Order struct {
	Agent  string
	Shards int
}

// Goals lists the goals, open ones first, in this agent's order.
func (n *Node) Goals() []Listing { return n.GoalsIn(Order{}) }

// GoalsIn lists the goals, open ones first, in the given order.
func (n *Node) GoalsIn(order Order) []Listing {
	shards := cmp.Or(order.Shards, n.shardCount())
	var goals []*goal
	if agent := cmp.Or(order.Agent, n.config.Agent); agent != n.config.Agent || shards != n.shardCount() {
		goals = n.sortedFor(new(newMember(n.self.key, agent)), shards)
	} else {
		goals = n.orderedGoals()
	}
	listings := make([]Listing, 0, len(n.goals.byTask))
	var rest []Listing
	for _, g := range goals {
		if listing := n.listingOf(g, shards); listing.State == Open {
			listings = append(listings, listing)
		} else {
			rest = append(rest, listing)
		}
	}
	for _, task := range sortedKeys(n.goals.merged) {
		rest = append(rest, mergedListing(task, shards))
	}
	return append(listings, rest...)
}

func (n *Node) listingOf(g *goal, shards int) Listing {
	listing := Listing{
		ID:        g.Task,
		State:     n.stateOf(g),
		Shard:     shard.Of(string(g.Task), shards),
		File:      g.File,
		Line:      g.Line,
		Statement: g.Statement,
		Reason:    cmp.Or(n.whyBlocked(g), n.leaseReason(g)),
	}
	if g.leader != nil {
		listing.By = g.leader.Body.Agent
	}
	if g.rechecking {
		listing.Reason = "its file has changed, so its proof is to be checked again"
	}
	if g.refutation != nil {
		listing.By, listing.Counterexample = g.refutation.Body.Agent, n.trials.of(*g.refutation).verdict.Counterexample
	}
	if n.awaitsReading(g) {
		listing.Reason, listing.By, listing.Counterexample = "its file or an import has changed, and has yet to be read again", "", ""
	}
	if g.parent != nil {
		listing.Parent = g.parent.Task
	}
	if g.split.sketch != nil {
		listing.Parts = g.partTasks()
	}
	return listing
}

func (n *Node) whyBlocked(g *goal) string {
	switch {
	case g.hold == divided:
		return "it is split, and waits for its parts"
	case g.Blocker == "":
		return g.Unfillable
	}
	reason := "it leans on " + string(g.Blocker)
	if refusal := n.goals.graph.Refusal(g.Task, g.Blocker); refusal != nil {
		return fmt.Sprintf("%s, but %v", reason, refusal)
	}
	switch blocker := n.goals.byTask[g.Blocker]; {
	case blocker.refutation != nil:
		reason += ", which is false"
	case blocker.leader != nil:
		reason += ", whose proof must be applied first"
	}
	return reason
}

func mergedListing(task crdt.Task, shards int) Listing {
	return Listing{ID: task, State: Merged, Shard: shard.Of(string(task), shards)}
}

// Proof is a candidate, with what this node and others have found of it.
type Proof struct {
	ID     crdt.Hash
	Author crdt.Key
	Time   crdt.Time
	crdt.Candidate
	Leads         bool
	Leaning       bool         // on a lemma that is still a hole in the checkout
	Verdict       crdt.Verdict // our own; Unchecked if it is not for the goal as it now stands
	Verifications []crdt.Entry[crdt.Verification]
}

// Proofs returns the leading proof of each goal of the pool, in this agent's order.
func (n *Node) Proofs() []Proof {
	var proofs []Proof
	for _, g := range n.orderedGoals() {
		if g.leader != nil && g.parent == nil {
			proofs = append(proofs, n.proofOf(g, *g.leader))
		}
	}
	return proofs
}

// proofOf describes a candidate of g, which is nil once the goal has merged.
func (n *Node) proofOf(g *goal, offer signedOffer) Proof {
	proof := Proof{ID: offer.ID, Author: offer.Author, Time: offer.Time, Candidate: offer.Body}
	if trial := n.trials.of(offer); g == nil || offer.Body.Subject == g.Subject && trial.finding(g) != crdt.Unchecked {
		proof.Verdict = trial.verdict
	}
	if g != nil && offer.Kind == crdt.KindCandidate {
		proof.Late = !n.admitted(g, offer)
	}
	proof.Leads, proof.Leaning = g.restsOn(offer.Record), len(n.openUses(offer)) > 0
	proof.Verifications = slices.Collect(n.verifications(offer))
	return proof
}

// Choice is the proofs that could fill one goal, the leader first. Each has
// passed our judge, though perhaps before the user's last edit.
type Choice struct {
	Task   crdt.Task
	Proofs []crdt.Candidate
	// Sketch is the split that stands, if the goal has no proof and we would put our name to it.
	Sketch *crdt.Candidate
	// Lost says what became of the goal's proof, if it had one and has none now.
	Lost string
}

// Choices returns a choice for each goal of the pool that has a sketch, or has or had a proof.
func (n *Node) Choices() []Choice {
	var choices []Choice
	for _, g := range n.orderedGoals() {
		if g.parent != nil {
			continue
		}
		choice := Choice{Task: g.Task}
		for offer := range crdt.About[crdt.Candidate](n.records.view, g.Task) {
			switch trial := n.trials.of(offer); {
			case g.ledBy(offer.Record):
				choice.Proofs = slices.Insert(choice.Proofs, 0, offer.Body)
			case !trial.verdict.Finding.Accepted() && offer.Author != n.self.key:
			case offer.Body.Subject != g.Subject:
				choice.Lost = "its statement has been edited since it was proved"
			case trial.finding(g).Rejected():
				choice.Lost = "its proof no longer works: " + trial.verdict.Reason
			case !n.usesAccepted(g, offer):
				choice.Lost = "its proof uses a lemma that is no longer proved"
			case !offer.Body.Late && n.admitted(g, offer):
				choice.Proofs = append(choice.Proofs, offer.Body)
			}
		}
		if len(choice.Proofs) == 0 && n.endorses(g.split.sketch) {
			choice.Sketch = new(g.split.sketch.Body)
		}
		if len(choice.Proofs) > 0 || choice.Sketch != nil || choice.Lost != "" {
			choices = append(choices, choice)
		}
	}
	return choices
}

// Records returns every record that the node shares with its mesh.
func (n *Node) Records() []*crdt.Record { return slices.Collect(n.records.shared.All()) }
