package outbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/sim/forgemodel"
	"github.com/qedmesh/qedmesh/node/outbox"
)

func start(t *testing.T) (*forgemodel.Forge, *fork) {
	forge := forgemodel.New()
	return forge, newFork(t, forge, "ours", roomy)
}

// startWithProof is start, with a proof of the goal g in the file A on offer.
func startWithProof(t *testing.T) (*forgemodel.Forge, *fork) {
	forge, f := start(t)
	f.prove("g", "A")
	return forge, f
}

var timeout = outbox.Result{Failure: &outbox.Failure{Message: "timeout"}}

func TestIntentIsStoredAndAnUnknownDispatchIsReconciled(t *testing.T) {
	forge, f := startWithProof(t)
	create := f.until(outbox.Create)
	saved, err := outbox.DecodeState(f.disk)
	require.NoError(t, err)
	require.Equal(t, outbox.DispatchUnknown, saved.Entries[0].Phase)

	forge.Do(f.now, f.name, create)
	f.answer(timeout)
	require.Equal(t, outbox.DispatchUnknown, f.Status().Pulls[0].State)
	f.answer(forge.Do(f.now, f.name, f.until(outbox.Look)))
	require.Empty(t, f.Status().Failures)
	f.run(time.Hour)
	require.Equal(t, 1, forge.Calls[outbox.Create])
	require.Equal(t, outbox.Opened, f.Status().Pulls[0].State)
}

func TestACreateThatLandsAfterReconcilingMakesNoSecondPullRequest(t *testing.T) {
	forge, f := startWithProof(t)
	late := f.until(outbox.Create)
	f.answer(timeout)
	f.until(outbox.Create)
	forge.Do(f.now, f.name, late)
	f.run(time.Hour)
	require.Len(t, forge.Pulls, 1)
	require.Empty(t, f.Status().Failures)
}

func TestARivalThatAppearsDuringTheBuildPreventsThePullRequest(t *testing.T) {
	for name, rival := range map[string]func(*forgemodel.Forge){
		"opens":  func(forge *forgemodel.Forge) { forge.Open(0, "person", "g") },
		"merges": func(forge *forgemodel.Forge) { forge.Commit("A", "g") },
	} {
		t.Run(name, func(t *testing.T) {
			forge, f := startWithProof(t)
			f.until(outbox.Push)
			rival(forge)
			f.run(time.Hour)
			require.Zero(t, forge.Calls[outbox.Create])
			require.Zero(t, forge.Branches())
		})
	}
}

func TestALookThatSpansASuspendIsNotActedOn(t *testing.T) {
	forge, f := startWithProof(t)
	f.until(outbox.Push)
	before := forge.Do(f.now, f.name, f.until(outbox.Look))
	forge.Open(f.now, "person", "g")
	f.now = f.now.Add(3 * time.Hour)
	f.answer(before)
	f.run(time.Hour)
	require.Zero(t, forge.Calls[outbox.Create])
}

func TestThreeHundredProofsStayUnderTheCapsAndSurviveARestart(t *testing.T) {
	forge, f := start(t)
	f.proveMany(300)
	f.run(time.Hour)
	require.Len(t, forge.Pulls, 25)
	require.Equal(t, 25, f.Unreviewed())
	require.Len(t, f.Status().Waiting, 275)
	require.Equal(t, "this fork is at its cap of 25 open pull requests", f.Status().Waiting[0].Reason)

	for range 12 {
		f.restart()
		for _, pull := range forge.In(outbox.PullOpen) {
			require.True(t, forge.Merge(pull))
		}
		f.run(5 * time.Minute)
		require.LessOrEqual(t, len(forge.In(outbox.PullOpen)), 25)
	}
	require.Len(t, forge.In(outbox.PullMerged), 300)
	require.Len(t, forge.Pulls, 300)
	require.Zero(t, forge.Branches())
}

func TestTheCapsHoldPullRequestsBack(t *testing.T) {
	for reason, prepare := range map[string]func(*forgemodel.Forge, *outbox.Config){
		"submissions are frozen":                  func(_ *forgemodel.Forge, c *outbox.Config) { c.Caps.Frozen = true },
		"upstream's CI runs could not be counted": func(f *forgemodel.Forge, _ *outbox.Config) { f.Runs = nil },
		"upstream is at its cap of 8 CI runs":     func(f *forgemodel.Forge, _ *outbox.Config) { f.Runs = new(8) },
		"upstream is at its cap of 40 open pull requests": func(f *forgemodel.Forge, _ *outbox.Config) {
			for i := range 40 {
				f.Open(0, "person", crdt.Task(fmt.Sprint("other", i)))
			}
		},
	} {
		forge, config := forgemodel.New(), roomy
		prepare(forge, &config)
		f := newFork(t, forge, "ours", config)
		f.prove("g", "A")
		f.run(time.Hour)
		require.Zero(t, forge.Calls[outbox.Create], reason)
		require.Equal(t, []outbox.Wait{{Goal: "g", Reason: reason}}, f.Status().Waiting)
	}
}

func TestASignalLostAfterTheBuildClosesTheGate(t *testing.T) {
	forge, f := startWithProof(t)
	f.until(outbox.Push)
	forge.Runs = nil
	f.run(time.Hour)
	require.Empty(t, forge.Pulls)
	forge.Runs = new(0)
	f.run(2 * poll)
	require.Len(t, forge.Pulls, 1)
}

func TestOneFilesProofsAreGroupedAndGoInTurn(t *testing.T) {
	forge, f := start(t)
	f.prove("a", "A")
	f.until(outbox.Look)
	f.advance()
	for _, task := range []string{"b", "c", "d"} {
		f.prove(task, "A")
	}
	f.run(time.Hour)
	require.Len(t, forge.Pulls, 1)
	require.Equal(t, []crdt.Task{"a", "b", "c"}, forge.Pulls[0].Goals)
	require.Equal(t, "#1 changes the same file, and goes first", f.Status().Waiting[0].Reason)

	f.run(24 * time.Hour)
	require.Len(t, forge.Pulls, 2, "a pull request that nobody reviews does not hold its file for ever")
	require.True(t, forge.Merge(forge.Pulls[0]))
	require.False(t, forge.Merge(forge.Pulls[1]))
	f.run(2 * poll)
	require.Contains(t, f.said(), "#2 conflicts with upstream")
	require.True(t, forge.Merge(forge.Pulls[1]), "it was rebased")
}

func TestAPersonsProofThatMergesFirstWins(t *testing.T) {
	forge, f := start(t)
	f.prove("a", "A")
	f.prove("b", "A")
	f.run(time.Hour)
	forge.Commit("A", "a")
	f.run(2 * poll)
	require.Equal(t, []crdt.Task{"b"}, forge.In(outbox.PullOpen)[0].Goals)
	forge.Commit("A", "b")
	f.run(2 * poll)
	require.Empty(t, forge.In(outbox.PullOpen))
	require.Equal(t, outbox.Waste{Closed: 1, Total: 1, Ratio: 1}, f.Status().Waste)
}

func TestOurOwnMergeIsNotTakenForARivals(t *testing.T) {
	forge, f := startWithProof(t)
	f.run(time.Hour)
	before := forge.Do(f.now, f.name, f.until(outbox.Look))
	forge.Merge(forge.Pulls[0])
	f.answer(before)
	f.run(time.Hour)
	require.Zero(t, forge.Calls[outbox.Close])
}

func TestTheLaterOfTwoDuplicatesClosesItself(t *testing.T) {
	forge, first := start(t)
	second := newFork(t, forge, "theirs", roomy)
	for _, f := range []*fork{first, second} {
		f.prove("g", "A")
		f.until(outbox.Create)
	}
	first.run(time.Hour)
	second.run(time.Hour)
	first.run(time.Hour)
	require.Equal(t, []*forgemodel.Pull{forge.Pulls[0]}, forge.In(outbox.PullOpen))
	require.Contains(t, second.said(), "#2: it duplicates #1")
}

func TestAnAbandonedPullRequestIsReplacedAndItsNodeThenClosesIt(t *testing.T) {
	forge, gone := start(t)
	gone.prove("g", "A")
	gone.run(time.Hour)
	forge.Commit("A")
	config := roomy
	config.Caps.Open = 1
	adopter := newFork(t, forge, "theirs", config)
	adopter.prove("g", "A")
	adopter.run(time.Hour)
	require.Len(t, forge.Pulls, 1)

	forge.Pulls[0].Abandoned = true
	adopter.run(time.Hour)
	gone.restart()
	gone.run(time.Hour)
	require.Contains(t, gone.said(), "#1: it duplicates #2")
	require.True(t, forge.Merge(forge.Pulls[1]))
}

func TestWhatUpstreamClosedIsNotSubmittedAgainByAnyone(t *testing.T) {
	forge, f := startWithProof(t)
	f.run(time.Hour)
	forge.Pulls[0].State = outbox.PullClosed
	adopter := newFork(t, forge, "theirs", roomy)
	adopter.prove("g", "A")
	f.restart()
	f.run(time.Hour)
	adopter.run(time.Hour)
	require.Len(t, forge.Pulls, 1)
	require.Equal(t, outbox.Declined, f.Status().Pulls[0].State)

	forge.Pulls[0].State = outbox.PullOpen
	f.run(time.Hour)
	require.Equal(t, outbox.Opened, f.Status().Pulls[0].State)
}

func TestRedCIIsRefreshedTwiceAndReported(t *testing.T) {
	forge, f := start(t)
	forge.CI = outbox.Red
	f.prove("g", "A")
	f.run(time.Hour)
	require.Equal(t, 1, forge.Calls[outbox.Push], "on the same base, a refresh would change nothing")
	for range 5 {
		forge.Commit("elsewhere")
		f.run(time.Hour)
	}
	require.Equal(t, 3, forge.Calls[outbox.Push])
	require.Len(t, forge.Pulls, 1)
	require.Contains(t, f.Status().Pulls[0].Problem, `fails the check "build"`)
}

func TestAbsentCIIsReported(t *testing.T) {
	forge, f := start(t)
	forge.CI = outbox.Absent
	f.prove("g", "A")
	f.run(time.Hour)
	require.Contains(t, f.Status().Pulls[0].Problem, "has had no CI run")
	forge.CI = outbox.Green
	f.run(time.Hour)
	require.Empty(t, f.Status().Pulls[0].Problem)
	require.Equal(t, 1, forge.Calls[outbox.Push])
}

func TestAMaintainersCommitsAreNeverOverwritten(t *testing.T) {
	forge, f := startWithProof(t)
	f.run(time.Hour)
	forge.Pulls[0].Head = "theirs"
	forge.Commit("A")
	f.run(time.Hour)
	require.Equal(t, 1, forge.Calls[outbox.Push])
}

func TestAProofThatDoesNotBuildCostsOnlyItself(t *testing.T) {
	forge, f := start(t)
	forge.Broken["a"] = true
	f.prove("a", "A")
	f.prove("b", "A")
	f.run(time.Hour)
	require.Equal(t, []crdt.Task{"b"}, forge.Pulls[0].Goals)
	require.Equal(t, 1, forge.Calls[outbox.Build])
	require.Contains(t, f.Status().Waiting[0].Reason, "does not build")
}

func TestARefusedPullRequestDoesNotStarveTheRest(t *testing.T) {
	forge, f := start(t)
	f.fail = func(call outbox.Call) *outbox.Failure {
		if call.Kind == outbox.Create && call.Entry.Tasks()[0] == "g0" {
			return &outbox.Failure{Message: "refused"}
		}
		return nil
	}
	f.proveMany(5)
	f.run(time.Hour)
	require.Len(t, forge.Pulls, 4)
	require.Equal(t, []string{"refused"}, f.Status().Failures)
}

func TestARateLimitIsObeyedEvenAcrossARestart(t *testing.T) {
	_, f := startWithProof(t)
	f.until(outbox.Create)
	reset := f.now.Add(40 * time.Minute)
	f.answer(outbox.Result{Failure: &outbox.Failure{Message: "limited", Limited: reset}})
	require.False(t, f.Busy())
	f.restart()
	f.until(outbox.Look)
	require.GreaterOrEqual(t, f.now, reset)
}

func TestRetriesHaveFullJitterInAWindowThatDoubles(t *testing.T) {
	const trials = 200
	for failures, window := range map[int]time.Duration{1: 2 * time.Second, 4: 16 * time.Second, 12: 15 * time.Minute} {
		var quarters [4]int
		for trial := range trials {
			_, f := start(t)
			f.now += crdt.Time(trial)
			f.restart()
			var failedAt crdt.Time
			for range failures {
				f.until(outbox.Look)
				f.answer(timeout)
				failedAt = f.now
			}
			f.until(outbox.Look)
			quarters[4*f.now.Sub(failedAt)/(window+1)]++
		}
		for _, count := range quarters {
			require.InDelta(t, trials/4, count, trials/8)
		}
	}
}

func TestRefusedCredentialsAreKnownUntilTheyWork(t *testing.T) {
	forge, f := start(t)
	revoked := true
	f.fail = func(call outbox.Call) *outbox.Failure {
		if revoked && call.Kind == outbox.Push {
			return &outbox.Failure{Message: "denied", Denied: true}
		}
		return nil
	}
	f.prove("g", "A")
	f.run(time.Hour)
	require.True(t, f.Denied())
	require.Len(t, f.reports, 1, "it is said once")
	revoked = false
	f.run(time.Hour)
	require.False(t, f.Denied())
	require.Len(t, forge.Pulls, 1)
}

func TestAFailedBuildIsForgottenWithItsProof(t *testing.T) {
	_, f := startWithProof(t)
	f.until(outbox.Build)
	f.Retract("g")
	f.answer(outbox.Result{Failure: &outbox.Failure{Message: "denied", Denied: true}})
	f.run(time.Hour)
	require.False(t, f.Denied())
	require.Empty(t, f.Status().Failures)
}

func TestANewerStateIsRefused(t *testing.T) {
	data, err := outbox.State{Version: 2}.Encode()
	require.NoError(t, err)
	_, err = outbox.DecodeState(data)
	require.ErrorContains(t, err, "upgrade qedmesh")
}

// Whatever is lost or killed, and whenever, every goal ends merged once. A lone
// fork opens nothing else; rivals close what they opened in the same instant.
func TestEveryGoalMergesOnceUnderAnyFaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const goals = 8
		forge := forgemodel.New()
		var forks []*fork
		for i := range rapid.IntRange(1, 3).Draw(t, "forks") {
			f := newFork(t, forge, fmt.Sprint("fork", i), roomy)
			for g := range goals {
				f.prove(fmt.Sprint("g", g), fmt.Sprint("file", g%2))
			}
			forks = append(forks, f)
		}
		for range rapid.IntRange(20, 200).Draw(t, "steps") {
			f := rapid.SampledFrom(forks).Draw(t, "fork")
			fault := rapid.SampledFrom([]string{"", "", "", "", "", "kill", "timeout", "merge", "commit"}).Draw(t, "fault")
			switch call := f.step(); {
			case fault == "merge" && len(forge.Pulls) > 0:
				forge.Merge(forge.Pulls[rapid.IntRange(0, len(forge.Pulls)-1).Draw(t, "pull")])
			case fault == "commit":
				forge.Commit("file0")
			case call == nil || fault != "kill" && fault != "timeout":
				f.advance()
			default:
				if rapid.Bool().Draw(t, "took effect") {
					forge.Do(f.now, f.name, *call)
				}
				if fault == "kill" {
					f.restart()
				} else {
					f.answer(timeout)
				}
			}
		}
		for range goals {
			for _, f := range forks {
				f.run(20 * time.Minute)
			}
			for _, pull := range forge.Pulls {
				forge.Merge(pull)
			}
		}
		merged := 0
		for _, pull := range forge.In(outbox.PullMerged) {
			merged += len(pull.Goals)
		}
		require.Equal(t, goals, merged)
		require.Empty(t, forge.In(outbox.PullOpen))
		require.Zero(t, forge.Branches())
		if len(forks) == 1 {
			require.Empty(t, forge.In(outbox.PullClosed))
		}
	})
}

func FuzzDecodeState(f *testing.F) {
	seed, err := outbox.State{Version: 1, Entries: []outbox.Entry{{Proofs: []outbox.Proof{{}}, Commits: []string{"c"}}}}.Encode()
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if state, err := outbox.DecodeState(data); err == nil {
			require.LessOrEqual(t, len(outbox.New(roomy, state, 0).Status().Pulls), len(state.Entries))
		}
	})
}

func TestAnAdopterYieldsAfreshOnceAnOutageEnds(t *testing.T) {
	_, f := start(t)
	f.Offer(f.now, proofOf("g", "A"), 4*poll)
	f.until(outbox.Look)
	reset := f.now.Add(30 * time.Minute)
	f.answer(outbox.Result{Failure: &outbox.Failure{Message: "limited", Limited: reset}})
	f.until(outbox.Create)
	require.GreaterOrEqual(t, f.now, reset.Add(4*poll))
}
