// Package waits bounds how long peers' claims, unchecked offers and failures can keep this
// node off a goal. Any of them may be a lie, and keys are free, so the time is summed over all
// authors and starts afresh only when our own attempt has run its course.
package waits

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
)

// knownLimit is how long known authors' failures keep us off a goal, in all. Their agents may hold it as long again.
const knownLimit = 24 * time.Hour

type waited struct {
	spent [goals.PeersFailure + 1]time.Duration
	// The wait under way, which is not yet in spent.
	on           goals.Hearsay
	since, until crdt.Time
}

// Timer adds up the time that each goal has waited on hearsay.
type Timer struct {
	env     *step.Env
	authors *records.Authors
	limits  []time.Duration
	byGoal  map[*goals.Goal]*waited
}

// New returns a timer with these limits for strangers, by lane.
func New(env *step.Env, authors *records.Authors, limits []time.Duration) *Timer {
	return &Timer{env, authors, limits, map[*goals.Goal]*waited{}}
}

// For returns the wait that an author's record, good until it lapses, still earns. It is
// the zero Wait if none. Known authors go on counting after strangers have had their time.
func (t *Timer) For(g *goals.Goal, on goals.Hearsay, author crdt.Key, lapses crdt.Time) goals.Wait {
	left := slices.Max(t.limits)
	if on != goals.PeersFailure && g.Route.Queue != nil {
		left = t.limits[g.Route.Queue.Index]
	}
	known := t.authors.Known(author)
	if known {
		left *= 2
	}
	if on == goals.PeersFailure && known || on == goals.PeersAgent && (known || t.env.Mesh == step.Private) {
		left = max(left, knownLimit)
	}
	if w := t.byGoal[g]; w != nil {
		left -= w.spent[on]
	}
	until := min(lapses, t.env.Now.Add(left))
	if until <= t.env.Now {
		return goals.Wait{}
	}
	as := [...]goals.Readiness{goals.PeersClaim: goals.PeerClaimed, goals.PeersAgent: goals.WithAgent, goals.PeersOffer: goals.AwaitsCheck, goals.PeersFailure: goals.PeerFailed}
	return goals.Wait{Readiness: as[on], Until: until, On: on}
}

// Start begins to time a wait, if it rests on hearsay.
func (t *Timer) Start(g *goals.Goal, wait goals.Wait) {
	if wait.On == 0 {
		return
	}
	if t.byGoal[g] == nil {
		t.byGoal[g] = &waited{}
	}
	w := t.byGoal[g]
	w.on, w.since, w.until = wait.On, t.env.Now, wait.Until
	if g.Claimed { // the work that we give up counts too, or brief claims could stop every attempt
		w.since = g.ClaimedAt
	}
}

// Stop adds the goal's wait under way, if any, to the time spent.
func (t *Timer) Stop(g *goals.Goal) {
	if w := t.byGoal[g]; w != nil {
		w.spent[w.on] += max(0, min(t.env.Now, w.until).Sub(w.since))
		w.since, w.until = step.Never, step.Never
	}
}

// Reset forgets the time that a goal has waited.
func (t *Timer) Reset(g *goals.Goal) { delete(t.byGoal, g) }
