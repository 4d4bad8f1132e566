package anchor

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// history is all that the ledger keeps under one name of a task.
type history struct {
	_        struct{} `cbor:",toarray"`
	Task     crdt.Task
	Attempts []attempt
	Spent    int
	Hedged   bool
	// Forgotten is the highest epoch dropped from Attempts.
	Forgotten crdt.Epoch
	// Resolved is the operator's latest request, which a repeat must not carry out again.
	Resolved RequestID
}

// shelved is a history between the steps that edit it. Encoded, it takes half
// the memory, and holds nothing that the garbage collector must follow.
type shelved struct {
	encoded []byte    // as in the store; nil until the history's first commit
	alarm   crdt.Time // of its entry in the ledger's timers
}

// history returns name's as of now, or nil. Only edit may change it.
func (l *Ledger) history(name crdt.Task) *history {
	if h := l.step.after[name]; h != nil {
		return h
	}
	return l.histories[name].decode()
}

func (s shelved) decode() *history {
	if s.encoded == nil {
		return nil
	}
	h := new(history)
	if err := decoding.Unmarshal(s.encoded, h); err != nil {
		panic(err) // we encoded it, or have decoded it before
	}
	return h
}

// keptAttempts bounds the ended attempts that a history keeps, results apart.
const keptAttempts = 8

func (h *history) find(epoch crdt.Epoch) *attempt {
	if i := slices.IndexFunc(h.Attempts, func(a attempt) bool { return a.Epoch == epoch }); i >= 0 {
		return &h.Attempts[i]
	}
	return nil
}

func (h *history) refund(a *attempt) { h.Spent, h.Hedged = max(0, h.Spent-1), h.Hedged && !a.Hedge }

func (h *history) trim() {
	spare := func(a attempt) bool { return a.Phase == Ended && a.Candidate == nil }
	excess := -keptAttempts
	for _, a := range h.Attempts {
		if spare(a) {
			excess++
		}
	}
	for ; excess > 0; excess-- {
		i := slices.IndexFunc(h.Attempts, spare)
		h.Forgotten = max(h.Forgotten, h.Attempts[i].Epoch)
		h.Attempts = slices.Delete(h.Attempts, i, i+1)
	}
}

// task is a goal under all its names. An alias may be declared while both names
// have attempts, so every check looks at them together.
type task struct {
	names []crdt.Task // its id first
	// declarations are those that the names are holes of, under all their own names.
	declarations []crdt.Task
	// histories are those of every hole that the declarations have had, since a lease covers them all.
	histories []*history
}

func (l *Ledger) lookUp(name crdt.Task) task {
	t := task{names: l.rules.names(name)}
	t.declarations = l.rules.declarations(t.names)
	covered := make([]crdt.Task, 0, 4)
	for _, names := range [][]crdt.Task{t.names, t.declarations} {
		for _, name := range names {
			covered = l.holes.covered(covered, name)
		}
	}
	slices.Sort(covered)
	for _, name := range slices.Compact(covered) {
		if h := l.expire(name); h != nil {
			t.histories = append(t.histories, h)
		}
	}
	return t
}

// attempts returns those that pass keep, oldest first under each name.
func (t task) attempts(keep func(*attempt) bool) (found []*attempt) {
	for _, h := range t.histories {
		for i := range h.Attempts {
			if keep(&h.Attempts[i]) {
				found = append(found, &h.Attempts[i])
			}
		}
	}
	return found
}

// latest returns the attempt with the highest epoch that passes keep, or nil.
func (t task) latest(keep func(*attempt) bool) (latest *attempt) {
	for _, a := range t.attempts(keep) {
		if latest == nil || a.Epoch > latest.Epoch {
			latest = a
		}
	}
	return latest
}

func occupies(a *attempt) bool { return a.Phase != Ended }

// spent counts the attempts at one goal, which may be nil. Each hole of a declaration has its own.
func (t task) spent(goal *Goal) (spent int) {
	for _, h := range t.histories {
		if slices.Contains(t.names, h.Task) || goal != nil && h.Task == goal.Task {
			spent += h.Spent
		}
	}
	return spent
}

// edit is the one way to change a history. It changes a copy, so that a step can
// be rolled back, and so a pointer taken before it shows the old state.
func (l *Ledger) edit(name crdt.Task, change func(*history)) {
	old := l.history(name)
	if l.step.after[name] == nil {
		l.step.edited = append(l.step.edited, name)
	}
	edited := history{Task: name}
	if old != nil {
		edited = *old
		edited.Attempts = slices.Clone(old.Attempts)
	}
	change(&edited)
	l.step.after[name] = &edited
	l.index(name, old, &edited)
}

// change edits one attempt, tells the mesh if its state moves, and returns it.
func (l *Ledger) change(a *attempt, change func(*attempt)) (changed *attempt) {
	l.edit(a.Subject.Task, func(h *history) {
		changed = h.find(a.Epoch)
		change(changed)
		// Nobody starts work before the acknowledgement, so this one cost nothing.
		if a.Phase == Offered && changed.Phase == Ended && changed.Candidate == nil {
			h.refund(a)
		}
	})
	if changed.state() != a.state() {
		l.announce(changed)
	}
	return changed
}

// index keeps the indexes in step with a history that replaces old. Either may be nil.
func (l *Ledger) index(name crdt.Task, old, h *history) {
	wasOccupied := old != nil && l.count(old, -1)
	isOccupied := h != nil && l.count(h, +1)
	if isOccupied && !wasOccupied {
		l.occupied.Insert(name)
	} else if wasOccupied && !isOccupied {
		l.occupied.Delete(name)
	}
	if h == nil {
		l.setAlarm(name, 0)
		delete(l.histories, name)
		l.holes.remove(name)
		return
	}
	l.holes.add(name)
	l.schedule(h)
}

// count adds h's occupants to the budgets, and reports whether it has any.
func (l *Ledger) count(h *history, sign int) (found bool) {
	for i := range h.Attempts {
		if a := &h.Attempts[i]; occupies(a) {
			found = true
			l.occupants += sign
			l.perActor[a.Owner] += sign
			if l.perActor[a.Owner] == 0 {
				delete(l.perActor, a.Owner)
			}
		}
	}
	return found
}
