package node

import (
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Story is all that a node knows of one goal.
type Story struct {
	Listing
	Binding crdt.Hash    `json:"binding"`
	Events  []StoryEvent `json:"events"` // earliest first, by their authors' clocks
	Proofs  []Proof      `json:"-"`      // likewise, at any binding
	// Needs are its prerequisites, its parts among them.
	Needs []crdt.Task `json:"needs,omitempty"`
	// The sources of its refutation, and of the sketch that stands. Each may be zero.
	Refutation crdt.Hash `json:"-"`
	Sketch     crdt.Hash `json:"-"`
}

// StoryEvent is one record about a goal, for people to read.
type StoryEvent struct {
	Time   time.Time     `json:"time"`
	Record crdt.Hash     `json:"record"`
	Author crdt.Key      `json:"author"`
	Agent  string        `json:"agent,omitempty"` // empty if the author's name is not known
	Did    Deed          `json:"did"`
	Lane   string        `json:"lane,omitempty"`
	Spent  time.Duration `json:"spent_ns,omitempty"`
	Detail string        `json:"detail,omitempty"` // may hold a peer's text
}

// Deed is what a record's author did.
type Deed string

// The deeds.
const (
	DidClaim  Deed = "claimed"
	DidFail   Deed = "failed"
	DidProve  Deed = "proved"
	DidRefute Deed = "refuted"
	DidSplit  Deed = "split"
	DidAccept Deed = "verified"
	DidReject Deed = "rejected"
	DidSubmit Deed = "submitted"
)

var deeds = map[crdt.Kind]Deed{crdt.KindCandidate: DidProve, crdt.KindRefutation: DidRefute, crdt.KindDecomposition: DidSplit}

// Story tells of one goal. It returns false if the node has never heard of it.
func (n *Node) Story(task crdt.Task) (Story, bool) {
	g := n.goals.byTask[task]
	story := Story{Events: []StoryEvent{}}
	switch {
	case g != nil:
		story.Listing, story.Binding = n.listingOf(g, n.shardCount()), g.Binding
		story.Needs = n.needs(g)
		if g.refutation != nil {
			story.Refutation = g.refutation.Body.Source
		}
		if g.split.sketch != nil {
			story.Sketch = g.split.sketch.Body.Source
		}
	case n.goals.merged[task]:
		story.Listing = mergedListing(task, n.shardCount())
	default:
		return story, false
	}
	for _, record := range n.records.view.Records(task) {
		if event := n.eventOf(g, record); event.Did != "" {
			story.Events = append(story.Events, event)
		}
	}
	for offer := range crdt.About[crdt.Candidate](n.records.view, task) {
		story.Proofs = append(story.Proofs, n.proofOf(g, offer))
	}
	return story, true
}

func (n *Node) eventOf(g *goal, record *crdt.Record) StoryEvent {
	event := StoryEvent{Time: record.Time.Std(), Record: record.ID, Author: record.Author, Agent: n.nameOf(record.Author)}
	switch body := record.Body.(type) {
	case crdt.Claim:
		event.Did = DidClaim
	case crdt.Failure:
		event.Did, event.Lane, event.Spent, event.Detail = DidFail, body.Lane, body.Budget, n.lessonToShow(body.Lesson)
	case crdt.Candidate, crdt.Refutation, crdt.Decomposition:
		offer, _ := asOffer(record)
		event.Did, event.Agent, event.Lane, event.Spent = deeds[record.Kind], offer.Body.Agent, offer.Body.Lane, offer.Body.Spent
		event.Detail = n.standingOf(g, offer)
	case crdt.Verification:
		event.Did, event.Detail = DidAccept, fmt.Sprintf("on Lean %s, %s", body.Toolchain, body.Platform)
		if body.Finding.Rejected() {
			event.Did, event.Detail = DidReject, event.Detail+": "+body.Reason
		}
	case crdt.Submission:
		event.Did = DidSubmit
	}
	return event
}

// standingOf says what this node makes of an offer.
func (n *Node) standingOf(g *goal, offer signedOffer) string {
	proof := n.proofOf(g, offer)
	void := n.falseParts(proof.Verdict.Parts)
	switch {
	case proof.Late:
		return "late evidence, from a fenced attempt"
	case proof.Verdict.Finding.Rejected():
		return "rejected here: " + proof.Verdict.Reason
	case g == nil:
		return "upstream has merged a proof since"
	case proof.Subject != g.Subject:
		return "of another statement"
	case len(void) > 0:
		return fmt.Sprintf("void, since its part %s is false: %s", void[0].Subject.Task, void[0].Statement)
	case proof.Leads && offer.Kind == crdt.KindDecomposition:
		return "stands; checked here"
	case proof.Leads && offer.Kind == crdt.KindRefutation:
		return "judged here"
	case offer.Kind == crdt.KindDecomposition && proof.Verdict.Finding.Accepted():
		return "checked here, but no longer needed"
	case proof.Leads && proof.Verdict.Finding == crdt.Proved:
		return "leads; judged here, and works in place"
	case proof.Leads:
		return "leads; judged here"
	case g.leader != nil:
		return "another proof leads"
	case offer.Kind == crdt.KindDecomposition && g.split.sketch != nil:
		return "another sketch stands"
	case !n.usesAccepted(g, offer):
		return "waits for a lemma that is not proved here"
	}
	return "not accepted here yet"
}

func (n *Node) nameOf(author crdt.Key) string {
	if author == n.self.key {
		return n.config.Agent
	}
	if peer := n.roster.byKey[author]; peer != nil {
		return peer.heartbeat.Body.Agent
	}
	if account := n.quota.accounts[author]; account != nil && account.name != "" {
		return account.name
	}
	return n.config.Names[author]
}
