// Package view answers questions about a node, for people and for its driver. It reads
// the node's parts and changes none of them, and no rule depends on it.
package view

import (
	"cmp"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/agents"
	"github.com/qedmesh/qedmesh/node/checks"
	"github.com/qedmesh/qedmesh/node/claims"
	"github.com/qedmesh/qedmesh/node/deep"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/graph"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/leases"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/submit"
	"github.com/qedmesh/qedmesh/node/trust"
)

// View describes a node as of its last step. It keeps only caches of its own.
type View struct {
	env     *step.Env
	roster  *peers.Roster
	links   *peers.Links
	anchors *trust.Anchors
	goals   *goals.Table
	graph   *graph.Graph
	store   *records.Store
	jobs    *jobs.Table
	offers  *offers.Resolver
	lanes   *lanes.Table
	router  *lanes.Router
	claims  *claims.Table
	deep    *deep.Planner
	submit  *submit.Submitter
	checks  *checks.Checker
	leases  *leases.Client
	agents  *agents.Desk
	names   map[crdt.Key]string // from earlier runs

	groups  groupIndex
	credits creditIndex
}

// New returns a view of a node's parts.
func New(env *step.Env, roster *peers.Roster, links *peers.Links, anchors *trust.Anchors, table *goals.Table, store *records.Store, running *jobs.Table, resolver *offers.Resolver,
	all *lanes.Table, router *lanes.Router, claimed *claims.Table, planner *deep.Planner, submitter *submit.Submitter, checker *checks.Checker, client *leases.Client, desk *agents.Desk, names map[crdt.Key]string) *View {
	return &View{env, roster, links, anchors, table, table.Graph, store, running, resolver, all, router, claimed, planner, submitter, checker, client, desk, names, groupIndex{}, creditIndex{}}
}

// Lists reports whether the task is one of the node's goals, merged or not. It agrees with the status.
func (v *View) Lists(task crdt.Task) bool {
	g := v.goals.ByTask[task]
	return g != nil && !v.goals.JustFilled(g) || v.goals.Merged[task]
}

// MayUse reports whether an attempt at a goal may use another as a lemma.
func (v *View) MayUse(task crdt.Task, lemma crdt.Subject) bool {
	g, proved := v.goals.ByTask[task], v.goals.ByTask[lemma.Task]
	return v.goals.MayName(g, proved) && proved.Subject == lemma && v.graph.Ready(task, lemma.Task)
}

// MayAssume reports whether an attempt at a goal may answer with a reduction to another.
func (v *View) MayAssume(task crdt.Task, lemma crdt.Subject) bool {
	g := v.goals.ByTask[task]
	return v.goals.MayName(g, v.goals.ByTask[lemma.Task]) && v.offers.MayAssume(g, lemma)
}

// Hints returns the lemmas that may help a search of a goal.
func (v *View) Hints(task crdt.Task) []crdt.Hint {
	if g := v.goals.ByTask[task]; g != nil {
		return v.router.HintsFor(g)
	}
	return nil
}

// Debt is the checking that the node owes, in seconds weighted by risk.
func (v *View) Debt() float64 { return v.checks.Debt() }

// Record returns a record that the node has, shared or withheld, or nil.
func (v *View) Record(id crdt.Hash) *crdt.Record { return v.store.Get(id) }

// Records returns every record that the node shares with its mesh.
func (v *View) Records() []*crdt.Record { return slices.Collect(v.store.Shared.All()) }

// RecordCount is how many records the node has.
func (v *View) RecordCount() int { return v.store.Shared.Len() + v.store.Withheld.Len() }

// Blobs returns the blobs that the node wants kept.
func (v *View) Blobs() []crdt.Hash { return v.store.Blobs() }

// Leftovers returns the tasks that are no longer goals, and whose results the node keeps until the user removes them.
func (v *View) Leftovers() []crdt.Task { return v.store.Leftovers() }

// Anchors returns the keys of the anchors to ask, in order, after any rotations.
func (v *View) Anchors() []crdt.Key { return v.anchors.Current }

// TrustedAnchors returns the anchors whose records count, retired ones too.
func (v *View) TrustedAnchors() []crdt.Key { return slices.Clone(v.anchors.Keys) }

// Endorsers returns the authors whose splits this node would submit.
func (v *View) Endorsers() []crdt.Key { return v.anchors.Endorsers() }

// StrictPatterns names the goals that need a lease, as far as the node knows.
func (v *View) StrictPatterns() (sources []string) {
	for _, patterns := range v.anchors.Strict {
		sources = append(sources, patterns.Sources()...)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// KnownLease returns the epoch of the latest live lease on a goal that the node has heard of, or zero.
func (v *View) KnownLease(task crdt.Task) crdt.Epoch { return v.leases.KnownEpoch(task) }

// KnownTerm returns the latest run of a trusted anchor that the node has heard of, or zero.
func (v *View) KnownTerm() crdt.Epoch { return v.anchors.Term }

// Outbox describes the node's pull requests. It is nil if the node does not submit.
func (v *View) Outbox() *outbox.Status {
	if v.submit.Outbox == nil {
		return nil
	}
	return new(v.submit.Outbox.Status())
}

// Problems lists the files that do not compile or cannot be read, by path.
func (v *View) Problems() (problems []goals.Problem) {
	for _, path := range sortedKeys(v.goals.Problems) {
		problems = append(problems, goals.Problem{File: path, Reason: v.goals.Problems[path]})
	}
	return problems
}

// Skip is why a node has left an open goal untried in this run.
type Skip string

// The reasons for skipping a goal.
const (
	NotSkipped    Skip = ""
	FailedEarlier Skip = "failed-earlier" // here, with this budget or more, and nothing that bears on it has changed
	PeerFailed    Skip = "peer-failed"    // likewise, on a peer
	NoLease       Skip = "no-lease"       // it is strict, and no anchor has admitted this node
)

// Skipped says why a goal has had no full attempt in this run, and will get none.
func (v *View) Skipped(task crdt.Task) Skip {
	switch g := v.goals.ByTask[task]; {
	case g == nil || g.Tried || g.Reduction != nil:
		return NotSkipped
	case g.Readiness == goals.FailedHere:
		return FailedEarlier
	case g.Readiness == goals.PeerFailed:
		return PeerFailed
	case g.Readiness == goals.AwaitsLease:
		return NoLease
	}
	return NotSkipped
}

func sortedKeys[K cmp.Ordered, V any](table map[K]V) []K { return slices.Sorted(maps.Keys(table)) }

// head returns at most the first count items.
func head[T any](items []T, count int) []T { return items[:min(len(items), count)] }
