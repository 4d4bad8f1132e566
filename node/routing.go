package node

import (
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/shard"
)

// This file decides which lane takes a goal next. lane_table.go keeps each lane's
// record and rests it, and passes.go steps the workers' lane through its budgets.

// deferral is how long one peer's failure keeps a lane of ours off a goal.
const deferral = 6 * time.Hour

// goalRoute is where a goal stands among the lanes.
type goalRoute struct {
	// What the last review found.
	lane    *lane // that takes it next, or nil
	stage   int   // the lane takes goals of a lower stage first
	counted *int  // the lane's tally that it is in
	repeat  bool  // a peer has failed with that lane and budget

	faults   int32         // of lanes while they worked on it
	missed   time.Duration // the largest pass that we have given it, or take a peer to have
	unsuited map[*lane]bool
}

// prospects is what the records say of our lanes' chances at one goal.
type prospects struct {
	// The lanes that may take it: those that nobody has tried alike, and those
	// that peers have failed with, whose word we have waited on long enough.
	fresh, doubted []route.Option
	excuse         *crdt.Record // a peer's failure that still keeps a lane off
	retryAt        crdt.Time    // when the first of our own failures lapses
}

// eligible holds the hard conditions, which no estimate outweighs.
func (g *goal) eligible(l *lane) bool {
	byPeer := func(sketch SourceRef) bool { return sketch.Engine == "" }
	barred := l.OwnGoalsOnly && slices.ContainsFunc(g.ancestry(), byPeer)
	return !barred && !g.route.unsuited[l]
}

// heeds reports whether a record may bear on what we choose.
func (n *Node) heeds(record *crdt.Record) bool {
	return n.config.Policy == Mesh || record.Author == n.self.key
}

// failuresAt lists the failures that stand against a goal as it is now. An attempt
// that had begun before a peer's failure is no repeat of it, and goes on.
func (n *Node) failuresAt(g *goal) (failures []crdt.Entry[crdt.Failure]) {
	for failure := range crdt.About[crdt.Failure](n.records.view, g.Task) {
		beganFirst := g.attempt != nil && g.batch != nil && g.batch.takenAt < failure.Time && failure.Author != n.self.key
		if n.heeds(failure.Record) && !beganFirst && n.stands(g, failure) {
			failures = append(failures, failure)
		}
	}
	return failures
}

func (n *Node) prospectsOf(g *goal) prospects {
	var p prospects
	failures := n.failuresAt(g)
	for _, l := range n.lanes.all {
		if g.eligible(l) {
			n.weigh(g, l, failures, &p)
		}
	}
	return p
}

// weigh adds one lane to a goal's prospects.
func (n *Node) weigh(g *goal, l *lane, failures []crdt.Entry[crdt.Failure], p *prospects) {
	var excuse *crdt.Record
	list, credible := &p.fresh, 0
	for _, failure := range failures {
		switch {
		case failure.Body.Lane != l.Name || failure.Body.Budget < l.Budget:
			continue
		case failure.Author == n.self.key:
			p.retryAt = sooner(p.retryAt, failure.Expires)
			return
		case excuse == nil && n.patientUntil(g, forFailure, failure.Author, deferralEnd(failure.Record)) != never:
			excuse = failure.Record
		}
		if list = &p.doubted; n.quota.known(failure.Author) {
			credible++
		}
	}
	option := route.Option{Lane: l.index, Tier: l.Tier, Record: l.records[classOf(g, l, failures)], Pace: l.pace(), Draw: uniform(shard.Score(l.point, g.point))}
	switch {
	case excuse != nil:
		p.excuse = excuse
	case option.Admits(credible) || g.attempt != nil && g.attempt.lane == l:
		*list = append(*list, option)
	}
}

func classOf(g *goal, l *lane, failures []crdt.Entry[crdt.Failure]) route.Class {
	var others []string
	for _, failure := range failures {
		if name := failure.Body.Lane; name != l.Name && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	return route.ClassOf(g.Statement, len(others))
}

func deferralEnd(failure *crdt.Record) crdt.Time {
	return min(failure.Time.Add(deferral), failure.Expires)
}

func sooner(a, b crdt.Time) crdt.Time {
	if a == never {
		return b
	}
	return min(a, b)
}

// uniform maps a hash to a number strictly between 0 and 1.
func uniform(hash uint64) float64 { return (float64(hash>>12) + 0.5) / (1 << 52) }

// pick returns the lane that takes a goal next, or nil. Whatever is fresh goes
// before a repeat. The lane may be resting: an outage is no reason to spend
// more, so only a lane that costs no more stands in for it.
func (n *Node) pick(g *goal, p prospects) (picked *lane, repeat bool) {
	for i, options := range [][]route.Option{p.fresh, p.doubted} {
		if g.attempt != nil && g.attempt.lane.among(options) {
			return g.attempt.lane, i > 0
		}
	}
	for i, options := range [][]route.Option{p.fresh, p.doubted} {
		if picked == nil && len(options) > 0 {
			picked, repeat = n.lanes.all[n.lanes.policy(options).Lane], i > 0
			if !picked.resting() {
				break
			}
		}
		standIns := slices.DeleteFunc(slices.Clone(options), func(o route.Option) bool {
			return n.lanes.all[o.Lane].resting() || o.Tier > picked.Tier
		})
		if len(standIns) > 0 {
			return n.lanes.all[n.lanes.policy(standIns).Lane], i > 0
		}
	}
	return picked, repeat
}

func (l *lane) among(options []route.Option) bool {
	return slices.ContainsFunc(options, func(o route.Option) bool { return o.Lane == l.index })
}

// holdIfExhausted routes a goal, and holds it if no lane of ours is left for it.
func (n *Node) holdIfExhausted(g *goal) (hold, crdt.Time) {
	p := n.prospectsOf(g)
	g.route.lane, g.route.repeat = n.pick(g, p)
	switch {
	case g.route.lane != nil:
		g.route.stage = n.stageOf(g)
	case p.excuse == nil:
		return failedHere, p.retryAt
	}
	return free, never
}

// holdIfUnserved holds a goal whose lanes are all resting, or would only repeat a peer's failure.
func (n *Node) holdIfUnserved(g *goal) (hold, crdt.Time) {
	l, until := g.route.lane, never
	if l != nil && !l.resting() {
		return free, never
	}
	if excuse := n.prospectsOf(g).excuse; excuse != nil {
		until = n.waitFor(g, forFailure, excuse.Author, deferralEnd(excuse))
	}
	if l != nil {
		return unserved, until
	}
	return deferred, until
}

// recount keeps the lanes' tallies of waiting goals in step with one goal.
func (g *goal) recount() {
	r := &g.route
	var tally *int
	switch {
	case g.available():
		tally = &r.lane.waiting[r.stage]
	case g.hold == unserved && !g.gone:
		tally = &r.lane.unserved
	}
	if tally == r.counted {
		return
	}
	if r.counted != nil {
		*r.counted--
	}
	if r.counted = tally; tally != nil {
		*tally++
		if tally == &r.lane.waiting[0] {
			r.lane.arrivals++
		}
	}
}

// reroute has every open goal routed again, after a change in the lanes.
func (n *Node) reroute() {
	n.lanes.news = 0
	for _, g := range n.orderedGoals() {
		if g.hold == free || g.hold == unserved || g.hold == failedHere || g.hold == deferred {
			n.markStale(g)
		}
	}
}

// logChoice tells, before a model's attempt, what Thompson sampling would pick.
func (n *Node) logChoice(g *goal, taken *lane) {
	p := n.prospectsOf(g)
	options := p.fresh
	if !taken.among(options) {
		options = p.doubted
	}
	if len(options) == 0 { // the lane's record has worsened since the goal was routed
		return
	}
	shadow := route.Policy(route.Thompson)
	picked := shadow(options).Lane
	n.notifyFrom(taken.Name, NoticeRouted, g.Task, fmt.Sprintf("thompson picks %s, with propensity %.2f",
		n.lanes.all[picked].Name, shadow.Propensity(options, picked, n.random)))
}
