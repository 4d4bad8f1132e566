package simnet

import (
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// checkCreate holds a node to the outbox's promises as it opens a pull request.
func (f *forge) checkCreate(m *machine, entry outbox.Entry) {
	a := f.accounts[m]
	if !slices.ContainsFunc(a.saved[m.disk].Entries, func(saved outbox.Entry) bool {
		return saved.Branch == entry.Branch && saved.Phase == outbox.DispatchUnknown
	}) {
		m.w.violate("outbox", m, "it opens a pull request for %s without having stored the intent", entry.Branch)
	}
	for _, proof := range entry.Proofs {
		if a.taken[proof.Goal.Task] {
			m.w.violate("outbox", m, "it opens a pull request for %s, which it has seen merged or proposed", proof.Goal.Task)
		}
		if m.w.pool.proves[proof.Source] != proof.Goal {
			m.w.violate("sound", m, "it submits a false proof of %s", proof.Goal.Task)
		}
	}
}

// unmerged says what is left for the submitters to do.
func (f *forge) unmerged(w *world) error {
	if !slices.ContainsFunc(w.provers(), func(m *machine) bool { return m.node.Outbox() != nil }) {
		return nil
	}
	for _, g := range w.pool.goals {
		if !g.merged && w.pool.truths[g.Subject].provable {
			return fmt.Errorf("%s has not merged", g.Task)
		}
	}
	if open := f.In(outbox.PullOpen); len(open) > 0 {
		return fmt.Errorf("%s is still open", open[0].Name())
	}
	return nil
}

func parsePullCount(ws *words) func(*world) int {
	states := map[string]outbox.PullState{"open": outbox.PullOpen, "merged": outbox.PullMerged, "closed": outbox.PullClosed}
	which := ws.oneOf("open", "merged", "closed", "redundant")
	return func(w *world) int {
		switch f := part[forge](w); {
		case f.Forge == nil:
			return 0
		case which == "redundant":
			return f.redundant(w)
		default:
			return len(f.In(states[which]))
		}
	}
}

// redundant counts the open pull requests with a goal that has merged or is in an earlier one.
func (f *forge) redundant(w *world) (count int) {
	var earlier []crdt.Task
	for _, pull := range f.In(outbox.PullOpen) {
		if slices.ContainsFunc(pull.Goals, func(task crdt.Task) bool { return w.pool.byTask[task].merged || slices.Contains(earlier, task) }) {
			count++
		}
		earlier = append(earlier, pull.Goals...)
	}
	return count
}
