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
	Reason    string    `json:"reason,omitempty"` // why it is blocked
	By        string    `json:"by,omitempty"`     // the agent whose proof leads
}

// Goals lists the goals, open ones first, in this agent's order.
func (n *Node) Goals() []Listing {
	listings := make([]Listing, 0, len(n.goals.byTask))
	var rest []Listing
	for _, g := range n.orderedGoals() {
		if listing := n.listingOf(g); listing.State == Open {
			listings = append(listings, listing)
		} else {
			rest = append(rest, listing)
		}
	}
	for _, task := range sortedKeys(n.goals.merged) {
		rest = append(rest, n.mergedListing(task))
	}
	return append(listings, rest...)
}

func (n *Node) listingOf(g *goal) Listing {
	listing := Listing{
		ID:        g.Task,
		State:     n.stateOf(g),
		Shard:     shard.Of(string(g.Task), n.shardCount()),
		File:      g.File,
		Line:      g.Line,
		Statement: g.Statement,
		Reason:    cmp.Or(g.Unfillable, n.leaseReason(g)),
		By:        g.leader.Body.Agent,
	}
	if g.Blocker != "" {
		listing.Reason = "it leans on " + string(g.Blocker)
	}
	return listing
}

func (n *Node) mergedListing(task crdt.Task) Listing {
	return Listing{ID: task, State: Merged, Shard: shard.Of(string(task), n.shardCount())}
}

// Proof is a candidate, with what this node and others have found of it.
type Proof struct {
	ID     crdt.Hash
	Author crdt.Key
	Time   crdt.Time
	crdt.Candidate
	Leads         bool
	Verdict       crdt.Verdict // our own; Unchecked if it is not for the goal as it now stands
	Verifications []Signed[crdt.Verification]
}

// Signed is a record's body, with who said it and when.
type Signed[B crdt.Body] struct {
	Author crdt.Key
	Agent  string // empty if the author is no longer on the roster
	Time   crdt.Time
	Body   B
}

func signed[B crdt.Body](n *Node, entry crdt.Entry[B]) Signed[B] {
	said := Signed[B]{Author: entry.Author, Time: entry.Time, Body: entry.Body}
	if peer := n.roster.byKey[entry.Author]; peer != nil {
		said.Agent = peer.heartbeat.Body.Agent
	} else if entry.Author == n.self.key {
		said.Agent = n.config.Agent
	}
	return said
}

// Proofs returns each goal's leading proof, in this agent's order.
func (n *Node) Proofs() []Proof {
	var proofs []Proof
	for _, g := range n.orderedGoals() {
		if g.leader.Record != nil {
			proofs = append(proofs, n.proofOf(g, g.leader))
		}
	}
	return proofs
}

func (n *Node) proofOf(g *goal, offer candidate) Proof {
	proof := Proof{ID: offer.ID, Author: offer.Author, Time: offer.Time, Candidate: offer.Body}
	if trial := n.trials.of(offer); g == nil || offer.Body.Subject == g.Subject && trial.finding(g) != crdt.Unchecked {
		proof.Verdict = trial.verdict
	}
	if g != nil {
		proof.Late = !n.admitted(g, offer)
	}
	proof.Leads = g != nil && g.leader.Record == offer.Record
	for result := range n.verifications(offer) {
		proof.Verifications = append(proof.Verifications, signed(n, result))
	}
	return proof
}

// Story is all that a node knows of one goal.
type Story struct {
	Listing
	Binding  crdt.Hash
	Claims   []Signed[crdt.Claim]
	Failures []Signed[crdt.Failure]
	Proofs   []Proof // earliest first, at any binding
}

// Story tells of one goal. It returns false if the node has never heard of it.
func (n *Node) Story(task crdt.Task) (Story, bool) {
	g := n.goals.byTask[task]
	var story Story
	switch {
	case g != nil:
		story.Listing, story.Binding = n.listingOf(g), g.Binding
	case n.goals.merged[task]:
		story.Listing = n.mergedListing(task)
	default:
		return story, false
	}
	for claim := range crdt.About[crdt.Claim](n.records.view, task) {
		story.Claims = append(story.Claims, signed(n, claim))
	}
	for failure := range crdt.About[crdt.Failure](n.records.view, task) {
		story.Failures = append(story.Failures, signed(n, failure))
	}
	for offer := range crdt.About[crdt.Candidate](n.records.view, task) {
		story.Proofs = append(story.Proofs, n.proofOf(g, offer))
	}
	return story, true
}

// Records returns every record that the node shares with its mesh.
func (n *Node) Records() []*crdt.Record { return slices.Collect(n.records.shared.All()) }
