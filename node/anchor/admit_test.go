package anchor_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func TestEveryRefusalSaysWhyAndWhoHolds(t *testing.T) {
	amend := func(change func(*anchor.Policy)) func(*rig) { return func(r *rig) { r.amend(change) } }
	set := func(change func(*anchor.Goal)) func(*rig) {
		return func(r *rig) {
			changed := facts(goal)
			change(&changed)
			r.ledger.SetGoals([]anchor.Goal{changed}, true)
		}
	}
	for _, c := range []struct {
		refusal anchor.Refusal
		why     string
		arrange func(*rig)
	}{
		{anchor.Held, "is taken; ann (person", func(*rig) {}},
		{anchor.Forbidden, "roles.claim", amend(func(p *anchor.Policy) { p.Claimers = []crdt.Key{keyOf("ann")} })},
		{anchor.NotStrict, "leases.strict", amend(func(p *anchor.Policy) { p.Strict = nil })},
		{anchor.Exhausted, "--reset", amend(func(p *anchor.Policy) { p.Attempts, p.Competitions = 1, map[crdt.Task]int{goal: 2} })},
		{anchor.OverBudget, "the project", amend(func(p *anchor.Policy) { p.PerProject, p.Competitions = 1, map[crdt.Task]int{goal: 2} })},
		{anchor.OverBudget, "your key", func(r *rig) {
			r.amend(func(p *anchor.Policy) { p.PerActor, p.Competitions = 1, map[crdt.Task]int{goal: 2} })
			r.expect("", "bob", on(otherGoal, asPerson))
		}},
		{anchor.Blocked, "it depends on", set(func(g *anchor.Goal) { g.Blocked = "it depends on M:other" })},
		{anchor.Done, "already proved", set(func(g *anchor.Goal) { g.Done = "already proved" })},
		{anchor.Stale, "update the checkout", set(func(g *anchor.Goal) { g.Binding = crdt.Hash{} })},
		{anchor.UnknownGoal, "has no goal", set(func(g *anchor.Goal) { g.Gone = true })},
	} {
		t.Run(c.why, func(t *testing.T) {
			r := newRig(t, nil)
			r.expect("", "ann", asPerson)
			c.arrange(r)
			request := asAgent
			request.Binding = new(facts(goal).Binding)
			answer := r.expect(c.refusal, "bob", request)
			require.Contains(t, answer.Reason, c.why)
			require.Contains(t, answer.Reason, "ann (person, key")
			require.Equal(t, answer.Reason, r.do("anyone", inspect).Events[0].Reason)
		})
	}
}

func TestBadRequestsAreInvalid(t *testing.T) {
	r := newRig(t, nil)
	for _, request := range []anchor.Request{
		{Op: "steal"}, {Op: anchor.Acquire}, {Op: anchor.Submit},
		{Op: anchor.Renew, TTL: -time.Hour}, {Op: anchor.Renew, Note: "\x1b[2J"},
		{Op: anchor.Renew, Task: crdt.Task(strings.Repeat("x", crdt.MaxTaskBytes+1))},
	} {
		r.expect(anchor.Invalid, "ann", request)
	}
}

func TestARepeatReplaysItsAnswer(t *testing.T) {
	r := newRig(t, nil)
	granted, refused := asPerson, asPerson
	granted.ID, refused.ID = 1001, 1002
	first, denial := r.expect("", "ann", granted), r.expect(anchor.Held, "bob", refused)
	r.restart(0)
	require.Equal(t, first.Lease, r.expect("", "ann", granted).Lease)

	renewal := anchor.Request{Op: anchor.Renew, ID: 1003}
	renewed := r.expect("", "ann", renewal).Lease
	r.wait(time.Hour)
	require.Equal(t, renewed.Expires, r.expect("", "ann", renewal).Lease.Expires)
	r.expect(anchor.Stale, "ann", anchor.Request{Op: anchor.Renew, Generation: 1})

	r.expect("", "ann", release)
	r.expect("", "ann", release)
	r.expect(anchor.Fenced, "ann", granted)
	require.Equal(t, denial.Reason, r.expect(anchor.Held, "bob", refused).Reason)
	require.Empty(t, r.phases())
}

func TestResumeGivesAnOwnerItsOwnLease(t *testing.T) {
	r := newRig(t, func(p *anchor.Policy) { p.Competitions = map[crdt.Task]int{goal: 2} })
	resume := asPerson
	resume.Resume = true
	epoch := r.expect("", "ann", resume).Lease.Epoch
	require.Equal(t, epoch, r.expect("", "ann", resume).Lease.Epoch)
	r.expect(anchor.Held, "ann", asPerson)
}

func TestCompetitorsHaveTheirOwnSlotsAndEpochs(t *testing.T) {
	r := newRig(t, func(p *anchor.Policy) { p.Competitions = map[crdt.Task]int{goal: 2} })
	ann, bob := r.start("ann"), r.start("bob")
	r.expect(anchor.Held, "cat", asPerson)
	r.expect(anchor.Fenced, "bob", submit(ann, "theirs"))
	require.Equal(t, uint8(1), r.expect("", "ann", submit(ann, "a")).Lease.Slot)
	require.Equal(t, uint8(2), r.expect("", "bob", submit(bob, "b")).Lease.Slot)
	require.Len(t, r.receipts(), 2)
}

func TestAnAliasDeclaredLaterJoinsBothNamesAttempts(t *testing.T) {
	r := newRig(t, nil)
	twin := facts(otherGoal)
	twin.Statement = facts(goal).Statement
	r.ledger.SetGoals([]anchor.Goal{twin}, true)
	require.Equal(t, []crdt.Task{otherGoal}, r.expect("", "ann", asPerson).Similar)
	r.expect("", "bob", on(otherGoal, asPerson))

	r.amend(func(p *anchor.Policy) { p.Aliases = map[crdt.Task]crdt.Task{otherGoal: goal, "issue 7": goal} })
	r.expect("", "ann", on("issue 7", release))
	require.Empty(t, r.expect(anchor.Held, "cat", asPerson).Similar)
	r.expect("", "bob", release)
	require.Equal(t, goal, r.expect("", "cat", on("issue 7", asPerson)).Lease.Task)
	require.Equal(t, 3, r.do("anyone", inspect).Story.Spent)
}

func TestOneHedgeAfterTheDelayAndNeverOfAPerson(t *testing.T) {
	r := newRig(t, func(p *anchor.Policy) { p.Hedged, p.HedgeAfter = []string{"*"}, time.Minute })
	r.start("ann")
	r.expect("", "pat", on(otherGoal, asPerson))
	require.Equal(t, time.Minute, r.expect(anchor.Held, "bob", asAgent).Retry)
	r.wait(time.Minute)
	r.expect(anchor.Held, "bob", on(otherGoal, asAgent))
	r.start("bob")
	require.True(t, r.expect("", "bob", release).Lease.Hedge)
	r.expect(anchor.Held, "cat", asAgent)
}

func TestOnlyAttemptsThatRanUseTheLifetimeBudget(t *testing.T) {
	r := newRig(t, func(p *anchor.Policy) { p.Admins = []crdt.Key{keyOf("boss")} })
	for range 20 {
		r.expect("", "ann", asAgent)
		r.wait(time.Minute)
		r.start("ann")
		r.expect("", "ann", anchor.Request{Op: anchor.Release, Unused: true})
	}
	require.LessOrEqual(t, len(r.do("anyone", inspect).Story.Past), 10)
	for range 3 {
		r.start("ann")
		r.expect("", "ann", release)
	}
	r.expect(anchor.Exhausted, "bob", asPerson)
	reset := anchor.Request{Op: anchor.Resolve, Reset: true, ID: 1001}
	r.expect(anchor.Forbidden, "bob", reset)
	r.expect("", "boss", reset)
	r.start("bob")
	r.expect("", "boss", reset)
	require.Equal(t, 1, r.do("anyone", inspect).Story.Spent)
}

// Folding@home #1529: a laptop sleeps for three hours in mid-attempt, five times.
func TestSleepingThroughTheDeadlineUsesNoAttempt(t *testing.T) {
	r := newRig(t, func(*anchor.Policy) {})
	r.start("bob")
	r.expect("", "bob", release)
	for range 5 {
		stopped := anchor.Request{Op: anchor.Release, Unused: true, Epoch: r.start("ann")}
		r.wait(3 * time.Hour)
		r.expect("", "ann", stopped)
		r.expect("", "ann", stopped)
	}
	r.expect("", "ann", asAgent)
	r.wait(time.Minute) // never acknowledged, so it is given back already
	r.expect(anchor.Fenced, "ann", anchor.Request{Op: anchor.Release, Unused: true})
	require.Equal(t, 1, r.do("anyone", inspect).Story.Spent)
}

func TestALateResultIsKeptAndSalvagedWithItsCredit(t *testing.T) {
	r := newRig(t, func(p *anchor.Policy) { p.Attempts = 1 })
	salvage := anchor.Request{Op: anchor.Salvage, Profile: crdt.Person}
	r.expect(anchor.Invalid, "bob", salvage)
	epoch := r.start("ann")
	r.wait(time.Hour)
	require.True(t, r.expect(anchor.Fenced, "ann", submit(epoch, "proof")).Lease.Late)
	require.Empty(t, r.receipts())

	salvaged := r.expect("", "bob", salvage)
	require.Contains(t, salvaged.Reason, "the result of ann")
	require.Greater(t, salvaged.Lease.Epoch, epoch)
	require.Equal(t, []crdt.Receipt{{Task: goal, Candidate: crdt.Sum([]byte("proof")), Epoch: salvaged.Lease.Epoch}}, r.receipts())
}

func TestAResultHoldsOffAttemptsUntilItIsRejected(t *testing.T) {
	r := newRig(t, nil)
	r.expect("", "ann", submit(r.start("ann"), "junk"))
	r.expect(anchor.Done, "bob", asAgent)
	rejected := facts(goal)
	rejected.Rejected = []crdt.Hash{crdt.Sum([]byte("junk"))}
	r.ledger.SetGoals([]anchor.Goal{rejected}, true)
	r.expect("", "bob", asAgent)
}

func TestListAndEventsPageThroughEverything(t *testing.T) {
	const count = 700
	r := newRig(t, func(p *anchor.Policy) { p.PerActor = count })
	var calls []anchor.Call
	for i := range count {
		task := crdt.Task(fmt.Sprintf("M:%03d", i))
		r.ledger.SetGoals([]anchor.Goal{facts(task)}, true)
		calls = append(calls, r.call("ann", on(task, asPerson)))
	}
	announced := 0
	for _, announcement := range r.step(nil, calls...).Publish {
		record := crdt.NewSigner(make([]byte, 64), 0).Sign(genesis, genesis.Add(announcement.Life), announcement.Body)
		decoded, err := crdt.Decode(record.Bytes())
		require.NoError(t, err)
		announced += len(decoded.Tasks())
	}
	require.Equal(t, count, announced)

	listed, logged := 0, uint64(0)
	for request, more := (anchor.Request{Op: anchor.List}), true; more; {
		page := r.do("anyone", request)
		listed, more, request = listed+len(page.Holders), page.More, request.NextPage(*page)
	}
	for more := true; more; {
		page := r.do("anyone", anchor.Request{Op: anchor.Events, After: logged})
		require.Equal(t, logged+1, page.Events[0].ID)
		logged, more = logged+uint64(len(page.Events)), page.More
	}
	require.Equal(t, count, listed)
	require.EqualValues(t, count, logged)
}

func TestEventsHaveUnsorrysFields(t *testing.T) {
	r := newRig(t, nil)
	request := asPerson
	request.Note = "by hand"
	epoch := r.expect("", "ann", request).Lease.Epoch
	text, err := json.Marshal(r.do("anyone", anchor.Request{Op: anchor.Events}).Events[0])
	require.NoError(t, err)
	require.JSONEq(t, fmt.Sprintf(`{"schema_version": 1, "event_id": 1, "event_type": "acquired", "lease_id": "%d", "work_unit_id": "M:goal",
		"agent_id": "ann", "occurred_at": "2027-01-01T00:00:00Z", "substrate": "test", "reason": "", "metadata_hash": "%v",
		"key": "%v", "slot": 1, "epoch": %d}`, epoch, crdt.Sum([]byte("by hand")), keyOf("ann"), epoch), string(text))
}

func TestTheEventLogIsBounded(t *testing.T) {
	r := newRig(t, nil)
	for range 400 {
		calls := make([]anchor.Call, 200)
		for i := range calls {
			calls[i] = r.call("ann", release)
		}
		r.step(nil, calls...)
	}
	r.restart(0)
	require.Less(t, len(r.store), 335)
	require.InDelta(t, 400*200-1<<16, r.do("anyone", anchor.Request{Op: anchor.Events}).Events[0].ID, 200)
}

func TestALeaseIsToldInPlainWords(t *testing.T) {
	until := anchor.Instant(crdt.At(time.Date(2027, 1, 7, 13, 58, 33, 0, time.UTC)))
	lease := anchor.Status{Name: "ann", Profile: crdt.Person, Slot: 1, Epoch: 7, Phase: anchor.Active, Expires: until}
	require.Equal(t, "ann (person, key 00000000) holds it until 2027-01-07 13:58:33 UTC (epoch 7)", lease.String())
	text, err := until.MarshalText()
	require.NoError(t, err)
	require.Equal(t, "2027-01-07T13:58:33Z", string(text))
}
