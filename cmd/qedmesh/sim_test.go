package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/simnet"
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

func TestTheSimulatorsReportFollowsAGoalThroughACut(t *testing.T) {
	t.Parallel()
	page := openTab(t)
	scenario, err := simnet.Load("partition")
	require.NoError(t, err)
	results, err := simnet.Compare(t.Context(), scenario, 1)
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = simnet.WriteReport(w, scenario, results) // the page then lacks what the test looks for
	}))
	defer server.Close()
	page.do(chromedp.Navigate(server.URL))
	for _, policy := range []string{"rank", "shard", "mesh"} {
		page.see("dt", policy)
	}

	// The goal of the last attempt is picked by typing its name.
	spans := scenario.Own(results).Spans
	goal := spans[len(spans)-1].Goal
	evaluate[bool](page, `(document.getElementById("pick").focus(), true)`)
	page.keys(string(goal))
	require.EqualValues(t, goal, evaluate[string](page, `document.getElementById("pick").selectedOptions[0].text`))
	listed := evaluate[[]string](page, `[...document.querySelectorAll(".topic")].filter(e => e.checkVisibility()).map(e => e.innerText)`)
	require.Len(t, listed, 1)
	require.Regexp(t, `(?s)Before the cut, until 20s.*During the cut, 20s to 8m.*After the cut, from 8m`, listed[0])
	attempts := 0
	for _, span := range spans {
		if span.Goal == goal {
			require.Contains(t, listed[0], fmt.Sprintf("n%d\t%v\t", span.Node+1, usertext.Duration(span.From.Round(10*time.Millisecond))))
			attempts++
		}
	}
	require.Equal(t, attempts, evaluate[int](page, `[...document.querySelectorAll(".timeline rect")].filter(e => getComputedStyle(e).stroke != "none").length`))

	for _, width := range []int64{1200, 360} {
		page.do(chromedp.EmulateViewport(width, 800))
		require.Zero(t, evaluate[int](page, `[document.documentElement, ...document.querySelectorAll(".scroll")].filter(e => e.scrollWidth > e.clientWidth).length`))
		marks := evaluate[[]string](page, `[...document.querySelectorAll("line.marker")]
			.filter(e => e.getBoundingClientRect().right <= e.closest("svg").getBoundingClientRect().right).map(e => e.textContent)`)
		require.Contains(t, strings.Join(marks, "; "), "20s: partition n1-n3 | n4-n6; 8m: heal")
		require.GreaterOrEqual(t, evaluate[float64](page, `document.querySelector(".timeline text").getBoundingClientRect().height`), 12.0)
	}
	require.Empty(t, page.logged())
}

func TestSimShowsWhatAUserNeedsFirst(t *testing.T) {
	t.Parallel()
	u := userIn(t, t.TempDir())
	require.NotContains(t, u.run("sim", "--help").must().stdout, "--axiom")
	require.Contains(t, u.run("prove", "--help").must().stdout, "--axiom")

	listed := u.run("sim", "--list", "--data", "unused").must().stdout
	require.Regexp(t, `^Networks and machines:\n  calm +Nothing goes wrong.\n  partition `, listed)
	require.Equal(t, len(simnet.BuiltIn())+1, strings.Count(listed, "\n  "), "each is listed once, with random")
}
