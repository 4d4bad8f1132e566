package main

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

type simOutput struct {
	Policy         string
	Trace          string
	Proved, Seeds  int
	DuplicateRatio float64 `json:"duplicate_ratio"`
	Violations     *int
	Speedup        float64
	Policies       []simOutput
}

func TestSimRepeatsARunAndComparesPolicies(t *testing.T) {
	t.Parallel()
	u := userIn(t, t.TempDir())
	alone := decode[simOutput](u.run("sim", "--nodes", "4", "--goals", "12", "--seed", "3", "--json"))
	require.Positive(t, alone.Proved)
	require.Positive(t, alone.Speedup)
	require.Zero(t, *alone.Violations)

	compared := decode[simOutput](u.run("sim", "--nodes", "4", "--goals", "12", "--seed", "3", "--json", "--report", "a report.html"))
	require.Equal(t, alone.Trace, compared.Trace)
	require.Equal(t, "rank", compared.Policies[0].Policy)
	require.Greater(t, compared.Policies[0].DuplicateRatio, compared.DuplicateRatio)
	require.Contains(t, u.read("a report.html"), alone.Trace)
}

func TestSimPrintsARandomScenarioThatRunsTheSame(t *testing.T) {
	t.Parallel()
	u := userIn(t, t.TempDir())
	u.write("saved.sim", u.run("sim", "random", "--seed", "9", "--print").must().stdout)
	trace := func(scenario string) string {
		return decode[simOutput](u.run("sim", scenario, "--seed", "9", "--json")).Trace
	}
	require.Equal(t, trace("random"), trace("saved.sim"))
}

func TestSimPrintsTheCommandThatReplaysAViolation(t *testing.T) {
	t.Parallel()
	u := userIn(t, t.TempDir())
	u.write("my test.sim", "profile tactic\nat 30s expect proved n1 >= 99\n")
	swept := u.run("sim", "my test.sim", "--nodes", "2", "--seed", "5", "--seeds", "2")
	require.Equal(t, 1, swept.status)
	require.Contains(t, swept.stdout, "Replay:    qedmesh sim 'my test.sim' --seed 6 --policy mesh --nodes 2 --log\n")

	replayed := u.run("sim", "my test.sim", "--seed", "6", "--policy", "mesh", "--nodes", "2", "--log")
	require.Contains(t, replayed.stderr, "attempt g")
	violation := regexp.MustCompile(`Violation: expect, at 30s: my test.sim:2: .*`)
	require.Equal(t, violation.FindAllString(swept.stdout, -1)[1], violation.FindString(replayed.stdout))
}

func TestSimRefusesBadInput(t *testing.T) {
	t.Parallel()
	u := userIn(t, t.TempDir())
	u.write("bad.sim", "nodes 3\nat 5 heal\n")
	u.run("sim", "bad.sim").fails(2, "bad.sim:2:", "90s")
	u.run("sim", "missing").fails(2, "--list")
	u.run("sim", "--policy", "best").fails(2, "rank, shard or mesh")
	u.run("sim", "--seeds", "0").fails(2, "--seeds")
}
