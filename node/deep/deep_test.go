package deep_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/deep"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/step"
)

// rig is a planner whose lane has a budget of one second, with one goal that has failed.
type rig struct {
	*parts.Kit
	planner *deep.Planner
	g       *goals.Goal
}

func newRig() rig {
	k, lane := parts.New("self"), lanes.TacticLane(time.Second)
	lane.Patience = 6 * time.Minute
	router := lanes.NewRouter(k.Lanes, k.Store, k.Jobs, k.Waits, k.Offers, nil, false)
	r := rig{k, deep.New(k.Env, k.Roster, k.Store, k.Jobs, k.Offers, router, lane), k.Goal("g")}
	r.g.Readiness = goals.FailedHere
	r.planner.Review(r.g)
	r.Now = r.Now.Add(time.Minute)
	return r
}

// start returns the attempt that starts now, or the zero Job.
func (r rig) start() step.Job {
	r.Out = step.Effects{}
	r.planner.Review(r.g)
	r.planner.Start(func() crdt.Epoch { return 1 })
	return append(r.Out.Start, step.Job{})[0]
}

func (r rig) end(job step.Job, spent time.Duration) {
	r.planner.Ended(r.Jobs.End(job.ID), step.NotFound, spent)
}

func (r rig) hear(at crdt.Time, attempt crdt.DeepAttempt) {
	attempt.Subject, attempt.Budget = r.g.Subject, time.Hour
	r.Store.Add(parts.Signer("stranger").Sign(at, at.Add(time.Hour), attempt))
	r.planner.Review(r.g)
}

func TestBudgetsGrowUntilTheGainNoLongerPays(t *testing.T) {
	r := newRig()
	var seconds []float64
	for job := r.start(); job.IsDeep(); job = r.start() {
		seconds = append(seconds, job.Budget.Seconds())
		require.EqualValues(t, len(seconds), job.Seed)
		r.end(job, job.Budget)
	}
	require.Equal(t, []float64{3, 6, 12, 24, 48, 48, 48, 48, 48, 48, 48}, seconds)
	require.Equal(t, "longer searches have stopped, since the last 6m of them settled nothing", r.planner.WhyIdle())
}

func TestAGoalWithNothingLeftToTryIsGivenUp(t *testing.T) {
	r := newRig()
	r.end(r.start(), time.Millisecond)
	r.end(r.start(), time.Millisecond)
	require.False(t, r.start().IsDeep())
}

func TestAStrangerCanTakeSeedsButNotAllOfThem(t *testing.T) {
	r := newRig()
	for seed := range crdt.Seed(30) {
		r.hear(r.Now, crdt.DeepAttempt{Seed: seed + 1, Ended: true})
	}
	job := r.start()
	require.EqualValues(t, 31, job.Seed)
	r.end(job, job.Budget)
	r.hear(r.Now, crdt.DeepAttempt{Seed: crdt.MaxSeed})
	require.True(t, r.start().IsDeep())
}

func TestTheLaterOfTwoRivalsGivesWayButNotForEver(t *testing.T) {
	r := newRig()
	for defeats := range 5 {
		job := r.start()
		r.hear(r.Now+1, crdt.DeepAttempt{Seed: job.Seed})
		require.Empty(t, r.Out.Cancel)
		r.hear(r.Now-1, crdt.DeepAttempt{Seed: job.Seed})
		require.Equal(t, defeats < 4, len(r.Out.Cancel) == 1)
		r.end(job, 0)
	}
}

func TestAnAttemptThatWaitsLongForItsWorkerIsCancelledAndMadeAgain(t *testing.T) {
	r := newRig()
	job := r.start()
	r.Jobs.Limit(0, nil)
	r.planner.Share()
	require.Equal(t, []step.JobID{job.ID}, r.Out.Suspend)
	r.Now = r.Now.Add(time.Minute)
	r.planner.Share()
	require.Equal(t, []step.JobID{job.ID}, r.Out.Cancel)
	r.end(job, time.Second)
	require.False(t, r.start().IsDeep())
	r.Jobs.Limit(1, nil)
	require.Equal(t, job.Seed, r.start().Seed)
}

func TestAGoalIsGivenUpOnlyAfterSeveralBreakdownsInARow(t *testing.T) {
	r := newRig()
	breakDown := func(times int) {
		for range times {
			job := r.start()
			require.True(t, job.IsDeep())
			r.planner.Ended(r.Jobs.End(job.ID), step.Outage, 0)
			require.False(t, r.start().IsDeep(), "the cause needs time to pass")
			r.Now = r.Now.Add(time.Minute)
		}
	}
	breakDown(step.MaxSetbacks - 1)
	r.end(r.start(), time.Second)
	breakDown(step.MaxSetbacks)
	require.False(t, r.start().IsDeep())
}

func TestGivingWayToARivalDoesNotShortenTheQuietTime(t *testing.T) {
	r := newRig()
	job := r.start()
	r.planner.Defer()
	r.hear(r.Now-1, crdt.DeepAttempt{Seed: job.Seed})
	r.end(job, 0)
	r.Now = r.Now.Add(5 * time.Second)
	require.False(t, r.start().IsDeep())
	r.Now = r.Now.Add(time.Minute)
	require.True(t, r.start().IsDeep())
}
