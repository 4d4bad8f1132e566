package view

import (
	"cmp"
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/offers"
)

// Story is all that a node knows of one goal.
type Story struct {
	Listing
	Binding crdt.Hash    `json:"binding"`
	Events  []StoryEvent `json:"events"` // earliest first, by their authors' clocks
	Proofs  []Proof      `json:"-"`      // likewise, at any binding
	// Needs are its prerequisites, its parts among them.
	Needs []crdt.Task `json:"needs,omitempty"`
	// The sources of its refutation, and of the reduction and the sketch that stand. Each may be zero.
	Refutation crdt.Hash `json:"-"`
	Reduction  crdt.Hash `json:"-"`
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
	DidDrop   Deed = "dropped" // an agent gave the goal up
	DidProve  Deed = "proved"
	DidReduce Deed = "reduced"
	DidRefute Deed = "refuted"
	DidSplit  Deed = "split"
	DidAccept Deed = "verified"
	DidReject Deed = "rejected"
	DidSubmit Deed = "submitted"
)

var deeds = map[crdt.Kind]Deed{crdt.KindCandidate: DidProve, crdt.KindRefutation: DidRefute, crdt.KindDecomposition: DidSplit, crdt.KindTentativeSketch: DidSplit}

// Story tells of one goal. It returns false if the node has never heard of it.
func (v *View) Story(task crdt.Task) (Story, bool) {
	g := v.goals.ByTask[task]
	story := Story{Events: []StoryEvent{}}
	switch {
	case g != nil:
		story.Listing, story.Binding = v.listingOf(g, v.roster.Shards()), g.Binding
		story.Needs = v.graph.Needs(g.Task)
		if g.Refutation != nil {
			story.Refutation = g.Refutation.Body.Source
		}
		if story.State == goals.Reduced {
			story.Reduction = g.Reduction.Body.Source
		}
		if g.Split.Sketch != nil {
			story.Sketch = g.Split.Sketch.Body.Source
		}
	case v.goals.Merged[task]:
		story.Listing = mergedListing(task, v.roster.Shards())
	default:
		return story, false
	}
	for _, record := range v.store.View.Records(task) {
		if event := v.eventOf(g, record); event.Did != "" {
			story.Events = append(story.Events, event)
		}
	}
	for offer := range crdt.About[crdt.Candidate](v.store.View, task) {
		story.Proofs = append(story.Proofs, v.proofOf(g, offer))
	}
	return story, true
}

func (v *View) eventOf(g *goals.Goal, record *crdt.Record) StoryEvent {
	event := StoryEvent{Time: record.Time.Std(), Record: record.ID, Author: record.Author, Agent: v.nameOf(record.Author)}
	switch body := record.Body.(type) {
	case crdt.Claim:
		event.Did = DidClaim
	case crdt.Failure:
		event.Did, event.Lane, event.Spent, event.Detail = DidFail, body.Lane, body.Budget, v.router.LessonToShow(body.Lesson)
		if agent, byAgent := lanes.AgentOf(body.Lane); byAgent {
			event.Did, event.Agent, event.Lane, event.Detail = DidDrop, agent, "", cmp.Or(body.Note, body.Lesson)
		}
	case crdt.DeepAttempt:
		if body.Ended {
			event.Did, event.Lane, event.Spent, event.Detail = DidFail, lanes.Tactics, body.Spent, fmt.Sprintf("longer search number %d", body.Seed)
		}
	case crdt.Candidate, crdt.Refutation, crdt.Decomposition, crdt.TentativeSketch:
		offer, _ := goals.AsOffer(record)
		event.Did, event.Agent, event.Lane, event.Spent = deeds[record.Kind], offer.Body.Agent, offer.Body.Lane, offer.Body.Spent
		event.Detail = v.standingOf(g, offer)
		if event.Did == DidProve && g != nil && len(v.offers.Unproved(offer.Body.Uses)) > 0 {
			event.Did = DidReduce
		}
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
func (v *View) standingOf(g *goals.Goal, offer goals.Offer) string {
	proof := v.proofOf(g, offer)
	void := v.offers.FalseParts(proof.Verdict.Parts)
	switch {
	case proof.Late:
		return "kept, but it does not count without an anchor's receipt"
	case proof.Verdict.Finding.Rejected():
		return "rejected here: " + proof.Verdict.Reason
	case g == nil:
		return "upstream has merged a proof since"
	case proof.Subject != g.Subject:
		return "of another statement"
	case isReduction(g, offer):
		return "checked here, but it uses lemmas that are still open"
	case v.offers.WhyVoid(offer.Body) != "":
		return "void, since " + v.offers.WhyVoid(offer.Body)
	case len(proof.Verdict.Assumed) > 0 && len(proof.Verdict.Restatements) > 0:
		return "waits for " + offers.JoinTasks(proof.Verdict.Restatements) + ", which only says the goal again"
	case len(void) > 0:
		return fmt.Sprintf("void, since its part %s is false: %s", void[0].Subject.Task, void[0].Statement)
	case proof.Leads && offer.Kind.IsSketch():
		return "checked here, and in use"
	case proof.Leads && offer.Kind == crdt.KindRefutation:
		return "checked here"
	case offer.Kind.IsSketch() && proof.Verdict.Finding.Accepted():
		return "checked here, but no longer needed"
	case proof.Leads && proof.Verdict.Finding == crdt.Proved:
		return "checked here, and it compiles in your file"
	case proof.Leads:
		return "checked here by the kernel, but not yet tried in your file"
	case g.Leader != nil:
		return "another proof was chosen"
	case offer.Kind.IsSketch() && g.Split.Sketch != nil:
		return "another sketch is in use"
	case !v.offers.UsesAccepted(g, offer):
		return "waits for a lemma that is not proved here"
	}
	return "not accepted here yet"
}

func (v *View) nameOf(author crdt.Key) string {
	if author == v.env.Key {
		return v.env.Agent
	}
	if peer := v.roster.Get(author); peer != nil {
		return peer.Heartbeat.Body.Agent
	}
	return cmp.Or(v.store.Authors.Name(author), v.names[author])
}
