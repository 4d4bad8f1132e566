package anchor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func drawCall(t *rapid.T, r *rig) anchor.Call {
	request := rapid.SampledFrom([]anchor.Request{
		asAgent, asPerson, renew, release, submit(0, "a"), submit(0, "b"), inspect,
		{Op: anchor.Acquire, Profile: crdt.Person, TTL: time.Minute, Deadline: time.Hour},
		{Op: anchor.Salvage, Profile: crdt.Person}, {Op: anchor.Resolve, Reset: true},
	}).Draw(t, "request")
	request.Task = rapid.SampledFrom([]crdt.Task{goal, firstHole, otherGoal, "alias"}).Draw(t, "task")
	return r.call(rapid.SampledFrom([]string{"ann", "bob", "cat", "anchor"}).Draw(t, "who"), request)
}

// One ledger runs straight through. The other also takes steps that are rolled
// back, and must give the same answers and write the same bytes.
func TestRollbacksLeaveNoTraceAndCapsHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := func(p *anchor.Policy) {
			p.Aliases, p.Competitions = map[crdt.Task]crdt.Task{"alias": goal}, map[crdt.Task]int{otherGoal: 2}
		}
		straight, shaken := newRig(t, policy), newRig(t, policy)
		spans := rapid.SampledFrom([]time.Duration{time.Second, time.Minute, time.Hour, 4 * day})
		t.Repeat(map[string]func(*rapid.T){
			"call": func(t *rapid.T) {
				for _, r := range []*rig{straight, shaken} {
					r.edit(goal, firstHole)
				}
				calls := []anchor.Call{drawCall(t, straight), drawCall(t, straight)}
				require.Equal(t, straight.step(nil, calls...).Answers, shaken.step(nil, calls...).Answers)
			},
			"roll back": func(t *rapid.T) {
				ahead := spans.Draw(t, "ahead")
				clock := anchor.Clock{Wall: shaken.clock.Wall.Add(ahead), Monotonic: shaken.clock.Monotonic + ahead}
				shaken.ledger.Step(clock, []anchor.Call{drawCall(t, straight), drawCall(t, straight)}, nil)
				shaken.ledger.Rollback()
				straight.step(nil)
				for range 2 { // which also gives it its room back
					shaken.step(nil)
				}
			},
			"wait": func(t *rapid.T) {
				span := spans.Draw(t, "span")
				straight.wait(span)
				shaken.wait(span)
			},
			"restart": func(t *rapid.T) {
				span := spans.Draw(t, "down")
				straight.restart(span)
				shaken.restart(span)
			},
			"": func(t *rapid.T) {
				require.Equal(t, straight.store, shaken.store)
				require.LessOrEqual(t, len(straight.do("anyone", inspect).Holders), 1)
				require.LessOrEqual(t, len(straight.do("anyone", on(otherGoal, inspect)).Holders), 2)
			},
		})
	})
}

func FuzzLoad(f *testing.F) {
	r := newRig(f, nil)
	r.start("ann")
	for key, value := range r.store {
		f.Add(key, value)
	}
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		r.t = t
		ledger := anchor.New(r.config, r.rules())
		if ledger.Load([]anchor.Entry{{Key: key, Value: value}, {Key: anchor.HeadKey, Value: r.store[anchor.HeadKey]}}) == nil {
			require.NotNil(t, ledger.Step(r.clock, []anchor.Call{r.call("bob", inspect)}, nil).Answers[0])
		}
	})
}
