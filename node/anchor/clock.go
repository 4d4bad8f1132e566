package anchor

import (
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
	if first, set := l.timers.Min(); !set || first.at > l.head.DownTo { // or the last downtime is still to be swept
		l.head.DownFrom = l.head.Now
	}
	l.head.DownTo, l.run.began = l.now, l.now
	if l.head.RecoverUntil != 0 {
		l.head.RecoverUntil += down
	}
	if l.head.ClosedUntil != 0 && l.unwitnessed(l.head.ClosedUntil) {
		l.head.ClosedUntil = l.now.Add(min(l.rules.Person.Liveness, l.head.ClosedUntil.Sub(l.head.DownFrom)))
	}
	lost := l.config.LostMemory || l.head.Restored || l.config.Witnessed > l.head.Epoch
	l.head.Epoch = max(l.head.Epoch, l.config.Witnessed)
	l.openTerm()
	if lost {
		l.head.Restored, l.head.RecoverUntil = false, 0
		l.recover("the store was restored, copied, rolled back or damaged")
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

func (l *Ledger) wake() time.Duration {
	next := l.run.chartered.Add(charterRefresh)
	if l.ticking() {
		next = min(next, l.head.Now.Add(checkpoint))
	}
	if l.head.RecoverUntil != 0 {
		next = min(next, l.head.RecoverUntil)
	}
	if l.head.ClosedUntil != 0 && l.head.RecoverUntil == 0 {
		next = min(next, l.head.ClosedUntil)
	}
	if first, set := l.timers.Min(); set {
		next = min(next, first.at)
	}
	if len(l.run.resign) > 0 {
		next = l.now
	}
	return max(0, next.Sub(l.now))
}
