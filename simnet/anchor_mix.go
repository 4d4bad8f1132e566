package simnet

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/node/anchor"
)

// mixAnchor gives a third of the random scenarios an anchor, and some a second on its store.
func mixAnchor(x *mixer) {
	if anchored := pick(x, true, false, false); !anchored {
		return
	}
	seats, goBack := "n1", pick(x, "restore", "copy", "roll-back")
	if x.nodes >= 5 && pick(x, true, false) {
		seats, goBack = "n1,n2", "restore" // a shared store is not in a data directory
	}
	x.line("anchor %s", seats)
	x.line("strict %s\nstrict %s", pick(x, "all", x.goal()), x.goal())
	pair := func(first, second string) func() {
		return func() {
			from, to := x.interval()
			x.at(from, "%s", first)
			x.at(to, "%s", second)
		}
	}
	leased := x.goal()
	person := x.node() + " " + leased
	x.some(
		func() { x.line("competition %s %d", x.goal(), pick(x, 2, 3)) },
		func() { x.line("alias g1 g2") },
		func() { x.line("hedge %s", pick(x, "1s", "1m")) },
		func() { x.at(x.moment(), "strict all") },
		func() { x.at(x.moment(), "ledger %s", pick(x, "truncate", "damage")) },
		func() { x.at(x.moment(), "ledger reopen") },
		func() { x.at(x.moment(), "twin n%d", x.nodes-1) }, // the last node may misbehave, which an anchor does not
		func() { x.at(x.moment(), "outline %s", x.goal()) },
		pair("lease acquire "+person, "outline "+leased),
		func() { x.at(x.moment(), "lease acquire all %s %s", x.goal(), pick(x, "5s", "48h")) },
		pair("lease acquire "+person, "lease release "+person),
		pair("ledger backup", "ledger "+goBack),
		pair("ledger down", "ledger up"),
		pair("ledger crash-on-grant", "start n1"),
		pair("crash n1", "start n1"),
		pair("claimers "+x.someNodes(), "claimers all"),
	)
}

// mendAnchors ends the anchors' faults, and has an operator do what only one
// can: start an anchor that has stopped, reopen it, ask people to let go, and
// allow more attempts at a goal that has used all.
func mendAnchors(w *world) {
	a := anchors(w)
	if len(a.desks) == 0 {
		return
	}
	first := a.desks[0]
	first.store.down, first.doomed = false, false
	for _, twin := range slices.Clone(a.desks) {
		if twin.store != first.store {
			a.desks = slices.DeleteFunc(a.desks, func(d *desk) bool { return d == twin })
			twin.ledger = nil
			twin.m.replace(false)
		}
	}
	a.amend(w, func(p *anchor.Policy) { p.Claimers = nil })
	for _, g := range w.pool.goals {
		if g.Blocker != "" {
			g.Blocker = ""
			w.pool.touch(g)
		}
	}
	var visit func()
	visit = func() {
		a.tidy(w)
		w.after(20*time.Minute, visit)
	}
	w.after(10*time.Second, visit)
}

func (a *anchorage) tidy(w *world) {
	for _, d := range a.desks {
		if d.rival {
			d.m.crash()
			d.m.start()
		}
	}
	a.reopen()
	for _, holder := range a.operate(anchor.Request{Op: anchor.List}).Holders {
		if holder.Name == "person" {
			a.operate(anchor.Request{Op: anchor.Resolve, Task: holder.Task, Epoch: holder.Epoch})
		}
	}
	for _, g := range w.pool.goals {
		if slices.Contains(a.audit.refusals[g.Task], anchor.Exhausted) {
			a.operate(anchor.Request{Op: anchor.Resolve, Task: g.Task, Reset: true})
		}
	}
}
