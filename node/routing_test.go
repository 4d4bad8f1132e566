package node_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
)

var (
	small  = node.ModelLane("small", route.T1, time.Minute, 1)
	strong = node.ModelLane("strong", route.T3, time.Minute, 1)
)

func withModels(models ...node.Lane) func(*node.Config) {
	return func(c *node.Config) { c.Models = models }
}

func untilIdle(c *node.Config) { c.UntilIdle = true }

// numbered returns goals in files of so many each.
func numbered(count, perFile int) (goals []node.Goal) {
	for i := range count {
		g := hole(fmt.Sprint("g", i))
		g.File, g.Rank = fmt.Sprintf("F%d.lean", i/perFile), i
		goals = append(goals, g)
	}
	return goals
}

func (r *rig) readFiles(goals []node.Goal, first ...node.Event) {
	for rest := goals; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].File == rest[0].File {
			end++
		}
		first, rest = append(first, node.FileRead{Path: rest[0].File, Goals: rest[:end]}), rest[end:]
	}
	r.step(append(first, node.ProjectRead{})...)
}

// answerLane ends the oldest attempt of a lane.
func (r *rig) answerLane(lane string, with node.Attempted) node.Job {
	r.t.Helper()
	at := slices.IndexFunc(r.jobs, func(job node.Job) bool { return job.Lane == lane })
	require.GreaterOrEqual(r.t, at, 0, "no attempt by %s among %v", lane, r.underWay())
	job := r.jobs[at]
	r.jobs = slices.Delete(r.jobs, at, at+1)
	with.Job, with.SourceHash, with.CertificateHash = job.ID, job.Goal.Binding, crdt.Sum(job.Goal.Binding[:])
	r.step(with)
	return job
}

func (r *rig) underWay() (attempts []string) {
	for _, job := range r.jobs {
		if job.Kind == node.Attempt && !slices.Contains(r.cancelled, job.ID) {
			attempts = append(attempts, job.Lane+" "+string(job.Goal.Task))
		}
	}
	return attempts
}

func (r *rig) heardOf(g node.Goal) (events []string) {
	for _, notice := range r.notices {
		if notice.Goal == g.Task {
			events = append(events, string(notice.Event))
		}
	}
	return events
}

func (r *rig) stored(kind crdt.Kind) (count int) {
	for _, record := range r.records {
		if record.Kind == kind {
			count++
		}
	}
	return count
}

func (r *rig) laneFailureBy(peer string, g node.Goal, lane string, budget time.Duration, lesson string) *crdt.Record {
	return signerNamed(peer).Sign(r.now, r.now.Add(crdt.MaxFailureLife), crdt.Failure{Subject: g.Subject, Lane: lane, Budget: budget, Lesson: lesson})
}

var noProof = node.Attempted{Outcome: node.NotFound}

func TestAGoalClimbsTheTiersAndFailsOnce(t *testing.T) {
	r, g := newRig(t, withModels(strong, small), untilIdle), hole("g")
	r.read([]node.Goal{g})
	for _, lane := range []string{"test", "small", "strong"} {
		require.Equal(t, []string{lane + " g"}, r.underWay())
		r.answerLane(lane, noProof)
	}
	require.Equal(t, []string{"attempt", "escalated", "routed", "attempt", "escalated", "routed", "attempt", "failed"}, r.heardOf(g))
	require.True(t, r.last.Done)

	r.restartWith([]node.Goal{g})
	require.Empty(t, r.underWay())
}

func TestAProofIsCreditedToItsEngine(t *testing.T) {
	r := newRig(t, withModels(small, strong))
	r.read([]node.Goal{hole("g")})
	r.answerLane("test", noProof)
	r.answerLane("small", node.Attempted{Outcome: node.Found, Result: node.Result{Engine: strings.Repeat("é", 100)}})
	require.Empty(t, r.underWay())
	require.Equal(t, strings.Repeat("é", crdt.MaxNameBytes/2), r.Proofs()[0].Lane)
}

func TestModelsWorkBesideTheWorkers(t *testing.T) {
	r := newRig(t, withModels(node.ModelLane("small", route.T1, time.Minute, 2)))
	r.readFiles(numbered(5, 1))
	for range 3 {
		r.answerLane("test", noProof)
	}
	require.ElementsMatch(t, []string{"small g0", "small g1", "test g3"}, r.underWay())

	r.step(node.Limited{})
	r.answerLane("small", noProof)
	require.ElementsMatch(t, []string{"small g1", "test g3"}, r.underWay(), "a paused node calls no model")
}

func TestAPeersFailureIsRetriedOtherwiseBeforeAlike(t *testing.T) {
	goals := numbered(3, 1)
	r := newRig(t, withModels(small))
	r.readFiles(goals, heard(
		r.laneFailureBy("peer", goals[0], "test", time.Minute, "needs induction"),
		r.laneFailureBy("peer", goals[1], "test", time.Second, ""),
		r.laneFailureBy("peer", goals[2], "test", time.Minute, ""),
		r.laneFailureBy("peer", goals[2], "small", time.Minute, "")))
	require.ElementsMatch(t, []string{"small g0", "test g1"}, r.underWay())
	job := r.answerLane("small", node.Attempted{Outcome: node.Found})
	require.Equal(t, []node.Lesson{{Lane: "test", Text: "needs induction"}}, job.Lessons)
	r.answerLane("test", node.Attempted{Outcome: node.Found})
	require.Empty(t, r.underWay())

	r.wait(2 * patientLane.ClaimLimit)
	require.Equal(t, []string{"test g2"}, r.underWay(), "a stranger's word does not hold for ever")
}

func TestNoFloodOfLessonsDisplacesOurOwn(t *testing.T) {
	r, g := newRig(t, withModels(small)), hole("g")
	r.read([]node.Goal{g})
	for i := range 20 {
		r.step(heard(r.laneFailureBy(fmt.Sprint("peer", i), g, "other", time.Second, fmt.Sprint("lesson ", i))))
	}
	r.answerLane("test", node.Attempted{Outcome: node.NotFound, Result: node.Result{Lesson: "ours"}})
	lessons := r.answerLane("small", noProof).Lessons
	require.Len(t, lessons, 8)
	require.Equal(t, node.Lesson{Lane: "test", Text: "ours", Ours: true}, lessons[0])
	require.False(t, slices.ContainsFunc(lessons[1:], func(l node.Lesson) bool { return l.Ours }))
}

func TestAFaultRestsTheLaneAndNotTheGoal(t *testing.T) {
	for _, fault := range []route.Fault{route.Quota, route.Transport, route.Unknown, route.Environment} {
		t.Run(fault.String(), func(t *testing.T) {
			r, g := newRig(t, withModels(small, strong)), hole("g")
			r.read([]node.Goal{g})
			r.answerLane("test", noProof)
			for range 10 {
				r.answerLane("small", node.Attempted{Fault: fault, RetryAfter: time.Minute, Result: node.Result{Lesson: "it said no"}})
				require.Regexp(t, `^small rests until 1 Jan .* UTC \(`+fault.String()+`\): it said no$`, r.Status().Reasons[0])
				require.Empty(t, r.lastClaim().Tasks, "peers may have the goal")
				r.wait(time.Minute - time.Second)
				require.Empty(t, r.underWay(), "no early call, and none to a dearer lane")
				r.wait(time.Hour)
			}
			require.Equal(t, 1, r.stored(crdt.KindFailure))
			require.Equal(t, 1, r.told(node.NoticeWarning))
			require.Zero(t, r.Status().Broken)
			require.Zero(t, r.Lanes()[1].Attempts)
			r.answerLane("small", node.Attempted{Outcome: node.Found})
			require.Equal(t, node.Proved, r.state(g))
		})
	}
}

func TestALaneOfTheSameTierStandsIn(t *testing.T) {
	r := newRig(t, withModels(small, node.ModelLane("twin", route.T1, time.Minute, 1)))
	r.read([]node.Goal{hole("g")})
	r.answerLane("test", noProof)
	first := r.jobs[0].Lane
	r.answerLane(first, node.Attempted{Fault: route.Breach})
	require.Len(t, r.jobs, 1)
	require.NotEqual(t, first, r.jobs[0].Lane)
	require.Contains(t, r.Status().Reasons[0], "for the rest of this run")
}

func TestOneCallFindsOutWhetherALaneIsBack(t *testing.T) {
	r := newRig(t, withModels(node.ModelLane("small", route.T1, time.Minute, 2)))
	r.readFiles(numbered(3, 1))
	for range 3 {
		r.answerLane("test", noProof)
	}
	r.answerLane("small", node.Attempted{Fault: route.Unknown})
	r.answerLane("small", node.Attempted{Fault: route.Unknown})
	r.wait(8 * time.Second) // the rest after one fault
	require.Equal(t, []string{"small g2"}, r.underWay(), "a goal that has not hung it goes first")
	r.answerLane("small", noProof)
	require.Len(t, r.underWay(), 2)
}

func TestUntilIdleEndsWhenALaneIsOut(t *testing.T) {
	for name, c := range map[string]struct {
		fault node.Attempted
		calls int
	}{
		"a server that is down":  {node.Attempted{Fault: route.Transport}, 4},
		"a rate limit":           {node.Attempted{Fault: route.Quota, RetryAfter: 30 * time.Second}, 3},
		"a quota for the day":    {node.Attempted{Fault: route.Quota, RetryAfter: 5 * time.Hour}, 1},
		"a cap with no end":      {node.Attempted{Fault: route.Quota, RetryAfter: math.MaxInt64}, 1},
		"a model that hangs":     {node.Attempted{Fault: route.Unknown}, 2},
		"a login that's expired": {node.Attempted{Fault: route.Environment}, 1},
	} {
		r := newRig(t, withModels(small), untilIdle)
		r.read([]node.Goal{hole("g")})
		r.answerLane("test", noProof)
		for range c.calls {
			require.False(t, r.last.Done, name)
			r.wait(time.Minute)
			r.answerLane("small", c.fault)
		}
		require.True(t, r.last.Done, name)
		require.Equal(t, 1, r.Lanes()[1].Waiting, name)
		require.Zero(t, r.told(node.NoticeFailed), name)
	}
}

func TestAnUnsuitedLaneIsPassedOverWithoutARecord(t *testing.T) {
	r := newRig(t, withModels(small, strong))
	r.read([]node.Goal{hole("g")})
	r.answerLane("test", noProof)
	r.answerLane("small", node.Attempted{Outcome: node.Unsuited})
	require.Equal(t, []string{"strong g"}, r.underWay())
	require.Equal(t, 1, r.stored(crdt.KindFailure))
}

// callsTo runs goals that only the strong lane proves, and counts each lane's attempts.
func callsTo(r *rig, goals int) map[string]int {
	calls := map[string]int{}
	for r.readFiles(numbered(goals, 1)); len(r.jobs) > 0; {
		lane, answer := r.jobs[0].Lane, noProof
		if calls[lane]++; lane == "strong" {
			answer.Outcome = node.Found
		}
		r.answerLane(lane, answer)
	}
	return calls
}

func TestThompsonTakesOverOnlyWhenAsked(t *testing.T) {
	shadow := newRig(t, withModels(small, strong))
	require.Equal(t, 80, callsTo(shadow, 80)["small"])
	require.True(t, slices.ContainsFunc(shadow.notices, func(n node.Notice) bool {
		return n.Event == node.NoticeRouted && n.Lane == "small" && strings.HasPrefix(n.Detail, "thompson picks strong, with propensity 0.")
	}))

	asked := callsTo(newRig(t, withModels(small, strong), func(c *node.Config) { c.Routing = route.Thompson }), 80)
	require.Less(t, asked["small"], 30)
	require.Equal(t, 80, asked["strong"])
}

func TestADearLaneRepeatsOneKnownPeersFailureButNotTwo(t *testing.T) {
	peers, goals := []string{"first", "second"}, numbered(2, 1)
	r := newRig(t, withModels(node.ModelLane("peak", route.T4, time.Minute, 2)), func(c *node.Config) {
		c.Trusted = []crdt.Key{signerNamed(peers[0]).Key(), signerNamed(peers[1]).Key()}
	})
	r.readFiles(goals, heard(
		r.laneFailureBy(peers[0], goals[0], "peak", time.Minute, ""),
		r.laneFailureBy(peers[0], goals[1], "peak", time.Minute, ""),
		r.laneFailureBy(peers[1], goals[1], "peak", time.Minute, "")))
	r.answerLane("test", noProof)
	r.answerLane("test", noProof)
	require.Empty(t, r.underWay())
	r.wait(48 * time.Hour)
	require.Equal(t, []string{"peak g0"}, r.underWay())
}

func TestALaneThatProvesNothingIsSeldomWorthItsCost(t *testing.T) {
	r := newRig(t, withModels(node.ModelLane("peak", route.T4, time.Minute, 1)), untilIdle)
	calls := callsTo(r, 200)
	require.InDelta(t, 30, calls["peak"], 9, "its trial, and one in twenty of the rest")
	require.Contains(t, r.Status().Reasons[0], "peak passes over most goals")
	require.True(t, r.last.Done)
}
