package simnet

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/sim/forgemodel"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// reviewPeriod is how often the simulated maintainer merges what is ready.
const reviewPeriod = 2 * time.Minute

// forge is a modelled GitHub, which the submitters' real outboxes call. It takes
// the merge queue's place.
type forge struct {
	*forgemodel.Forge // nil unless some node submits
	accounts          map[*machine]*account
	synced            int // how many of the pool's changes it has taken in
	// timeouts is the share of calls whose answer is lost, before or after they take effect.
	timeouts     float64
	limitedUntil time.Duration
	away         bool // the maintainer
}

// account is one submitter.
type account struct {
	revoked bool
	saved   map[*disk]outbox.State
	// taken has the goals that were merged or proposed when it last looked.
	taken map[crdt.Task]bool
}

func forgeFeature() feature {
	revoke := func(revoked bool) func(*words) func(*world) {
		return func(ws *words) func(*world) {
			return ws.nodes().each(func(m *machine) {
				if a := part[forge](m.w).accounts[m]; a != nil {
					a.revoked = revoked
				}
			})
		}
	}
	return feature{
		verbs: []verb{
			{"submitters NODES", func(ws *words) func(*world) { return ws.nodes().each(enrol) }},
			{"revoke-token NODES", revoke(true)},
			{"renew-token NODES", revoke(false)},
			{"forge-timeouts PERCENT%", func(ws *words) func(*world) {
				share := ws.share()
				return func(w *world) { part[forge](w).timeouts = share }
			}},
			{"rate-limit DURATION", func(ws *words) func(*world) {
				span := min(ws.duration(), time.Hour)
				return func(w *world) { part[forge](w).limitedUntil = w.now + span }
			}},
			{"maintainer away|back", func(ws *words) func(*world) {
				away := ws.oneOf("away", "back") == "away"
				return func(w *world) { part[forge](w).away = away }
			}},
			{"feign-submission NODES", func(ws *words) func(*world) { return ws.nodes().each(feignSubmission) }},
		},
		checks: []check{counted("pull-requests open|merged|closed|redundant", parsePullCount)},
		mix:    mixForge,
		begin: func(w *world) {
			if f := part[forge](w); f.Forge != nil {
				part[mergeQueue](w).off = true
			}
		},
		boot: func(w *world, m *machine) []node.Event {
			a := part[forge](w).accounts[m]
			if a == nil {
				return nil
			}
			config := outbox.Config{Caps: outbox.Caps{Open: 40, Runs: 8, Own: 25}, GroupSize: 20, Poll: time.Minute}
			return []node.Event{node.StartSubmitting{Outbox: config, Saved: a.saved[m.disk], Grace: node.DefaultGrace}}
		},
		stepped: func(w *world, m *machine, _ []node.Event, effects *node.Effects) {
			if save := effects.Forge.Save; save != nil {
				part[forge](w).accounts[m].saved[m.disk] = *save
			}
			if call := effects.Forge.Call; call != nil {
				part[forge](w).take(m, *call)
			}
		},
		calm: func(w *world) {
			f := part[forge](w)
			f.timeouts, f.away = 0, false
			for _, a := range f.accounts {
				a.revoked = false
			}
		},
		settled: func(w *world) error { return part[forge](w).unmerged(w) },
	}
}

// enrol has a machine submit from its next start.
func enrol(m *machine) {
	f := part[forge](m.w)
	if f.Forge == nil {
		f.Forge, f.accounts = forgemodel.New(), map[*machine]*account{}
		m.w.after(reviewPeriod, func() { f.review(m.w) })
	}
	if f.accounts[m] == nil {
		f.accounts[m] = &account{saved: map[*disk]outbox.State{}}
	}
}

// feignSubmission has a node say that every proof it knows of has a pull request.
func feignSubmission(m *machine) {
	if m.node == nil {
		return
	}
	for _, proof := range m.node.Proofs() {
		m.step(node.Announce{Body: crdt.Submission{Subject: proof.Subject, Candidate: proof.ID, Number: 1}})
	}
}

func mixForge(x *mixer) {
	x.some(func() {
		if x.dice.IntN(4) > 0 { // waiting for reviews makes a run long
			return
		}
		x.line("submitters %s", pick(x, "all", x.someNodes()))
		x.some(
			func() { x.line("forge-timeouts %d%%", pick(x, 10, 50)) },
			func() { x.at(x.moment(), "rate-limit %s", pick(x, "10s", "20m")) },
			func() { x.at(x.moment(), "revoke-token %s", x.someNodes()) },
		)
	})
}

// take lets a call reach the forge, though its node may have died meanwhile, and answers it.
func (f *forge) take(m *machine, call outbox.Call) {
	w, running, a := m.w, m.node, f.accounts[m]
	if call.Kind == outbox.Create {
		f.checkCreate(m, call.Entry)
	}
	w.after(w.between(50*time.Millisecond, time.Second), func() {
		f.sync(w)
		var result outbox.Result
		switch lost := w.chance(f.timeouts); {
		case call.Kind != outbox.Build && a.revoked:
			result.Failure = &outbox.Failure{Message: "bad credentials", Denied: true}
		case call.Kind != outbox.Build && w.now < f.limitedUntil:
			result.Failure = &outbox.Failure{Message: "rate limited", Limited: m.clock().Add(f.limitedUntil - w.now)}
		case lost:
			if w.chance(0.5) {
				f.do(m, call)
			}
			result.Failure = &outbox.Failure{Message: "timed out"}
		default:
			result = f.do(m, call)
		}
		if m.node != running {
			return
		}
		if result.Failure == nil && (call.Kind == outbox.Look || call.Kind == outbox.Build) {
			w.pool.fetch(m) // the driver moves the node's checkout first
		}
		if m.node == running {
			m.after(w.between(50*time.Millisecond, time.Second), node.ForgeAnswered(result))
		}
	})
}

func (f *forge) do(m *machine, call outbox.Call) outbox.Result {
	w := m.w
	for _, proof := range call.Proofs {
		f.Broken[proof.Goal.Task] = w.pool.byTask[proof.Goal.Task].Subject != proof.Goal
	}
	if call.Kind == outbox.Look {
		taken := map[crdt.Task]bool{}
		for _, pull := range f.In(outbox.PullOpen) {
			for _, task := range pull.Goals {
				taken[task] = true
			}
		}
		for _, g := range w.pool.goals {
			taken[g.Task] = taken[g.Task] || g.merged
		}
		f.accounts[m].taken = taken
	}
	return f.Do(genesis.Add(w.now), m.name, call)
}

// sync takes in what people have changed upstream.
func (f *forge) sync(w *world) {
	for _, c := range w.pool.changes[f.synced:] {
		if !c.merged {
			f.Commit(c.goal.File)
		} else if !f.Proved(c.goal.Task) {
			f.Commit(c.goal.File, c.goal.Task)
		}
	}
	f.synced = len(w.pool.changes)
}

// review merges each pull request that can be, and clears away those that
// cannot and whose node is gone.
func (f *forge) review(w *world) {
	w.after(reviewPeriod, func() { f.review(w) })
	if f.away {
		return
	}
	f.sync(w)
	for _, pull := range f.In(outbox.PullOpen) {
		if f.Merge(pull) {
			w.tell("--", "%s merges", pull.Name())
			for _, task := range pull.Goals {
				w.pool.merge(w.pool.byTask[task])
			}
		} else if w.calm && !f.tended(w, pull) {
			pull.State, pull.Sources = outbox.PullClosed, nil
		}
	}
}

func (f *forge) tended(w *world, pull *forgemodel.Pull) bool {
	return slices.ContainsFunc(w.honest(), func(m *machine) bool {
		return m.name == pull.Fork && slices.ContainsFunc(f.accounts[m].saved[m.disk].Entries, func(e outbox.Entry) bool { return e.Branch == pull.Branch })
	})
}
