package lanes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/waits"
	"github.com/qedmesh/qedmesh/shard"
)

// Router decides which lane takes a goal next, and with what budget.
type Router struct {
	env    *step.Env
	goals  *goals.Table
	store  *records.Store
	jobs   *jobs.Table
	waits  *waits.Timer
	offers *offers.Resolver
	lanes  *Table
	pick   route.Strategy
	retry  bool // failures from before this run do not count

	history map[*goals.Goal]history
	misses  map[time.Duration][]crdt.Subject // passes that found nothing, by budget; not yet published
}

// history is what this run has learnt of a goal that no record says.
type history struct {
	faults   int           // of lanes while they worked on it
	missed   time.Duration // the largest pass that we have given it, or take a peer to have
	unsuited []*Lane
}

// NewRouter returns a router that picks among lanes by a strategy, or with nil, the cheapest.
func NewRouter(lanes *Table, store *records.Store, running *jobs.Table, timer *waits.Timer, resolver *offers.Resolver, pick route.Strategy, retry bool) *Router {
	if pick == nil {
		pick = route.CheapFirst
	}
	return &Router{lanes.env, lanes.goals, store, running, timer, resolver, lanes, pick, retry, map[*goals.Goal]history{}, map[time.Duration][]crdt.Subject{}}
}

// Route sets the goal's route. It also returns two waits, either or both of them zero: for
// a goal that has had all our lanes, and for one whose lane is down or would only repeat a peer.
func (r *Router) Route(g *goals.Goal) (exhausted, unserved goals.Wait) {
	c := r.candidatesFor(g)
	l, repeat := r.choose(g, c)
	g.Route.Queue, g.Route.Repeat = nil, repeat
	if l != nil {
		g.Route.Queue, g.Route.Stage = l.Queue, r.stageOf(g, l, c.failures)
	}
	switch {
	case l == nil && c.deferral.Readiness == goals.Ready:
		exhausted = goals.Wait{Readiness: goals.FailedHere, Until: c.retryAt}
	case l == nil:
		unserved = c.deferral
	case l.Down():
		unserved = goals.Wait{Readiness: goals.AwaitsLane, Until: c.deferral.Until, On: c.deferral.On}
	}
	return exhausted, unserved
}

// candidates are the lanes that may take one goal.
type candidates struct {
	failures []crdt.Entry[crdt.Failure]
	// options are first the lanes that nobody has tried alike, and then those that
	// would repeat a peer's failure, on whose word we have waited long enough.
	options  [2][]route.Option
	deferral goals.Wait // for a peer's failure that still keeps a lane off
	retryAt  crdt.Time  // when the first of our own failures lapses
}

func (r *Router) candidatesFor(g *goals.Goal) candidates {
	c := candidates{failures: r.failuresAt(g)}
	for _, l := range r.lanes.All {
		barred := l.OwnGoalsOnly && g.WrittenByPeer() || l.IsModel() && g.IsTentative()
		if !barred && !slices.Contains(r.history[g].unsuited, l) {
			r.consider(g, l, &c)
		}
	}
	return c
}

// consider adds a lane to a goal's candidates, unless its failures or its record rule it out.
func (r *Router) consider(g *goals.Goal, l *Lane, c *candidates) {
	const longestDeferral = 6 * time.Hour // for one peer's failure
	var deferral goals.Wait
	list, credible := &c.options[0], 0
	for _, failure := range c.failures {
		switch {
		case failure.Body.Lane != l.Name || failure.Body.Budget < l.Budget:
			continue
		case failure.Author == r.env.Key:
			c.retryAt = min(cmp.Or(c.retryAt, failure.Expires), failure.Expires)
			return
		case deferral.Readiness == goals.Ready:
			deferral = r.waits.For(g, goals.PeersFailure, failure.Author, min(failure.Time.Add(longestDeferral), failure.Expires))
		}
		list = &c.options[1]
		if r.store.Authors.Known(failure.Author) {
			credible++
		}
	}
	option := route.Option{
		Lane: l.Index, Tier: l.Tier, Record: l.Records[classOf(g, l, c.failures)], Pace: l.Mean / time.Duration(max(l.Concurrency, 1)),
		Draw: (float64(shard.Score(l.point, g.Point)>>12) + 0.5) / (1 << 52), // strictly between 0 and 1
	}
	if deferral.Readiness != goals.Ready {
		c.deferral = deferral
	} else if option.Admits(credible) || r.attempting(g) == l {
		*list = append(*list, option)
	}
}

// attempting returns the lane that is at work on a goal, or nil.
func (r *Router) attempting(g *goals.Goal) *Lane {
	if attempt := r.jobs.AttemptAt(g); attempt != nil {
		return r.lanes.Of(attempt.Route)
	}
	return nil
}

func classOf(g *goals.Goal, l *Lane, failures []crdt.Entry[crdt.Failure]) route.Class {
	var others []string
	for _, failure := range failures {
		if name := failure.Body.Lane; name != l.Name && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	return route.ClassOf(g.Statement, len(others))
}

// choose returns the lane that takes a goal next, or nil. That lane may be down: an
// outage is no reason to spend more, so only a lane that costs no more stands in for it.
func (r *Router) choose(g *goals.Goal, c candidates) (chosen *Lane, repeat bool) {
	all, current := r.lanes.All, r.attempting(g)
	for i, options := range c.options {
		if current != nil && current.among(options) {
			return current, i > 0
		}
	}
	for i, options := range c.options {
		if chosen == nil && len(options) > 0 {
			chosen, repeat = all[r.pick(options).Lane], i > 0
			if !chosen.Down() {
				break
			}
		}
		standIns := slices.DeleteFunc(slices.Clone(options), func(o route.Option) bool { return all[o.Lane].Down() || o.Tier > chosen.Tier })
		if len(standIns) > 0 {
			return all[r.pick(standIns).Lane], i > 0
		}
	}
	return chosen, repeat
}

func (l *Lane) among(options []route.Option) bool {
	return slices.ContainsFunc(options, func(o route.Option) bool { return o.Lane == l.Index })
}

func (r *Router) stageOf(g *goals.Goal, l *Lane, failures []crdt.Entry[crdt.Failure]) int {
	if len(l.Passes) > 0 && !g.Route.Repeat && !g.Strict { // a strict goal has only so many attempts in its life
		tried := r.largestMiss(g, l, failures)
		if pass := slices.IndexFunc(l.Passes, func(budget time.Duration) bool { return budget > tried }); pass >= 0 {
			return pass
		}
	}
	stage := len(l.Passes) + min(r.history[g].faults, step.MaxSetbacks)
	if g.Route.Repeat {
		stage++
	}
	return stage
}

// largestMiss returns the largest budget with which the lane is said to have
// missed a goal. A lie here costs nothing, since a larger budget follows.
func (r *Router) largestMiss(g *goals.Goal, l *Lane, failures []crdt.Entry[crdt.Failure]) time.Duration {
	tried := r.history[g].missed
	for pass := range crdt.About[crdt.Pass](r.store.View, g.Task) {
		if pass.Body.Lane == l.Name && slices.Contains(pass.Body.Subjects, g.Subject) {
			tried = max(tried, pass.Body.Budget)
		}
	}
	for _, failure := range failures {
		if failure.Body.Lane == l.Name {
			tried = max(tried, failure.Body.Budget)
		}
	}
	return tried
}

// NewAttempt returns the job with which a lane attempts a goal, but for its epoch.
func (r *Router) NewAttempt(g *goals.Goal, l *Lane) *jobs.Job {
	c, stage := r.candidatesFor(g), g.Route.Stage
	attempt := &jobs.Job{
		Job:   step.Job{Kind: step.Attempt, Lane: l.Name, Budget: l.BudgetAt(stage), Pass: l.IsPass(stage)},
		Route: goals.Route{Queue: l.Queue, Stage: stage, Repeat: g.Route.Repeat}, Class: classOf(g, l, c.failures),
	}
	attempt.MaySplit = l.Splits && !attempt.Pass && r.offers.MaySplit(g)
	if l.IsModel() {
		attempt.Lessons = r.lessonsOf(c.failures)
		r.logThompson(g, l, c)
	} else {
		attempt.Hints = r.HintsFor(g)
	}
	if !l.IsModel() && !g.PrecedentFailed {
		attempt.Precedent = r.offers.Precedent(g)
	}
	l.Running++
	return attempt
}

// logThompson tells the user which lane Thompson sampling would have picked.
func (r *Router) logThompson(g *goals.Goal, taken *Lane, c candidates) {
	options := c.options[0]
	if !taken.among(options) {
		options = c.options[1]
	}
	if len(options) > 0 { // or else the lane's record has worsened since the goal was routed
		picked := route.Thompson(options).Lane
		r.goals.Notify(step.NoticeRouted, g.Task, taken.Name, fmt.Sprintf("thompson picks %s, with propensity %.2f",
			r.lanes.All[picked].Name, route.Strategy(route.Thompson).Propensity(options, picked, r.env.Random)))
	}
}

func (r *Router) remember(g *goals.Goal, change func(*history)) {
	if !g.Gone {
		h := r.history[g]
		change(&h)
		r.history[g] = h
	}
}

// Forget drops what is remembered of a goal that is gone.
func (r *Router) Forget(g *goals.Goal) { delete(r.history, g) }

// NoteFault moves a goal back after a lane broke down at it, so that it cannot keep all others from that lane.
func (r *Router) NoteFault(g *goals.Goal) { r.remember(g, func(h *history) { h.faults++ }) }

// NoteUnsuited keeps a lane off a goal for the rest of the run.
func (r *Router) NoteUnsuited(g *goals.Goal, l *Lane) {
	r.remember(g, func(h *history) { h.unsuited = append(h.unsuited, l) })
}

// NoteMiss notes that our pass found no proof.
func (r *Router) NoteMiss(g *goals.Goal, budget time.Duration) {
	r.remember(g, func(h *history) { h.missed = budget })
	if !r.goals.Secret(g) {
		r.misses[budget] = append(r.misses[budget], g.Subject)
	}
}

// StartWait takes a peer's new claim on a goal as word of the goal's next pass. The
// record of that may be lost on the way, and idle nodes would then all repeat it.
func (r *Router) StartWait(g *goals.Goal, wait goals.Wait) {
	if l := r.lanes.Of(g.Route); wait.On == goals.PeersClaim && g.Readiness != goals.PeerClaimed && l != nil && l.IsPass(g.Route.Stage) {
		r.remember(g, func(h *history) { h.missed = l.Passes[g.Route.Stage] })
	}
}

// PublishMisses tells peers, and our next run, of the passes since it last did.
func (r *Router) PublishMisses() {
	if len(r.misses) == 0 {
		return
	}
	for _, budget := range slices.Sorted(maps.Keys(r.misses)) {
		for subjects := range slices.Chunk(r.misses[budget], crdt.MaxPassSubjects) {
			r.store.Publish(crdt.Pass{Lane: r.lanes.Tactics().Name, Budget: budget, Subjects: subjects}, r.env.Now.Add(failureLife))
		}
	}
	clear(r.misses)
}
