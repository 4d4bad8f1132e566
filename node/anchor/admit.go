package anchor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// reviewWindow is how long a result with a receipt holds off new attempts while
// the anchor's own node has no verdict on it.
const reviewWindow = 10 * time.Minute

// admit is the one admission transaction, for people and agents alike.
func (l *Ledger) admit(t task, call *Call) *Answer {
	if earlier := t.latest(func(a *attempt) bool { return repeats(call, a) }); earlier != nil {
		return l.replay(earlier, call)
	}
	if earlier := t.latest(func(a *attempt) bool {
		return a.receipted() && call.Candidate != nil && *a.Candidate == *call.Candidate
	}); earlier != nil {
		return l.receipt(earlier)
	}
	if !l.mayClaim(call.From) {
		return refuse(Forbidden, "the key %s may not claim goals: ask for it to be added to roles.claim in qedmesh.toml", call.From)
	}
	if l.head.RecoverUntil != 0 { // the ledger is still learning who holds what
		return l.checkOpen()
	}
	goal := l.catalog.find(call.Task, t)
	if refusal := l.checkGoal(goal, t, call); refusal != nil {
		return refusal
	}
	admitted := attempt{Subject: goal.Subject, Owner: call.From, Name: call.Owner, Profile: call.Profile, Admitted: call.ID, Metadata: call.Note}
	late := t.latest(func(a *attempt) bool { return call.Op == Salvage && salvages(call, goal, a) })
	if call.Op == Salvage && late == nil && call.Candidate == nil {
		return refuse(Invalid, "%s has no late result for its present statement", call.Task)
	}
	if refusal := cmp.Or(l.reserveSlot(&admitted, t, call), l.checkBudgets(t.spent(goal), call, late != nil), l.checkOpen()); refusal != nil {
		return refusal
	}
	granted := l.grant(admitted, call, late == nil)
	if call.Op == Salvage {
		return l.salvage(granted, late, call)
	}
	answer := l.about(granted, "", "granted")
	answer.Similar = l.catalog.similar(goal, t)
	return answer
}

func repeats(call *Call, a *attempt) bool {
	return a.ownedBy(call) && (a.Admitted == call.ID || a.Latest == call.ID || call.Resume && a.Phase.Writes())
}

// replay answers a repeated admission as before, unless the lease is gone since.
// It announces again, in case the anchor died between its write and its word.
func (l *Ledger) replay(a *attempt, call *Call) *Answer {
	switch {
	case call.Op == Salvage && a.receipted():
		return l.receipt(a)
	case !a.Phase.Writes():
		return l.fenced(a)
	case call.Op == Salvage:
		return refuse(Held, "release your own lease first")
	}
	if refusal := l.checkRecovered(); refusal != nil {
		return refusal
	}
	if a.Admitted != call.ID && a.Latest != call.ID {
		a = l.change(a, func(a *attempt) { a.Latest = call.ID })
	}
	l.announce(a)
	return l.about(a, "", "granted")
}

func (l *Ledger) mayClaim(key crdt.Key) bool { return key == l.config.Key || l.rules.mayClaim(key) }

func (l *Ledger) checkGoal(goal *Goal, t task, call *Call) *Answer {
	switch {
	case goal == nil && !l.catalog.complete:
		return notReady()
	case goal == nil:
		return refuse(UnknownGoal, "the anchor's checkout has no goal %s: `qedmesh goals` lists the ids", call.Task)
	case !l.rules.strict.Match(goal.Task):
		return refuse(NotStrict, "%s is not strict, so a lease would exclude nobody: add it to leases.strict in qedmesh.toml", call.Task)
	case goal.Merged:
		return refuse(Done, "%s is %s", call.Task, goal.Done)
	case call.Binding != nil && *call.Binding != goal.Binding:
		return refuse(Stale, "your statement or toolchain for %s is not the anchor's: update the checkout that is behind", call.Task)
	case goal.Done != "":
		return refuse(Done, "%s is %s", call.Task, goal.Done)
	case goal.Blocked != "":
		return refuse(Blocked, "%s is blocked: %s", call.Task, goal.Blocked)
	}
	result := t.latest(func(a *attempt) bool {
		return a.receipted() && a.Subject == goal.Subject && !slices.Contains(goal.Rejected, *a.Candidate)
	})
	if result != nil && l.now < result.Submitted.Add(reviewWindow) {
		refusal := refuse(Done, "%s has a result from %s, which is being checked", call.Task, result.Name)
		refusal.Retry = result.Submitted.Add(reviewWindow).Sub(l.now)
		return refusal
	}
	return nil
}

func notReady() *Answer {
	refusal := refuse(NotReady, "the anchor is still reading the repository's goals: try again shortly")
	refusal.Retry = 2 * time.Second
	return refusal
}

// reserveSlot gives a the lowest free slot, or the hedge's, or refuses.
func (l *Ledger) reserveSlot(a *attempt, t task, call *Call) *Answer {
	holders, slots := t.attempts(occupies), l.rules.slots(t)
	if slices.ContainsFunc(holders, func(a *attempt) bool { return a.ownedBy(call) }) {
		return refuse(Held, "you already have an attempt on %s: release it first", call.Task.Declaration())
	}
	if len(holders) >= slots {
		opens, hedged := l.hedgeOpens(t, holders)
		if !hedged || opens > l.now || call.Op == Salvage {
			refusal := refuse(Held, "%s is taken", call.Task.Declaration())
			refusal.Retry = max(0, opens.Sub(l.now))
			return refusal
		}
		a.Hedge = true
	}
	for a.Slot = 1; slices.ContainsFunc(holders, func(other *attempt) bool { return other.Slot == a.Slot }); {
		a.Slot++
	}
	return nil
}

// hedgeOpens returns when a full task may have its one hedge. A person is never
// hedged: a week's work is not slow.
func (l *Ledger) hedgeOpens(t task, holders []*attempt) (opens crdt.Time, ever bool) {
	if len(holders) != l.rules.slots(t) || len(holders) == MaxSlots ||
		!slices.ContainsFunc(t.names, l.rules.hedged.Match) ||
		slices.ContainsFunc(t.histories, func(h *history) bool { return h.Hedged }) {
		return 0, false
	}
	for _, holder := range holders {
		if holder.Profile == crdt.Person {
			return 0, false
		}
		opens = max(opens, holder.Acquired.Add(l.rules.HedgeAfter))
	}
	return opens, true
}

// checkBudgets spares a late result the lifetime budget, since its attempt has
// paid. Any other salvage runs nothing either, and gets twice the room.
func (l *Ledger) checkBudgets(spent int, call *Call, paid bool) *Answer {
	lifetime := l.rules.Attempts
	if call.Op == Salvage {
		lifetime *= 2
	}
	switch {
	case spent >= lifetime && !paid:
		return refuse(Exhausted, "%s has used its %d attempts: on the anchor, `qedmesh anchor resolve GOAL --reset` allows more", call.Task, l.rules.Attempts)
	case l.perActor[call.From] >= l.rules.PerActor:
		return refuse(OverBudget, "your key has %d attempts running or unresolved, which is its limit: release one", l.perActor[call.From])
	case l.occupants >= l.rules.PerProject:
		return refuse(OverBudget, "the project has %d attempts running or unresolved, which is its limit: wait for one to end", l.occupants)
	}
	return nil
}

// grant gives a its epoch and clocks, and enters it.
func (l *Ledger) grant(a attempt, call *Call, charge bool) *attempt {
	clocks := l.rules.clocks(a.Profile)
	l.head.Epoch++
	a.Epoch, a.Generation, a.Phase = l.head.Epoch, 1, Active
	a.Acquired, a.Progressed = l.now, l.now
	a.Deadline = l.now.Add(min(cmp.Or(call.Deadline, clocks.Deadline), clocks.Deadline))
	a.TTL, a.Grace = clocks.Liveness, clocks.Grace
	l.extend(&a, call.TTL)
	if a.Profile == crdt.Person {
		l.head.LongestLease = max(l.head.LongestLease, a.Deadline.Sub(l.now))
	}
	if a.Profile == crdt.Agent {
		a.Phase, a.Expires = Offered, min(a.Expires, l.now.Add(clocks.Acknowledge))
	}
	l.edit(a.Subject.Task, func(h *history) {
		h.trim()
		h.Attempts, h.Hedged = append(h.Attempts, a), h.Hedged || a.Hedge
		if charge {
			h.Spent++
		}
	})
	l.note(&a, Acquired, "")
	l.announce(&a)
	return &a
}

// extend starts a new period of liveness. A period that the holder chose has no grace.
func (l *Ledger) extend(a *attempt, chosen time.Duration) {
	if clocks := l.rules.clocks(a.Profile); chosen >= clocks.Liveness {
		a.TTL, a.Grace = clocks.Liveness, clocks.Grace
	} else if chosen != 0 {
		a.TTL, a.Grace = chosen, 0
	}
	a.Expires, a.Excused = min(l.now.Add(a.TTL+a.Grace), a.Deadline), false
	if a.Profile == crdt.Agent {
		l.head.LongestTTL = max(l.head.LongestTTL, a.TTL)
	}
}

func salvages(call *Call, goal *Goal, a *attempt) bool {
	return a.Candidate != nil && !a.receipted() && a.Subject == goal.Subject &&
		(call.Candidate == nil || *call.Candidate == *a.Candidate)
}

// salvage ends a new attempt with a receipt for a result that another found.
func (l *Ledger) salvage(a, late *attempt, call *Call) *Answer {
	if late == nil {
		return l.accept(a, *call.Candidate, Salvaged, "salvaged a result that had no lease")
	}
	// The result moves to the new attempt, so that it is salvaged only once.
	l.change(late, func(a *attempt) { a.Candidate, a.Why = nil, "its late result was salvaged" })
	return l.accept(a, *late.Candidate, Salvaged, fmt.Sprintf("salvaged the result of %s (key %s) from epoch %d", late.Name, late.Owner.Short(), late.Epoch))
}
