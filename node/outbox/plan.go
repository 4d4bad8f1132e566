package outbox

import (
	"slices"
	"time"
)

const (
	// writeGap is the pause that GitHub asks for between calls that write.
	writeGap = time.Second
	// maxLook is the longest that a look may take and still count as fresh. One
	// that takes longer spans a suspended laptop.
	maxLook = 5 * time.Minute
	// maxRefreshes bounds the CI runs spent on finding out whether red is our fault.
	maxRefreshes = 2
)

// plan returns the most urgent call that may be made now, if any.
func (o *Outbox) plan(s Situation) *Call {
	if !o.reached(o.limited, true) || !o.mayTry(everything) {
		return nil
	}
	if o.view == nil || o.hurried || !o.fresh && o.reached(o.lookedAt.Add(o.config.Poll), false) {
		return o.look()
	}
	o.wakeBy(max(o.lookedAt.Add(o.config.Poll), o.now+1))
	if o.gate(0) != "" {
		o.heldAt = o.now
	}
	// Closing comes first: it frees upstream's CI, and room under the caps.
	for _, next := range []func(*Entry, Situation) *Call{o.retire, o.advance} {
		for _, e := range o.entries {
			if o.mayTry(branchTopic(e.Branch)) {
				if call := next(e, s); call != nil {
					return call
				}
			}
		}
	}
	if call := o.begin(s); call != nil {
		return call
	}
	return o.inspect()
}

func (o *Outbox) look() *Call {
	o.hurried = false
	entries := slices.DeleteFunc(o.snapshot(), func(e Entry) bool { return e.Phase == Finished })
	unopened := slices.ContainsFunc(entries, func(e Entry) bool { return e.live() && e.Phase != Opened })
	return &Call{Kind: Look, Entries: entries, CountRuns: o.config.Caps.Runs >= 0 && (unopened || len(o.offers) > 0)}
}

// write returns a call that changes a pull request, or the look that must come
// just before it, or nil while the last such call is too recent.
func (o *Outbox) write(kind Kind, e *Entry) *Call {
	switch {
	case !o.config.BranchesOnly && !o.reached(o.wroteAt.Add(min(writeGap, o.config.Poll)), true):
		return nil
	case !o.fresh:
		return o.look()
	case kind == Create:
		o.setPhase(e, DispatchUnknown)
	}
	return &Call{Kind: kind, Entry: *e}
}

// wanted returns those of e's proofs that it should still carry, and why it
// should not carry the others.
func (o *Outbox) wanted(e *Entry, s Situation) (proofs []Proof, why string) {
	for _, proof := range e.Proofs {
		current, offered := o.offers[proof.Goal.Task]
		offered = offered && current.Goal == proof.Goal
		rival, beaten := o.view.rival(e, proof.Goal.Task)
		switch {
		case s.Gone(proof):
			why = "upstream has since proved or changed what it proves"
		case e.Phase == Declined:
			proofs = append(proofs, proof)
		case beaten:
			why = "it duplicates " + rival.Name()
		case offered && current.withheld != "" && e.Phase != Opened:
			why = current.withheld
		case offered:
			proofs = append(proofs, current.Proof)
		case e.Phase == Opened:
			proofs = append(proofs, proof)
		}
	}
	return proofs, why
}

// retire ends an entry that has nothing left to carry.
func (o *Outbox) retire(e *Entry, s Situation) *Call {
	proofs, why := o.wanted(e, s)
	switch {
	case e.Phase == Finished:
	case len(proofs) > 0:
		if e.Closing != "" {
			e.Closing, o.unsaved = "", true
		}
		return nil
	case e.Phase == Opened:
		if e.Closing == "" {
			// The goal may be gone because this very pull request merged, which
			// only a look that starts after now is sure to show.
			o.fresh = false
		}
		if e.Closing != why {
			e.Closing, o.unsaved = why, true
		}
		return o.write(Close, e)
	default:
		o.setPhase(e, Finished)
	}
	return &Call{Kind: Delete, Entry: *e}
}

// advance takes an entry towards being an open pull request that merges cleanly.
func (o *Outbox) advance(e *Entry, s Situation) *Call {
	proofs, _ := o.wanted(e, s)
	if !e.live() || len(proofs) == 0 {
		return nil
	}
	if pull, seen := o.view.ours[e.Branch]; seen && e.Phase == Opened && !e.made(pull.Head) {
		o.flag(e, "has somebody else's commits, so it is left as it is")
		return nil
	}
	switch {
	case o.stale(e, proofs):
		if !slices.ContainsFunc(proofs, o.mayFit) {
			return nil
		}
		return &Call{Kind: Build, Entry: *e, Proofs: proofs}
	case !e.Pushed && o.config.BranchesOnly:
		return o.write(Push, e) // here the push is what proposes it
	case !e.Pushed:
		return &Call{Kind: Push, Entry: *e}
	case e.Phase == Opened && e.Outdated:
		return o.write(Edit, e)
	case e.Phase == Opened, o.gate(0) != "":
		return nil
	}
	_, behind := o.ahead(e.file())
	for _, task := range e.Tasks() {
		if behind {
			o.offers[task].heldAt = o.now
		}
		if behind || !o.yielded(o.offers[task]) {
			return nil
		}
	}
	return o.write(Create, e)
}

// stale reports whether e must be built again. An open pull request is rebuilt
// sparingly, because every push costs upstream a CI run.
func (o *Outbox) stale(e *Entry, proofs []Proof) bool {
	drift := o.view.Drift[e.Branch]
	if e.Phase != Opened {
		return drift != Clear || !slices.Equal(proofs, e.Proofs)
	}
	if drift == Conflicting && len(proofs) == len(e.Proofs) && e.Problem == "" {
		o.flag(e, "conflicts with upstream")
	}
	return drift == Conflicting || len(proofs) < len(e.Proofs) ||
		e.CI == Red && e.Base != o.view.Head && e.Refreshes < maxRefreshes
}

// mayFit reports whether a proof has yet to fail on upstream's present head.
func (o *Outbox) mayFit(proof Proof) bool {
	misfit, failed := o.misfits[proof.Goal.Task]
	return !failed || misfit.candidate != proof.Candidate || misfit.head != o.view.Head
}

// inspect asks after a pull request whose CI or review is still to come.
func (o *Outbox) inspect() *Call {
	for _, e := range o.entries {
		awaited := e.Phase == Opened && e.Pushed && e.Closing == "" && (e.CI != Green || !e.Reviewed)
		due := max(o.inspects[e.Branch].at, e.PushedAt.Add(o.config.Poll))
		if awaited && !o.config.BranchesOnly && o.reached(due, false) && o.mayTry(branchTopic(e.Branch)) {
			return &Call{Kind: Inspect, Entry: *e}
		}
	}
	return nil
}
