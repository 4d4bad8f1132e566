// Package graph owns the prerequisites among goals: who needs whom, which edges
// are refused, whom a change reaches, and the critical path. It is pure, and it
// holds only the goals that an edge touches, so every call costs what it changes.
package graph

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Standing is what a goal means to those that need it.
type Standing uint8

// The standings.
const (
	Missing Standing = iota // there is no such goal
	Open
	Met     // proved
	Failed  // refuted
	Pending // its proof awaits another check
)

// Facts is all that the graph knows of a goal, apart from its edges.
type Facts struct {
	Standing Standing
	Binding  crdt.Hash
	Cost     time.Duration // the estimated time to prove it
}

// Edge points from a goal to another that it needs.
type Edge struct {
	To crdt.Task
	// Delay is the time from that goal's proof until this one can use it.
	Delay time.Duration
	// Hearsay marks an edge that only a peer's word supports. It passes on
	// changes, and counts for nothing else.
	Hearsay bool
}

// Why an edge is refused.
var (
	ErrMissing = errors.New("there is no such goal")
	ErrCycle   = errors.New("the goals need each other")
)

// Graph is a directed graph of goals, whose accepted edges form no cycle.
type Graph struct {
	describe func(crdt.Task) Facts
	horizon  time.Duration
	vertices map[crdt.Task]*vertex
	cyclic   []*link // refused, in the order in which they came
	news     News
}

type vertex struct {
	task  crdt.Task
	facts Facts
	out   []*link
	in    map[*link]struct{}

	dependents int                   // accepted links that point here
	paths      map[time.Duration]int // how many of those lead on to a path of each length
	tail       time.Duration         // the longest
}

type link struct {
	Edge
	from, to *vertex
	accepted bool
	path     time.Duration // what it adds to to.paths, if not zero
}

// News is what calls on the graph have changed. A goal may be named twice.
type News struct {
	// Invalidated goals have a prerequisite whose facts changed. Whatever that
	// changes in them reaches their own dependents by the next Refresh.
	Invalidated []crdt.Task
	// Reranked goals have a new Tail.
	Reranked []crdt.Task
	// Relinked goals may have gained or lost a neighbour.
	Relinked []crdt.Task
}

// New returns an empty graph that learns a goal's facts from describe. Paths
// longer than horizon count as that long, which bounds the work of ranking.
func New(describe func(crdt.Task) Facts, horizon time.Duration) *Graph {
	return &Graph{describe: describe, horizon: horizon, vertices: map[crdt.Task]*vertex{}}
}

// TakeNews returns what has changed since it was last called.
func (g *Graph) TakeNews() News {
	news := g.news
	g.news = News{}
	return news
}

// Refresh reads a goal's facts again. If they are the same, nothing happens.
func (g *Graph) Refresh(task crdt.Task) {
	v := g.vertices[task]
	if v == nil {
		return
	}
	before := v.facts
	v.facts = g.describe(task)
	if v.facts == before {
		return
	}
	if (v.facts.Standing == Missing) != (before.Standing == Missing) {
		g.news.Relinked = slices.AppendSeq(append(g.news.Relinked, task), g.Neighbours(task))
	}
	g.rerank(v.out...)
	if v.facts.Standing == before.Standing && v.facts.Binding == before.Binding {
		return
	}
	first := len(g.news.Invalidated)
	for l := range v.in {
		g.news.Invalidated = append(g.news.Invalidated, l.from.task)
	}
	slices.Sort(g.news.Invalidated[first:])
}

// Declare replaces a goal's edges. One that would close a cycle is refused, until
// that cycle is broken elsewhere.
func (g *Graph) Declare(task crdt.Task, edges []Edge) {
	var before []*link
	if v := g.vertices[task]; v != nil {
		before = v.out
	}
	if slices.EqualFunc(before, edges, func(l *link, edge Edge) bool { return l.Edge == edge }) {
		return
	}
	v := g.vertex(task)
	v.out = make([]*link, len(edges))
	for i, edge := range edges {
		l := &link{Edge: edge, from: v, to: g.vertex(edge.To)}
		v.out[i], l.to.in[l] = l, struct{}{}
		if !edge.Hearsay && !g.accept(l) {
			g.cyclic = append(g.cyclic, l)
		}
	}
	// The old links go last, so that a rank that both give does not fall and rise again.
	for _, l := range before {
		g.unlink(l)
	}
	g.forgetIfLone(v)
	if len(before) > 0 {
		g.cyclic = slices.DeleteFunc(g.cyclic, g.readmit)
	}
}

func (g *Graph) vertex(task crdt.Task) *vertex {
	if g.vertices[task] == nil {
		g.vertices[task] = &vertex{task: task, facts: g.describe(task), in: map[*link]struct{}{}, paths: map[time.Duration]int{}}
	}
	return g.vertices[task]
}

func (g *Graph) accept(l *link) bool {
	if reaches(l.to, l.from) {
		return false
	}
	l.accepted = true
	l.to.dependents++
	g.news.Relinked = append(g.news.Relinked, l.from.task, l.To)
	g.rerank(l)
	return true
}

// readmit reports whether a refused link is gone, or can now be accepted.
func (g *Graph) readmit(l *link) bool {
	if _, linked := l.to.in[l]; !linked {
		return true
	}
	if g.accept(l) {
		g.news.Invalidated = append(g.news.Invalidated, l.from.task)
	}
	return l.accepted
}

func (g *Graph) unlink(l *link) {
	delete(l.to.in, l)
	if l.accepted {
		l.accepted = false
		l.to.dependents--
		g.news.Relinked = append(g.news.Relinked, l.from.task, l.To)
		g.rerank(l)
	}
	g.forgetIfLone(l.to)
}

func (g *Graph) forgetIfLone(v *vertex) {
	if len(v.in)+len(v.out) == 0 {
		delete(g.vertices, v.task)
	}
}

// reaches reports whether accepted links lead from one vertex to another.
func reaches(from, to *vertex) bool {
	if from == to || to.dependents == 0 {
		return from == to
	}
	seen := map[*vertex]bool{}
	for pending := []*vertex{from}; len(pending) > 0; {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, l := range v.out {
			if !l.accepted || seen[l.to] {
				continue
			}
			if l.to == to {
				return true
			}
			seen[l.to], pending = true, append(pending, l.to)
		}
	}
	return false
}

// Refusal says why the goal may not need another, or returns nil if it may.
func (g *Graph) Refusal(task, need crdt.Task) error {
	from, to := g.vertices[task], g.vertices[need]
	switch {
	case g.describe(need).Standing == Missing:
		return ErrMissing
	case task == need:
		return ErrCycle
	case from == nil || to == nil || slices.ContainsFunc(from.out, func(l *link) bool { return l.to == to && l.accepted }):
		return nil
	case reaches(to, from):
		return ErrCycle
	}
	return nil
}

// Ready reports whether the goal may need each of these, and each is met.
func (g *Graph) Ready(task crdt.Task, needs ...crdt.Task) bool {
	return !slices.ContainsFunc(needs, func(need crdt.Task) bool {
		return g.describe(need).Standing != Met || g.Refusal(task, need) != nil
	})
}

// Needs returns the goal's accepted prerequisites, in order.
func (g *Graph) Needs(task crdt.Task) []crdt.Task {
	v := g.vertices[task]
	if v == nil {
		return nil
	}
	var needs []crdt.Task
	for _, l := range v.out {
		if l.accepted && l.to.facts.Standing != Missing {
			needs = append(needs, l.To)
		}
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

// Dependents counts the accepted edges that point to the goal.
func (g *Graph) Dependents(task crdt.Task) int {
	if v := g.vertices[task]; v != nil {
		return v.dependents
	}
	return 0
}

// Neighbours yields the goals that an accepted edge joins to this one, either way,
// in no order and perhaps more than once.
func (g *Graph) Neighbours(task crdt.Task) iter.Seq[crdt.Task] {
	return func(yield func(crdt.Task) bool) {
		v := g.vertices[task]
		if v == nil {
			return
		}
		for _, l := range v.out {
			if l.accepted && l.to.facts.Standing != Missing && !yield(l.To) {
				return
			}
		}
		for l := range v.in {
			if l.accepted && !yield(l.from.task) {
				return
			}
		}
	}
}
