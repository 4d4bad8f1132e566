package outbox

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// index is a view arranged for look-up.
type index struct {
	View
	countedRuns bool // the look tried to count the runs

	open     []Pull             // in order of precedence
	covered  []crdt.Task        // the keys of first
	first    map[crdt.Task]Pull // the open pull request that has precedence for a goal
	ours     map[string]Pull    // by branch
	declined map[proposal]Pull

	turnedAway Pull // the latest of the user's
}

// proposal is one proof of one goal, whoever submits it.
type proposal struct {
	task   crdt.Task
	source crdt.Hash
}

// precedence orders rival pull requests in a way that every node agrees on:
// the oldest first, and mere branches last.
func precedence(a, b Pull) int {
	if (a.Number == 0) != (b.Number == 0) {
		return cmp.Compare(b.Number, a.Number)
	}
	return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Branch, b.Branch))
}

func newIndex(view View) *index {
	x := &index{View: view, first: map[crdt.Task]Pull{}, ours: map[string]Pull{}, declined: map[proposal]Pull{}}
	for _, pull := range slices.SortedFunc(slices.Values(view.Pulls), precedence) {
		if earlier, seen := x.ours[pull.Branch]; pull.OurFork && (!seen || earlier.State == PullClosed) {
			x.ours[pull.Branch] = pull
		}
		switch pull.State {
		case PullOpen:
			if pull.Abandoned {
				continue
			}
			x.open = append(x.open, pull)
			for _, task := range pull.Goals {
				if _, taken := x.first[task]; !taken {
					x.first[task] = pull
					x.covered = append(x.covered, task)
				}
			}
		case PullClosed:
			if pull.TurnedAway && pull.isOwn() {
				x.turnedAway = pull
			}
			for i, source := range pull.Sources[:min(len(pull.Sources), len(pull.Goals))] {
				x.declined[proposal{pull.Goals[i], source}] = pull
			}
		case PullMerged:
		}
	}
	return x
}

// rival returns the open pull request that has precedence over e's for task.
func (x *index) rival(e *Entry, task crdt.Task) (Pull, bool) {
	pull, ok := x.first[task]
	return pull, ok && (!pull.OurFork || pull.Branch != e.Branch)
}

// reconcile brings every entry into line with a view that has just arrived.
func (o *Outbox) reconcile(view View) {
	o.view = newIndex(view)
	o.lastView = o.view
	if view.Limits != nil {
		o.config.Caps, o.config.GroupSize, o.config.RepairsSize = view.Limits.Caps, view.Limits.GroupSize, view.Limits.RepairsSize
	}
	for _, e := range o.entries {
		pull, exists := o.view.ours[e.Branch]
		switch {
		case exists && pull.State == PullOpen:
			o.opened(e, pull)
		case e.Phase == Finished:
		case !exists && (e.Phase == Pending || e.Phase == DispatchUnknown):
			o.setPhase(e, Pending)
		case exists && pull.State == PullMerged, e.Closing != "":
			o.setPhase(e, Finished)
		case pull.TurnedAway:
			o.setPhase(e, Finished)
			o.warn(pull.Name() + " was closed by one of upstream's rules, so its proofs wait for a new pull request")
		case e.Phase != Declined:
			e.Number, e.URL = cmp.Or(pull.Number, e.Number), cmp.Or(pull.URL, e.URL)
			o.setPhase(e, Declined)
			o.flag(e, "was closed by somebody else, so its proofs are not submitted again unless it is reopened")
		}
	}
}

func (o *Outbox) opened(e *Entry, pull Pull) {
	// A finished entry is seen open if our call to open it landed very late, or
	// if the list lags behind its closing. Either way, deleting its branch ends it.
	if e.Phase == Opened || e.Phase == Finished {
		return
	}
	e.Number, e.URL, e.Problem = pull.Number, pull.URL, ""
	o.setPhase(e, Opened)
	delete(o.retries, branchTopic(e.Branch)) // the call that seemed to fail did not
	detail := cmp.Or(pull.URL, pull.Name())
	if e.Proofs[0].isSplit() {
		detail += ", which waits for a maintainer to merge it"
	}
	o.report(Submitted, e, detail)
}
