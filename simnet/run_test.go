package simnet

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// passes runs a scenario, and requires that nothing is violated.
func passes(t *testing.T, s *Scenario, seed uint64) *Result {
	t.Helper()
	result, err := Run(t.Context(), s, Options{Seed: seed})
	require.NoError(t, err)
	require.Empty(t, result.Violations, "replay: qedmesh sim %s --seed %d", s.Name, seed)
	return result
}

func parsed(t *testing.T, text string) *Scenario {
	t.Helper()
	s, err := Parse("test", []byte(text))
	require.NoError(t, err)
	return s
}

func play(t *testing.T, text string) *Result {
	t.Helper()
	return passes(t, parsed(t, text), 1)
}

func TestBuiltInScenarios(t *testing.T) {
	// These take minutes together. Smaller ones of the same kind follow.
	large := []string{"steady", "stormy", "thousand", "idle", "month"}
	for _, name := range BuiltIn() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := Load(name)
			require.NoError(t, err)
			require.NotEmpty(t, s.Summary())
			if !slices.Contains(large, name) {
				passes(t, s, 1)
			}
		})
	}
}

func TestMixedFaults(t *testing.T) {
	t.Parallel()
	results, err := Sweep(t.Context(), Random, 1, 300)
	require.NoError(t, err)
	require.Len(t, results, 300)
	for _, r := range results {
		require.Empty(t, r.Violations, "replay: qedmesh sim random --seed %d", r.Seed)
	}
}

func TestTheMeshWastesLittleAndStaysBusy(t *testing.T) {
	t.Parallel()
	results, err := Compare(t.Context(), parsed(t, "nodes 25\ngoals 250\nexpect duplicates <= 1%\nexpect busy >= 90%"), 1)
	require.NoError(t, err)
	rank, shard, mesh := results[0], results[1], results[2]
	for _, r := range results {
		require.Empty(t, r.Violations)
		require.Equal(t, mesh.Provable, r.Proved)
	}
	require.Greater(t, rank.DuplicateRatio, shard.DuplicateRatio)
	require.Greater(t, mesh.ProofsPerHour, 2*shard.ProofsPerHour)
}

func TestLossAndChurnWasteLittle(t *testing.T) {
	t.Parallel()
	play(t, "nodes 25\ngoals 250\nloss 10%\nchurn 20%\nexpect duplicates <= 3%\nexpect busy >= 90%")
}

func TestAnIdleMeshIsQuiet(t *testing.T) {
	t.Parallel()
	play(t, "nodes 120\ngoals 0\nduration 20m\nexpect traffic <= 5000")
}

// The nodes sleep through most of each day, which spares the test their heartbeats.
func TestMonthsLeaveTheStoreBounded(t *testing.T) {
	t.Parallel()
	const scenario = "nodes 3\ngoals 0\nprofile tactic 100%%\nduration %dd\nevery 1d add 8\nat 40m every 1d sleep all 23h15m"
	two, three := play(t, fmt.Sprintf(scenario, 35)), play(t, fmt.Sprintf(scenario, 70))
	require.Equal(t, 70*8, three.Proved)
	require.InEpsilon(t, two.Stored, three.Stored, 0.1)
}

func TestNoMisdeedKeepsAGoalFromBeingProved(t *testing.T) {
	for _, misdeed := range slices.Sorted(maps.Keys(misdeeds)) {
		t.Run(misdeed, func(t *testing.T) {
			t.Parallel()
			result := play(t, "nodes 4\ngoals 16\nprofile tactic\nmerge-queue off\nmisbehave n4 "+misdeed+" 2")
			require.Positive(t, result.Proved)
			require.Equal(t, result.Provable, result.Proved)
		})
	}
}

func TestASeedGivesOneTraceInAnyProcess(t *testing.T) {
	t.Parallel()
	const childVariable = "SIMNET_TEST_CHILD"
	results, err := Sweep(t.Context(), Random, 1, 20)
	require.NoError(t, err)
	var traces []string
	for _, r := range results {
		require.NotContains(t, traces, r.Trace)
		traces = append(traces, r.Trace)
	}
	if os.Getenv(childVariable) != "" {
		fmt.Println(traces)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	printed, err := child.Output()
	require.NoError(t, err)
	require.Contains(t, string(printed), fmt.Sprint(traces))
}

func TestAnUnmetExpectationNamesItsLine(t *testing.T) {
	result, err := Run(t.Context(), parsed(t, "nodes 2\nprofile tactic\npartition n1\nat 5s expect peers n2 >= 1"), Options{})
	require.NoError(t, err)
	require.Len(t, result.Violations, 1)
	require.Equal(t, "expect, at 5s: test:4: expect peers n2 >= 1: on n2 it is 0", result.Violations[0].String())
}

func TestARunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Run(ctx, parsed(t, "duration 400d"), Options{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestTheModelProfileHasUnsorrysShape(t *testing.T) {
	const draws = 50_000
	profile, dice := ModelProfile(), rand.New(rand.NewPCG(1, 1))
	var times []time.Duration
	provable := 0.0
	for range draws {
		drawn := profile.draw(dice)
		if times = append(times, drawn.takes); drawn.provable {
			provable++
		}
	}
	slices.Sort(times)
	require.InDelta(t, 0.54, provable/draws, 0.01)
	require.InEpsilon(t, 109, times[draws/2].Seconds(), 0.05)
	require.InEpsilon(t, 1906, times[draws*9/10].Seconds(), 0.05)
}

func TestTheReportIsOnePageThatKeepsTextAsText(t *testing.T) {
	s := parsed(t, "# <script>alert(1)</script>\nnodes 3\ngoals 12\nprofile tactic\nat 2s crash n2")
	results, err := Compare(t.Context(), s, 1)
	require.NoError(t, err)
	var page bytes.Buffer
	require.NoError(t, WriteReport(&page, s, results))
	require.Equal(t, 3, strings.Count(page.String(), "<svg"))
	require.Contains(t, page.String(), "crash n2</text>")
	require.NotRegexp(t, `<script|src=|href=|url\(|NaN|Inf|ZgotmplZ`, page.String())
}
