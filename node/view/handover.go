package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
)

// Handover is what the node knows that an agent needs, to work on a goal or to hand in its work.
type Handover struct {
	goals.Spec
	Ancestry   []step.SourceRef
	Parent     crdt.Task
	State      goals.State
	Strict     bool
	Assembling bool      // its parts are proved, and it has yet to be put together
	ByPeer     bool      // a peer wrote its statement
	NoSplit    string    // why a sketch of it would not count
	Hold       step.Hold // zero if no agent of ours has it
	Attempts   []EarlierAttempt
}

// EarlierAttempt is one that left a goal open.
type EarlierAttempt struct {
	Lane   string
	Budget time.Duration
	Lesson string // or an agent's note
	Ours   bool   // otherwise Lane and Lesson are a peer's text
}

// Handover describes a goal or a part. It returns nil if the node has none of that id.
func (v *View) Handover(task crdt.Task) *Handover {
	g := v.goals.ByTask[task]
	if g == nil {
		return nil
	}
	h := &Handover{
		Spec: g.Spec, Ancestry: g.Ancestry(), Parent: g.ParentTask(), State: g.State(v.env.Now),
		Strict: g.Strict, ByPeer: g.WrittenByPeer(), NoSplit: v.offers.WhyNoSplit(g),
	}
	unproved := func(part *goals.Goal) bool { return part.Leader == nil }
	h.Assembling = g.Split.Sketch != nil && !g.Split.Assembly.Failed && !slices.ContainsFunc(g.Split.Parts, unproved)
	h.Hold, _ = v.agents.HoldOn(task)
	for failure := range crdt.About[crdt.Failure](v.store.View, task) {
		body := failure.Body
		attempt := EarlierAttempt{body.Lane, body.Budget, cmp.Or(body.Note, v.router.LessonToShow(body.Lesson)), failure.Author == v.env.Key}
		if body.Subject == g.Subject && !slices.Contains(h.Attempts, attempt) {
			h.Attempts = append(h.Attempts, attempt)
		}
	}
	return h
}

// HeldBy lists the goals that the agent with this token has.
func (v *View) HeldBy(token string) (tasks []crdt.Task) {
	for _, hold := range v.agents.Holds() {
		if hold.Token == token && !hold.Fenced {
			tasks = append(tasks, hold.Task)
		}
	}
	return tasks
}

// whoHas says which agent has taken a goal, if one has.
func (v *View) whoHas(g *goals.Goal) string {
	switch hold, ours := v.agents.HoldOn(g.Task); {
	case g.Readiness != goals.WithAgent:
		return ""
	case ours:
		return "taken by " + v.agents.NameOf(hold)
	}
	return "taken by an agent"
}
