package simnet

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// provers returns the running nodes that check proofs, and so can hold them.
func (w *world) provers() []*machine {
	return slices.DeleteFunc(w.honest(), func(m *machine) bool { return m.config.Workers == 0 })
}

// unfinished says what keeps the goals from being done: each must have been
// tried, and every node must hold a proof of each that can be proved.
func (w *world) unfinished() error {
	provers := w.provers()
	if len(provers) == 0 {
		return nil
	}
	if g := w.pool.untried(); g != nil {
		return fmt.Errorf("nobody has tried %s", g.Task)
	}
	for _, m := range provers {
		if err := m.lanesAtWork(); err != nil {
			return err
		}
		leaders := m.leaders()
		for _, g := range w.pool.goals {
			_, listed := m.belief.goals[g.Task]
			switch proof, leads := leaders[g.Task]; {
			case g.merged && listed, !g.merged && listed && m.belief.subject(g.Task) != g.Subject:
				return fmt.Errorf("%s has not seen upstream's change to %s", m.name, g.Task)
			case g.merged || !w.pool.truths[g.Subject].provable && !w.pool.truths[g.Subject].found:
			case !leads || proof.Verdict.Finding != crdt.Proved:
				return fmt.Errorf("%s holds no proof of %s that works in place", m.name, g.Task)
			}
		}
	}
	return nil
}

// leaders returns the node's leading proofs, each of which its own checks must have passed.
func (m *machine) leaders() map[crdt.Task]node.Proof {
	leaders := map[crdt.Task]node.Proof{}
	for _, proof := range m.node.Proofs() {
		goal := m.belief.subject(proof.Subject.Task)
		if m.w.pool.proves[proof.Certificate] != goal || !m.disk.passed[goal.Binding].Accepted() || proof.Late {
			m.w.violate("sound", m, "it counts %s as proved, by a proof that its judge has not accepted for that statement", proof.Subject.Task)
		}
		leaders[proof.Subject.Task] = proof
	}
	return leaders
}

// unsettled says what keeps the run from ending.
func (w *world) unsettled() error {
	err := w.disagreement()
	for _, f := range w.features {
		if err == nil && f.settled != nil {
			err = f.settled(w)
		}
	}
	if err == nil {
		err = w.unfinished()
	}
	return err
}

// disagreement says how two nodes differ in their durable records or their leading proofs.
func (w *world) disagreement() error {
	nodes, provers := w.honest(), w.provers()
	if w.baseline() || len(nodes) == 0 {
		return nil
	}
	digest := nodes[0].node.Status().Digest
	for _, m := range nodes[1:] {
		if m.node.Status().Digest != digest {
			return fmt.Errorf("%s and %s hold different records", nodes[0].name, m.name)
		}
	}
	if len(provers) == 0 {
		return nil
	}
	leaders := provers[0].leaders()
	for _, m := range provers[1:] {
		if !maps.EqualFunc(leaders, m.leaders(), func(a, b node.Proof) bool { return a.ID == b.ID }) {
			return fmt.Errorf("%s and %s hold the same records, but different proofs lead", provers[0].name, m.name)
		}
	}
	return nil
}

// outcomeFeature is what a scenario can expect.
func outcomeFeature() feature {
	percent := func(ws *words) float64 { return 100 * ws.share() }
	figure := func(usage string, limit func(*words) float64, measure func(*world) float64) check {
		return check{usage, func(ws *words) func(*world) error {
			within := parseBound(ws, limit)
			return func(w *world) error { return within(measure(w)) }
		}}
	}
	perNode := func(usage string, measure func(*machine) int) check {
		return check{usage, func(ws *words) func(*world) error {
			nodes, within := ws.nodes(), parseBound(ws, (*words).whole)
			return nodes.all(func(m *machine) error { return within(float64(measure(m))) })
		}}
	}
	return feature{checks: []check{
		{"converged", func(*words) func(*world) error { return (*world).disagreement }},
		{"diverged", func(*words) func(*world) error {
			return func(w *world) error {
				if w.disagreement() == nil {
					return errors.New("the nodes agree")
				}
				return nil
			}
		}},
		{"state NODES GOAL STATE", parseState},
		figure("duplicates <=|>=|= PERCENT%", percent, func(w *world) float64 { return 100 * w.figures().DuplicateRatio }),
		figure("busy <=|>=|= PERCENT%", percent, func(w *world) float64 { return 100 * w.figures().Busy }),
		figure("traffic <=|>=|= BYTES", (*words).whole, func(w *world) float64 {
			in, out := w.busiestLine()
			return max(in, out)
		}),
		perNode("proved NODES <=|>=|= N", func(m *machine) int { return len(m.leaders()) }),
		perNode("peers NODES <=|>=|= N", func(m *machine) int { return m.node.Status().Peers }),
		perNode("stored NODES <=|>=|= N", func(m *machine) int { return m.disk.entries() }),
		perNode("memory NODES <=|>=|= KILOBYTES", func(m *machine) int { return footprint(reflect.ValueOf(m.node)) / 1000 }),
	}}
}

// counted makes a check of a count against a whole number. Of reads the words before the comparison.
func counted(usage string, of func(*words) func(*world) int) check {
	return check{usage + " <=|>=|= N", func(ws *words) func(*world) error {
		count, within := of(ws), parseBound(ws, (*words).whole)
		return func(w *world) error { return within(float64(count(w))) }
	}}
}

func (ws *words) whole() float64 { return float64(ws.number(0, 1<<30)) }

// parseBound reads a comparison and a limit.
func parseBound(ws *words, read func(*words) float64) func(float64) error {
	relation, limit := ws.oneOf("<=", ">=", "="), read(ws)
	return func(value float64) error {
		if value > limit && relation != ">=" || value < limit && relation != "<=" {
			return fmt.Errorf("it is %.6g", value)
		}
		return nil
	}
}

func parseState(ws *words) func(*world) error {
	nodes, index := ws.nodes(), ws.goal()
	want := node.State(ws.oneOf("open", "claimed", "blocked", "reduced", "certified", "proved", "submitted", "merged", "refuted"))
	return nodes.all(func(m *machine) error {
		if story, _ := m.node.Story(m.w.pool.goals[index].Task); story.State != want {
			return fmt.Errorf("it is %q", story.State)
		}
		return nil
	})
}

// all makes a check that holds of every running node of the group, of which there must be one.
func (g group) all(holds func(*machine) error) func(*world) error {
	return func(w *world) error {
		running := slices.DeleteFunc(g.in(w), func(m *machine) bool { return m.node == nil })
		if len(running) == 0 {
			return errors.New("none of those nodes is running")
		}
		for _, m := range running {
			if err := holds(m); err != nil {
				return fmt.Errorf("on %s %w", m.name, err)
			}
		}
		return nil
	}
}
