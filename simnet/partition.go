package simnet

import (
	"slices"
	"time"
)

// cut keeps some machines from reaching others.
type cut struct {
	blocked func(from, to *machine) bool
	open    bool // a flapping cut is open half the time
}

func (c *cut) blocks(from, to *machine) bool { return !c.open && c.blocked(from, to) }

// networkFeature is what can go wrong between machines.
func networkFeature() feature {
	rate := func(usage string, field func(*network) *float64) verb {
		return verb{usage, func(ws *words) func(*world) {
			share := ws.share()
			return func(w *world) { *field(&w.network) = share }
		}}
	}
	return feature{
		verbs: []verb{
			rate("loss PERCENT%", func(n *network) *float64 { return &n.loss }),
			rate("duplicate PERCENT%", func(n *network) *float64 { return &n.duplication }),
			rate("reorder PERCENT%", func(n *network) *float64 { return &n.reorder }),
			{"latency LEAST MOST", func(ws *words) func(*world) {
				least, most := ws.duration(), ws.duration()
				if least < time.Millisecond || most < least || most > time.Minute {
					ws.failf("the two must be in order, from 1ms to 1m")
				}
				return func(w *world) { w.network.fastest, w.network.slowest = least, most }
			}},
			{"partition NODES [| NODES]... [flapping PERIOD]", func(ws *words) func(*world) {
				sides := []group{ws.nodes()}
				for ws.take("|") {
					next := ws.nodes()
					if slices.ContainsFunc(sides, next.overlaps) {
						ws.failf("a node is on two sides")
					}
					sides = append(sides, next)
				}
				// Those that no side names make one more side.
				side := func(m *machine) int { return slices.IndexFunc(sides, func(g group) bool { return g.has(m) }) }
				return parseCut(ws, func(from, to *machine) bool { return side(from) != side(to) })
			}},
			{"block NODES to NODES [flapping PERIOD]", func(ws *words) func(*world) {
				senders := ws.nodes()
				ws.oneOf("to")
				receivers := ws.nodes()
				return parseCut(ws, func(from, to *machine) bool { return senders.has(from) && receivers.has(to) })
			}},
			{"heal", func(*words) func(*world) { return func(w *world) { w.network.setCuts(nil) } }},
		},
		mix: mixNetworkFaults,
		calm: func(w *world) {
			n := &w.network
			n.loss, n.duplication, n.reorder = 0, 0, 0
			n.setCuts(nil)
		},
	}
}

func parseCut(ws *words, blocked func(from, to *machine) bool) func(*world) {
	var period time.Duration
	if ws.take("flapping") {
		period = ws.duration()
		if period < time.Second {
			ws.failf("the period must be at least 1s")
		}
	}
	return func(w *world) {
		n, c := &w.network, &cut{blocked: blocked}
		n.setCuts(append(n.cuts, c))
		var flap func()
		flap = func() {
			if slices.Contains(n.cuts, c) {
				c.open = !c.open
				n.setCuts(n.cuts)
				w.after(period, flap)
			}
		}
		if period > 0 {
			w.after(period, flap)
		}
	}
}

func (n *network) setCuts(cuts []*cut) {
	if (len(cuts) == 0) != (len(n.cuts) == 0) {
		n.cutOrHealed = append(n.cutOrHealed, n.w.now)
	}
	n.cuts = cuts
	for _, m := range n.w.machines {
		n.review(m)
	}
}

// cutPeriods returns when any cut was in force. A flapping one counts throughout.
func (n *network) cutPeriods() (periods []Period) {
	for pair := range slices.Chunk(append(slices.Clip(n.cutOrHealed), n.w.now), 2) {
		if len(pair) == 2 {
			periods = append(periods, Period{pair[0], pair[1]})
		}
	}
	return periods
}

func mixNetworkFaults(x *mixer) {
	cutOff := func(format string) func() {
		return func() {
			from, to := x.interval()
			x.at(from, format+pick(x, "", "", " flapping 5s", " flapping 45s"), x.someNodes())
			x.at(to, "heal")
		}
	}
	x.some(
		func() { x.line("loss %d%%", pick(x, 2, 10, 40)) },
		func() { x.line("duplicate %d%%", pick(x, 5, 30)) },
		func() { x.line("reorder %d%%", pick(x, 10, 60)) },
		func() { x.line("latency 1ms %s", pick(x, "5ms", "400ms", "2s")) },
		cutOff("partition %s"),
		cutOff("partition %s"),
		cutOff("block %s to all"),
	)
}
