package node

import (
	"cmp"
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
	By        string    `json:"by,omitempty"`     // the agent whose proof leads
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
	viewer := Node{
		config: Config{Policy: n.config.Policy, Shards: shards},
		self:   newMember(n.self.key, cmp.Or(order.Agent, n.config.Agent)),
		goals:  goalTable{byTask: n.goals.byTask},
	}
	listings := make([]Listing, 0, len(n.goals.byTask))
	var rest []Listing
	for _, g := range viewer.orderedGoals() {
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
		Reason:    cmp.Or(g.Unfillable, n.leaseReason(g)),
	}
	if g.leader != nil {
		listing.By = g.leader.Body.Agent
	}
	if g.Blocker != "" {
		listing.Reason = "it leans on " + string(g.Blocker)
	}
	return listing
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
	Verdict       crdt.Verdict // our own; Unchecked if it is not for the goal as it now stands
	Verifications []crdt.Entry[crdt.Verification]
}

// Proofs returns each goal's leading proof, in this agent's order.
func (n *Node) Proofs() []Proof {
	var proofs []Proof
	for _, g := range n.orderedGoals() {
		if g.leader != nil {
			proofs = append(proofs, n.proofOf(g, *g.leader))
		}
	}
	return proofs
}

// proofOf describes a candidate of g, which is nil once the goal has merged.
func (n *Node) proofOf(g *goal, offer candidate) Proof {
	proof := Proof{ID: offer.ID, Author: offer.Author, Time: offer.Time, Candidate: offer.Body}
	if trial := n.trials.of(offer); g == nil || offer.Body.Subject == g.Subject && trial.finding(g) != crdt.Unchecked {
		proof.Verdict = trial.verdict
	}
	if g != nil {
		proof.Late = !n.admitted(g, offer)
	}
	proof.Late = proof.Late || g != nil && !n.admitted(g, offer)
	proof.Leads = g.ledBy(offer.Record)
	proof.Verifications = slices.Collect(n.verifications(offer))
	return proof
}

// Choice is the proofs that could fill one goal, the leader first. Each has
// passed our judge, though perhaps before the user's last edit.
type Choice struct {
	Task   crdt.Task
	Proofs []crdt.Candidate
	// Sketch is the split that stands, if the goal has one and no proof.
	Sketch *crdt.Candidate
	// Lost says what became of the goal's proof, if it had one and has none now.
	Lost string
}

// Choices returns a choice for each goal that has, or had, a proof.
func (n *Node) Choices() []Choice {
	var choices []Choice
	for _, g := range n.orderedGoals() {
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
			case !offer.Body.Late && n.admitted(g, offer):
				choice.Proofs = append(choice.Proofs, offer.Body)
			}
		}
		if len(choice.Proofs) > 0 || choice.Lost != "" {
			choices = append(choices, choice)
		}
	}
	return choices
}

// Records returns every record that the node shares with its mesh.
func (n *Node) Records() []*crdt.Record { return slices.Collect(n.records.shared.All()) }
