package anchor

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Clock is one reading of an anchor's two clocks. Leases run on the monotonic
// one. The wall clock only measures downtime, raises terms and labels times.
type Clock struct {
	Wall      crdt.Time
	Monotonic time.Duration // since any fixed instant of this run
}

// An epoch is milliseconds since termOrigin, above counterBits of counter. That
// stays exact in JSON until 2165, and behind the clock below a million grants a second.
const termOrigin crdt.Time = 1_767_225_600_000 // 2026

const (
	counterBits = 11
	keptTerms   = 64
	// checkpoint is how often the time is stored while a clock runs, so that
	// leases age across restarts even if the wall clock does not.
	checkpoint = 5 * time.Second
)

func (l *Ledger) instant(t crdt.Time) Instant { return Instant(t - l.now + l.read.Wall) }

func (l *Ledger) advance(clock Clock) {
	elapsed := crdt.Time(clock.Monotonic.Milliseconds() - l.read.Monotonic.Milliseconds())
	l.read = clock
	if l.run.term == 0 {
		l.start()
		return
	}
	l.now = max(l.now+elapsed, l.head.Now)
	if l.ticking() && l.now.Sub(l.head.Now) >= checkpoint {
		l.step.writeHead = true
	}
}

func (l *Ledger) ticking() bool { return l.occupants > 0 || l.head.RecoverUntil != 0 }

// start opens a term. Downtime counts against leases, or restarts would stretch
// them for ever; but it may be a clock's jump, so ring makes up for it once.
func (l *Ledger) start() {
	down := max(0, l.read.Wall-l.head.Wall)
	l.now = l.head.Now + down
	if unswept := len(l.timers) > 0 && l.timers[0].at <= l.head.DownTo; !unswept {
		l.head.DownFrom = l.head.Now
	}
	l.head.DownTo, l.run.began = l.now, l.now
	if l.head.RecoverUntil != 0 {
		l.head.RecoverUntil += down
	}
	l.openTerm()
	if l.config.LostMemory || l.head.Restored {
		l.head.Restored, l.head.RecoverUntil = false, 0
		l.recover("the store was restored from a backup, or its log was cut short")
	}
}

// openTerm passes every epoch that the store, the mesh or the clock knows of. The
// incarnation's bits keep apart two runs that know the same.
func (l *Ledger) openTerm() {
	byClock := crdt.Epoch(max(0, l.read.Wall-termOrigin))
	salt := crdt.Epoch(l.config.Incarnation) % (1 << (counterBits - 1))
	l.run.term = (max(l.head.Epoch>>counterBits, byClock)+1)<<counterBits + salt
	l.head.Epoch, l.run.terms = l.run.term, append(slices.Clone(l.run.terms), l.run.term)
	l.head.Terms = append(slices.Clone(l.head.Terms), l.run.term)
	if len(l.head.Terms) > keptTerms {
		l.head.TermFloor, l.head.Terms = l.head.Terms[0], l.head.Terms[1:]
	}
	l.step.writeHead = true
}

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
	case l.excuse(a) > a.Expires:
		return l.change(a, func(a *attempt) { a.Expires, a.Excused = l.excuse(a), true })
	case a.Expires == a.Deadline:
		return l.revoke(a, Expired, "its hard deadline passed")
	default:
		return l.revoke(a, Expired, "it was not renewed in time")
	}
}

func (l *Ledger) unwitnessed(t crdt.Time) bool { return l.head.DownFrom < t && t <= l.head.DownTo }

// excuse returns the expiry owed to a person who could not check in because the
// anchor was down, or whose check-in the anchor may have forgotten.
func (l *Ledger) excuse(a *attempt) (expires crdt.Time) {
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

// sweep expires the tasks that nobody asks about.
func (l *Ledger) sweep() {
	for len(l.timers) > 0 && l.timers[0].at <= l.now && len(l.step.edited) < l.room {
		next := heap.Pop(&l.timers).(timer)
		if l.histories[next.task].alarm != next.at {
			continue
		}
		// A renewal leaves its old timer set. Putting that off keeps expiries in order of time.
		h := l.history(next.task)
		if l.setAlarm(next.task, 0); l.firstDue(h) <= next.at {
			h = l.expire(next.task)
		}
		l.schedule(h)
	}
}

func (l *Ledger) setAlarm(name crdt.Task, at crdt.Time) {
	l.histories[name] = shelved{l.histories[name].encoded, at}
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
		heap.Push(&l.timers, timer{due, h.Task})
	}
}

func (l *Ledger) wake() time.Duration {
	next := l.run.chartered.Add(charterRefresh)
	if l.ticking() {
		next = min(next, l.head.Now.Add(checkpoint))
	}
	if l.head.RecoverUntil != 0 {
		next = min(next, l.head.RecoverUntil)
	}
	if len(l.timers) > 0 {
		next = min(next, l.timers[0].at)
	}
	if len(l.run.resign) > 0 {
		next = l.now
	}
	return max(0, next.Sub(l.now))
}

type timer struct {
	at   crdt.Time
	task crdt.Task
}

// timers is a heap, soonest first. An entry whose history has another alarm is stale.
type timers []timer

func (t timers) Len() int      { return len(t) }
func (t timers) Swap(i, j int) { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(x any)   { *t = append(*t, x.(timer)) }

func (t timers) Less(i, j int) bool {
	return t[i].at < t[j].at || t[i].at == t[j].at && t[i].task < t[j].task
}

func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}
