package simnet

import (
	"time"

	"github.com/qedmesh/qedmesh/node"
)

// typicalAddresses gives heartbeats their real size: TCP on IPv4 and IPv6, and two relays.
var typicalAddresses = node.Reachable{Addresses: [][]byte{make([]byte, 8), make([]byte, 20), make([]byte, 52), make([]byte, 52)}}

// machineFeature is what can go wrong with one machine.
func machineFeature() feature {
	plain := func(usage string, do func(*machine)) verb {
		return verb{usage, func(ws *words) func(*world) { return ws.nodes().each(do) }}
	}
	return feature{
		verbs: []verb{
			plain("absent NODES", func(m *machine) { m.absent = true }),
			plain("start NODES", (*machine).revive),
			plain("stop NODES", (*machine).stop),
			plain("backup NODES", func(m *machine) { m.backup = m.disk.clone() }),
			plain("restore NODES", (*machine).restore),
			plain("replace NODES", func(m *machine) { m.replace(false) }),
			plain("pause NODES", func(m *machine) { m.setPaused(true) }),
			plain("resume NODES", func(m *machine) { m.setPaused(false) }),
			{"crash NODES [mid-write]", func(ws *words) func(*world) {
				nodes := ws.nodes()
				if ws.take("mid-write") {
					return nodes.each(func(m *machine) { m.doomed = m.node != nil })
				}
				return nodes.each((*machine).kill)
			}},
			{"sleep NODES DURATION", func(ws *words) func(*world) {
				nodes, span := ws.nodes(), ws.duration()
				return nodes.each(func(m *machine) { m.sleep(span) })
			}},
			{"skew NODES OFFSET", func(ws *words) func(*world) {
				nodes, offset := ws.nodes(), ws.offset()
				return nodes.each(func(m *machine) { m.skew = offset })
			}},
			{"copy NODE NODE", func(ws *words) func(*world) {
				from, to := ws.node(), ws.node()
				return func(w *world) { w.machines[to].copyHome(w.machines[from]) }
			}},
			{"churn PERCENT%", func(ws *words) func(*world) {
				hourly := ws.share()
				return func(w *world) { part[churn](w).set(w, hourly) }
			}},
		},
		boot: func(*world, *machine) []node.Event { return []node.Event{typicalAddresses} },
		mix:  mixMachineFaults,
		calm: mendMachines,
	}
}

// kill is a crash after which nothing starts by itself.
func (m *machine) kill() {
	m.afterExit = nil
	m.crash()
}

// revive starts the node, once any that is leaving has left.
func (m *machine) revive() {
	m.doomed = false
	if m.node == nil || m.leaving && m.afterExit == nil {
		m.once(m.start)
	}
}

// restore puts back the last backup, or an empty disk if there is none.
func (m *machine) restore() {
	m.kill()
	m.disk = newDisk()
	if m.backup != nil {
		m.disk = m.backup.clone()
	}
	m.start()
}

// replace has the machine's owner leave for good, and a newcomer take its place.
func (m *machine) replace(politely bool) {
	if m.rogue {
		return
	}
	m.once(func() {
		m.renew()
		m.start()
	})
	if politely {
		m.stop()
	} else if m.afterExit != nil {
		m.crash()
	}
}

// copyHome starts m from a copy of another machine's disk, key and all.
func (m *machine) copyHome(from *machine) {
	if m == from || m.rogue {
		return
	}
	m.kill()
	m.agent, m.private, m.key, m.disk = from.agent, from.private, from.key, from.disk.clone()
	m.start()
}

// churn replaces machines at random, half of them without warning.
type churn struct{ round int }

func (c *churn) set(w *world, hourly float64) {
	c.round++
	if hourly == 0 {
		return
	}
	round, mean := c.round, float64(time.Hour)/(hourly*float64(len(w.machines)))
	var wait func()
	wait = func() {
		gap := time.Duration(min(w.dice.ExpFloat64()*mean, float64(MaxDuration)))
		w.after(gap.Round(time.Millisecond), func() {
			if c.round == round {
				w.machines[w.dice.IntN(len(w.machines))].replace(w.chance(0.5))
				wait()
			}
		})
	}
	wait()
}

func mendMachines(w *world) {
	part[churn](w).set(w, 0)
	seen := map[string]bool{}
	for _, m := range w.machines {
		seen[m.agent] = seen[m.agent] || m.rogue
	}
	for _, m := range w.machines {
		m.skew = 0
		m.rouse()
		m.setPaused(false)
		// Two nodes with one key cannot connect, so the owner of the copy makes a new one.
		if seen[m.agent] && !m.rogue {
			m.replace(false)
		}
		m.revive()
		seen[m.agent] = true
	}
}

func mixMachineFaults(x *mixer) {
	outage := func(down, up string) func() {
		return func() {
			name := x.node()
			from, to := x.interval()
			x.at(from, down, name)
			x.at(to, up, name)
		}
	}
	x.some(
		outage("crash %s", "start %s"),
		outage("crash %s mid-write", "start %s"),
		outage("stop %s", "start %s"),
		outage("pause %s", "resume %s"),
		outage("backup %s", "restore %s"),
		func() { x.at(x.moment(), "sleep %s %v", x.node(), x.moment()) },
		func() {
			x.at(x.moment(), "skew %s %v", x.node(), pick(x, -3*time.Hour, -4*time.Minute, -5*time.Second, 5*time.Second, 4*time.Minute, 20*time.Minute))
		},
		func() { x.at(x.moment(), "replace %s", x.node()) },
		func() { x.at(x.moment(), "copy %s %s", x.node(), x.node()) },
		func() { x.line("churn %d%%", pick(x, 20, 100)) },
	)
}
