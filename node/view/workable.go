package view

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
)

// Workable is what a driver needs to open a goal outside any job.
type Workable struct {
	goals.Spec
	Ancestry []step.SourceRef
}

// Workable returns a goal or a part, or nil if the node has none of that id.
func (v *View) Workable(task crdt.Task) *Workable {
	g := v.goals.ByTask[task]
	if g == nil {
		return nil
	}
	return &Workable{g.Spec, g.Ancestry()}
}

// Tried is the longest attempt of one lane that has failed at a goal, here or on a peer.
type Tried struct {
	Lane   string        `json:"lane"`
	Budget time.Duration `json:"budget_ns"`
	Lesson string        `json:"lesson,omitempty"` // may hold a peer's text
}

// triedAt lists the lanes that have failed at a goal as it is now stated.
func (v *View) triedAt(g *goals.Goal) (tried []Tried) {
	const most = 8 // peers may make up lanes
	if g.Leader != nil || g.Refutation != nil {
		return nil
	}
	for failure := range crdt.About[crdt.Failure](v.store.View, g.Task) {
		this := Tried{failure.Body.Lane, failure.Body.Budget, v.router.LessonToShow(failure.Body.Lesson)}
		switch at := slices.IndexFunc(tried, func(t Tried) bool { return t.Lane == this.Lane }); {
		case failure.Body.Subject != g.Subject:
		case at < 0 && len(tried) < most:
			tried = append(tried, this)
		case at >= 0 && this.Budget >= tried[at].Budget:
			tried[at] = this
		}
	}
	return tried
}
