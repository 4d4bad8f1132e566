package anchor

import (
	"cmp"

	"github.com/qedmesh/qedmesh/crdt"
)

// due returns when a clock of a next runs out, or zero if none runs.
func (l *Ledger) due(a *attempt) crdt.Time {
	switch {
	case a.Phase == Ended:
		return 0
	case a.Phase == Revoked:
		return a.Deadline
	case a.Phase == Active && a.Profile == crdt.Agent:
		return min(a.Expires, a.Progressed.Add(l.rules.Agent.Progress))
	default:
		return a.Expires
	}
}

// expire applies the clocks that have run out under one name of a task, and returns its history.
func (l *Ledger) expire(name crdt.Task) *history {
	h := l.history(name)
	if h == nil {
		return nil
	}
	for i := range h.Attempts {
		for a := &h.Attempts[i]; a.Phase != Ended && l.due(a) <= l.now; {
			a = l.ring(a)
		}
	}
	return cmp.Or(l.step.after[name], h)
}

// ring moves on an attempt whose next clock has run out.
func (l *Ledger) ring(a *attempt) *attempt {
	switch {
	case a.Phase == Offered:
		return l.end(a, Expired, "never acknowledged it")
	case a.Phase == Revoked && l.unwitnessed(a.Deadline) && !a.Excused:
		// If the downtime was a clock's jump, the holder may still be running.
		return l.change(a, func(a *attempt) {
			a.Deadline, a.Excused = l.head.DownTo.Add(min(a.TTL, a.Deadline.Sub(l.head.DownFrom))), true
		})
	case a.Phase == Revoked:
		return l.end(a, Lapsed, "passed its hard deadline")
	case a.Expires > l.now:
		l.note(a, Stall, "it reported no progress in time")
		return l.change(a, func(a *attempt) { a.Phase = Stalled })
	case l.extendedExpiry(a) > a.Expires:
		return l.change(a, func(a *attempt) { a.Expires, a.Excused = l.extendedExpiry(a), true })
	case a.Expires == a.Deadline:
		return l.revoke(a, Expired, "its hard deadline passed")
	default:
		return l.revoke(a, Expired, "it was not renewed in time")
	}
}

func (l *Ledger) unwitnessed(t crdt.Time) bool { return l.head.DownFrom < t && t <= l.head.DownTo }

// extendedExpiry returns the expiry owed to a person who could not check in because the
// anchor was down, or whose check-in the anchor may have forgotten.
func (l *Ledger) extendedExpiry(a *attempt) (expires crdt.Time) {
	if a.Profile != crdt.Person || a.Excused {
		return 0
	}
	if l.unwitnessed(a.Expires) {
		expires = l.head.DownTo.Add(min(a.Grace, l.head.DownTo.Sub(l.head.DownFrom)))
	}
	if a.Progressed <= l.head.LostAt {
		expires = max(expires, l.head.LostAt.Add(a.TTL+a.Grace))
	}
	return min(expires, a.Deadline)
}

// timer has a history looked at, no later than its first clock runs out.
type timer struct {
	at   crdt.Time
	task crdt.Task
}

func (t timer) before(other timer) bool {
	return t.at < other.at || t.at == other.at && t.task < other.task
}

// sweep expires the tasks that nobody asks about.
func (l *Ledger) sweep() {
	for next, set := l.timers.Min(); set && next.at <= l.now && len(l.step.edited) < l.room; next, set = l.timers.Min() {
		// A renewal leaves its old timer set. Putting that off keeps expiries in order of time.
		h := l.history(next.task)
		l.setAlarm(next.task, 0)
		if l.firstDue(h) <= next.at {
			h = l.expire(next.task)
		}
		l.schedule(h)
	}
}

// setAlarm moves a history's timer, or with zero clears it.
func (l *Ledger) setAlarm(name crdt.Task, at crdt.Time) {
	kept := l.histories[name]
	if kept.alarm != 0 {
		l.timers.Delete(timer{kept.alarm, name})
	}
	l.histories[name] = (shelved{kept.encoded, at})
	if at != 0 {
		l.timers.Set(timer{at, name})
	}
}

// firstDue returns when the first of h's clocks runs out, or zero if none runs.
func (l *Ledger) firstDue(h *history) (first crdt.Time) {
	for i := range h.Attempts {
		if due := l.due(&h.Attempts[i]); due != 0 && (first == 0 || due < first) {
			first = due
		}
	}
	return first
}

// schedule sets h's timer, unless an earlier one will ring anyway.
func (l *Ledger) schedule(h *history) {
	if due, alarm := l.firstDue(h), l.histories[h.Task].alarm; due != 0 && (alarm == 0 || due < alarm) {
		l.setAlarm(h.Task, due)
	}
}
