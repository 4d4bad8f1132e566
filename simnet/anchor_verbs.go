package simnet

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// anchorFeature runs the real ledger on the machines that "anchor" names.
func anchorFeature() feature {
	return feature{
		verbs:     slices.Concat(anchorVerbs(), policyVerbs(), leaseGoalVerbs()),
		checks:    leaseChecks(),
		mix:       mixAnchor,
		configure: configureAnchors,
		stepped:   serveLeases,
		stopped: func(w *world, m *machine) {
			if d := anchors(w).deskOf(m); d != nil {
				d.ledger = nil
			}
		},
		calm: mendAnchors,
	}
}

// withLedger makes an action that needs an anchor, and without one does nothing.
func withLedger(do func(*anchorage, *desk)) func(*world) {
	return func(w *world) {
		if a := anchors(w); len(a.desks) > 0 {
			do(a, a.desks[0])
		}
	}
}

var ledgerFaults = []string{"backup", "restore", "copy", "roll-back", "truncate", "damage", "reopen", "down", "up", "crash-on-grant"}

func anchorVerbs() []verb {
	return []verb{
		{"anchor NODES", func(ws *words) func(*world) {
			return ws.nodes().each(func(m *machine) {
				a, store := anchors(m.w), newLedgerStore(nil)
				if len(a.desks) > 0 {
					store = a.desks[0].store
				}
				a.seat(&desk{m: m, private: m.private, agent: m.agent, store: store})
			})
		}},
		{"twin NODE", func(ws *words) func(*world) {
			index := ws.node()
			return withLedger(func(a *anchorage, first *desk) {
				store := newLedgerStore(first.store.entries)
				store.torn = true // a store knows that it is a copy
				a.seat(&desk{m: first.m.w.machines[index], private: first.private, agent: first.agent, store: store})
			})
		}},
		{"ledger " + strings.Join(ledgerFaults, "|"), func(ws *words) func(*world) {
			fault := ws.oneOf(ledgerFaults...)
			return withLedger(func(a *anchorage, first *desk) { a.upset(first, fault) })
		}},
		{"lease acquire|renew|release|salvage NODES GOAL [TTL]", func(ws *words) func(*world) {
			request := anchor.Request{Op: anchor.Op(ws.oneOf("acquire", "renew", "release", "salvage")), Owner: "person", Profile: crdt.Person}
			nodes := ws.nodes()
			request.Task = ws.task()
			if ws.more() {
				request.TTL = ws.duration()
			}
			return nodes.each(func(m *machine) {
				a, numbered := anchors(m.w), request
				a.calls++
				numbered.ID = a.calls
				if m.node != nil {
					numbered.Known, numbered.Term = m.node.KnownLease(request.Task), m.node.KnownTerm()
				}
				a.call(m, numbered, 0, func(*anchor.Answer) {})
			})
		}},
		{"resolve GOAL [reset]", func(ws *words) func(*world) {
			request := anchor.Request{Op: anchor.Resolve, Task: ws.task(), Reset: ws.take("reset")}
			return func(w *world) { anchors(w).operate(request) }
		}},
	}
}

// seat makes a machine an anchor, and restarts its node if that is running.
func (a *anchorage) seat(d *desk) {
	if a.deskOf(d.m) != nil {
		return
	}
	running := d.m.node != nil
	d.m.crash()
	a.desks = append(a.desks, d)
	if running {
		d.m.start()
	}
	a.amend(d.m.w, func(*anchor.Policy) {})
}

func (a *anchorage) upset(first *desk, fault string) {
	store := first.store
	switch fault {
	case "down", "up":
		store.down = fault == "down"
	case "crash-on-grant":
		first.doomed = true
	case "backup":
		if first.ledger != nil && first.loaded > 0 {
			a.backup, a.snapshot = map[string][]byte{}, maps.Clone(store.entries)
			for _, entry := range first.ledger.Backup() {
				a.backup[entry.Key] = entry.Value
			}
		}
	case "restore":
		a.replaceStore(store, a.backup, a.backup == nil)
	case "copy": // to another machine, where only the store can tell
		first.witnessed = 0
		a.replaceStore(store, a.snapshot, true)
	case "roll-back": // by the file system, so that only the machine can tell
		a.replaceStore(store, a.snapshot, false)
	case "damage":
		intact := map[string][]byte{}
		for _, key := range slices.Sorted(maps.Keys(store.entries)) {
			if first.m.w.chance(0.7) {
				intact[key] = store.entries[key]
			}
		}
		a.replaceStore(store, intact, true)
	case "reopen":
		a.reopen()
	case "truncate":
		if len(store.history) > 0 {
			a.replaceStore(store, store.history[0], true)
		}
	}
}

// replaceStore stops the anchors of a store, and starts them on older entries.
func (a *anchorage) replaceStore(old *ledgerStore, entries map[string][]byte, torn bool) {
	store := newLedgerStore(entries)
	store.torn = torn
	a.audit.forget()
	for _, d := range a.desks {
		if d.store == old {
			d.m.kill()
			d.store = store
			d.m.start()
		}
	}
}

// amend changes the policy, on the anchors and in every node's manifest.
func (a *anchorage) amend(w *world, change func(*anchor.Policy)) {
	policy := a.policy
	policy.Aliases, policy.Competitions = map[crdt.Task]crdt.Task{}, map[crdt.Task]int{}
	maps.Copy(policy.Aliases, a.policy.Aliases)
	maps.Copy(policy.Competitions, a.policy.Competitions)
	change(&policy)
	rules, err := policy.Compile()
	if err != nil {
		w.violate("policy", nil, "%v", err)
		return
	}
	a.policy, a.rules = policy, rules
	for _, d := range a.desks {
		if d.ledger != nil {
			d.ledger.SetRules(rules)
			d.wake(0)
		}
	}
	for _, m := range w.honest() {
		m.step(a.leasing(m))
	}
}

func policyVerbs() []verb {
	amends := func(usage string, parse func(*words) func(*anchor.Policy)) verb {
		return verb{usage, func(ws *words) func(*world) {
			change := parse(ws)
			return func(w *world) { anchors(w).amend(w, change) }
		}}
	}
	return []verb{
		amends("strict GOAL|all", func(ws *words) func(*anchor.Policy) {
			pattern := "*"
			if !ws.take("all") {
				pattern = string(ws.task())
			}
			return func(p *anchor.Policy) { p.Strict = append(slices.Clip(p.Strict), pattern) }
		}),
		amends("competition GOAL SLOTS", func(ws *words) func(*anchor.Policy) {
			task, slots := ws.task(), ws.number(2, anchor.MaxSlots)
			return func(p *anchor.Policy) { p.Competitions[task] = slots }
		}),
		amends("alias GOAL GOAL", func(ws *words) func(*anchor.Policy) {
			alias, task := ws.task(), ws.task()
			return func(p *anchor.Policy) { p.Aliases[alias] = task }
		}),
		amends("hedge DURATION", func(ws *words) func(*anchor.Policy) {
			after := ws.duration()
			return func(p *anchor.Policy) { p.Hedged, p.HedgeAfter = []string{"*"}, after }
		}),
		{"claimers NODES", func(ws *words) func(*world) {
			nodes := ws.nodes()
			return func(w *world) {
				var keys []crdt.Key
				for _, m := range nodes.in(w) {
					keys = append(keys, m.key)
				}
				anchors(w).amend(w, func(p *anchor.Policy) { p.Claimers = keys })
			}
		}},
	}
}

// leaseGoalVerbs fix what a scenario about leases must know of a goal.
func leaseGoalVerbs() []verb {
	return []verb{
		{"effort GOAL DURATION proof|failure", func(ws *words) func(*world) {
			index, takes, provable := ws.goal(), max(ws.duration(), time.Millisecond), ws.oneOf("proof", "failure") == "proof"
			return func(w *world) {
				truth := w.pool.truths[w.pool.goals[index].Subject]
				truth.takes, truth.provable = min(takes, w.scenario.Profile.Lane.Budget), provable
			}
		}},
		{"lean GOAL GOAL", func(ws *words) func(*world) {
			index, blocker := ws.goal(), ws.task()
			return func(w *world) {
				w.pool.goals[index].Blocker = blocker
				w.pool.touch(w.pool.goals[index])
			}
		}},
	}
}
