package node_test

import (
	"encoding/json"
	"fmt"
	"math"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func idsOf(page node.GoalPage) (ids []crdt.Task) {
	for _, listing := range page.Goals {
		ids = append(ids, listing.ID)
	}
	return ids
}

func TestBrowseSearchesAndCountsByState(t *testing.T) {
	r := newRig(t, func(c *node.Config) { c.Workers = 0 })
	sum, sigma, stuck := hole("Sums:Gauss"), hole("Sums:divisors"), hole("Trees:stuck")
	sum.Statement, sigma.Statement, stuck.Blocker = "Σ i = n", "σ n > n", sum.Task
	r.read([]node.Goal{sum, sigma, stuck}, node.GoalsMerged{Tasks: []crdt.Task{"Sums:old"}})

	for search, want := range map[string][]crdt.Task{
		"":                {sum.Task, sigma.Task, stuck.Task, "Sums:old"},
		"  gAUSS\u00a0= ": {sum.Task},
		"σ":               {sigma.Task},
		"a.lean trees":    {stuck.Task},
		"OLD":             {"Sums:old"},
		"gauss σ":         nil,
		".*":              nil,
	} {
		require.Equal(t, want, idsOf(r.Browse(node.GoalQuery{Search: search})), "%q", search)
	}
	page := r.Browse(node.GoalQuery{Search: "sums", State: node.Merged})
	require.Equal(t, 1, page.Total)
	require.Equal(t, map[node.State]int{node.Open: 2, node.Merged: 1}, page.States)
}

func TestPagesListEveryGoalOnce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := newRig(t, func(c *node.Config) { c.Workers = 0 })
		var goals []node.Goal
		var want, got []crdt.Task
		for i := range rapid.IntRange(0, 3*node.PageSize).Draw(rt, "goals") {
			g := hole(fmt.Sprint("g", i))
			g.Line = i
			goals, want = append(goals, g), append(want, g.Task)
		}
		r.read(goals)
		for i := range rapid.IntRange(0, 2*node.PageSize).Draw(rt, "merged") {
			want = append(want, crdt.Task(fmt.Sprintf("merged%03d", i)))
		}
		r.step(node.GoalsMerged{Tasks: want[len(goals):]})
		last := r.Browse(node.GoalQuery{Page: math.MaxInt}).Page
		for page := range last + 1 {
			got = append(got, idsOf(r.Browse(node.GoalQuery{Page: page}))...)
		}
		require.Equal(rt, want, got)
		require.Zero(rt, r.Browse(node.GoalQuery{Page: -1}).Page)
	})
}

func TestGraphGroupsLinkedGoals(t *testing.T) {
	const chain = 45
	r := newRig(t, func(c *node.Config) { c.Workers = 0 })
	goals := []node.Goal{hole("alone"), hole("base"), hole("top")}
	goals[2].Blocker = "base"
	for i := range chain {
		link := hole(fmt.Sprint("link", i))
		if link.Line = 1 + i; i > 0 {
			link.Blocker = goals[len(goals)-1].Task
		}
		goals = append(goals, link)
	}
	r.read(goals)

	graph := r.Graph(0)
	require.Equal(t, []int{2, 1}, []int{graph.Total, graph.Alone})
	require.Equal(t, []node.Vertex{{ID: "base", State: node.Open, Needs: []int{}}, {ID: "top", State: node.Blocked, Needs: []int{0}}}, graph.Groups[0].Goals)
	require.Equal(t, graph.Groups[0], r.Around("top"))
	require.Empty(t, r.Around("alone").Goals)

	end := r.Around("link44")
	require.Equal(t, chain, len(end.Goals)+end.Omitted)
	require.Positive(t, end.Omitted)
	require.EqualValues(t, "link44", end.Goals[len(end.Goals)-1].ID, "what a drawing leaves out can be reached from its edge")

	r.step(node.GoalsMerged{Tasks: []crdt.Task{"base", "link20"}})
	graph = r.Graph(0)
	require.Equal(t, []int{2, 2}, []int{graph.Total, graph.Alone}, "the chain is in two, and top is alone")
	require.Len(t, graph.Groups[0].Goals, 20)
}

func TestTheCountsAgreeWithTheGoalsWhateverHappens(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		o := newOracle(t, func(c *node.Config) { c.Workers = 3 })
		goals := []node.Goal{hole("a"), hole("b"), hole("c"), hole("d"), hole("e"), hole("f")}
		goals[5].Blocker = "a"
		var proofs []*crdt.Record
		o.read(goals)
		for range 12 {
			switch g := rapid.SampledFrom(goals).Draw(rt, "goal"); rapid.IntRange(0, 10).Draw(rt, "event") {
			case 0:
				o.hear(o.proof("peer", g))
			case 1:
				o.hear(o.refutation("peer", g))
			case 2:
				o.step(heard(o.claimBy("peer", g)))
			case 3:
				o.hear(o.failureBy("peer", g))
			case 4:
				o.hear(o.sketch("peer", g, partOf(g, 1, "P"), partOf(g, 2, "Q")))
			case 5:
				o.step(node.GoalsMerged{Tasks: []crdt.Task{g.Task}})
			case 6:
				o.read(goals[:rapid.IntRange(0, len(goals)).Draw(rt, "kept")])
			case 7:
				proofs = append(proofs, o.proof("leaner", g, rapid.SampledFrom(goals).Draw(rt, "lemma")))
				o.hear(proofs[len(proofs)-1])
			case 8:
				for _, proof := range proofs {
					o.hear(signerNamed("verifier").Sign(o.now, 0, crdt.Verification{Task: proof.Tasks()[0], Candidate: proof.ID, Finding: crdt.Proved}))
				}
			case 9:
				goals[rapid.IntRange(0, len(goals)-1).Draw(rt, "blocked")].Blocker = g.Task
				o.read(goals)
			default:
				o.skip(patientLane.ClaimLife)
			}
			whole, parts := map[node.State]int{}, map[node.State]int{}
			for _, listing := range o.Goals() {
				if listing.Parent == "" {
					whole[listing.State]++
				} else {
					parts[listing.State]++
				}
			}
			require.Equal(rt, whole, o.Browse(node.GoalQuery{}).States)
			require.Equal(rt, parts, o.Status().Parts)

			graph, credits := o.Graph(0), o.Credits()
			o.ForgetViews()
			require.Equal(rt, o.Graph(0), graph)
			require.Equal(rt, o.Credits(), credits)
		}
	})
}

var largeNodeTime = crdt.At(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))

// largeNode has 50 goals to a file. Half are proved, and a fifth need another.
func largeNode(goals int) *node.Node {
	now := largeNodeTime
	var saved crdt.Snapshot
	var events []node.Event
	var peers []*crdt.Signer
	for i := range 20 {
		peers = append(peers, signerNamed(fmt.Sprint("peer", i)))
	}
	for file := range goals / 50 {
		read := node.FileRead{Path: fmt.Sprintf("Project/Algebra/Part%d.lean", file)}
		for line := range 50 {
			g := hole(fmt.Sprintf("Project.Algebra.Part%d:sum_bound_%d", file, line))
			g.File, g.Line = read.Path, line
			g.Statement = fmt.Sprintf("∀ (f : ℕ → ℕ) (n k : ℕ), Monotone f → (∀ i ∈ Finset.range n, f i ≤ %d * k) → ∑ i ∈ Finset.range n, f i ^ 2 ≤ n * (%d * k) ^ 2", line, file)
			if line%5 == 4 {
				g.Blocker = read.Goals[line-4].Task
			} else if line%8 < 5 {
				proof := peers[line%20].Sign(now, 0, crdt.Candidate{Subject: g.Subject, Source: g.Binding, Certificate: g.Binding, Agent: "peer"})
				saved.Records = append(saved.Records, proof)
				saved.Verdicts = append(saved.Verdicts, crdt.Verdict{Candidate: proof.ID, Finding: crdt.Proved, First: true})
			}
			read.Goals = append(read.Goals, g)
		}
		events = append(events, read)
	}
	n := node.New(node.Config{Signer: signerNamed("self"), Agent: "self", Shards: 8, Lane: patientLane, Quota: node.DefaultQuota}, saved)
	n.Step(now, append(events, node.ProjectRead{})...)
	return n
}

// BenchmarkDashboard times all that the node does for one refresh of each view.
func BenchmarkDashboard(b *testing.B) {
	for _, goals := range []int{5_000, 50_000} {
		n := largeNode(goals)
		require.Equal(b, goals, n.Browse(node.GoalQuery{}).Total)
		require.Greater(b, n.Glance().Goals[node.Proved], goals/3)
		const task = "Project.Algebra.Part7:sum_bound_4"
		linked := node.FileRead{Path: "A.lean", Goals: []node.Goal{hole("linked")}}
		for _, view := range []struct {
			name string
			read func() any
		}{
			{"overview", func() any { return nil }},
			{"goals", func() any { return n.Browse(node.GoalQuery{Page: 50}) }},
			{"search", func() any { return n.Browse(node.GoalQuery{Search: "monotone ∑ RANGE"}) }},
			{"goal", func() any { story, _ := n.Story(task); return []any{story, n.Around(task)} }},
			{"graph", func() any { return n.Graph(50) }},
			{"regrouped", func() any {
				linked.Goals[0].Blocker = map[crdt.Task]crdt.Task{"": task}[linked.Goals[0].Blocker] // on and off in turn
				n.Step(largeNodeTime, linked)
				return n.Graph(50)
			}},
			{"leases", func() any { return n.Holdings() }},
			{"credit", func() any {
				linked.Goals[0].Line++ // so that there is a change to count
				n.Step(largeNodeTime, linked)
				return n.Credits()
			}},
			{"first graph", func() any { n.ForgetViews(); return n.Graph(50) }},
			{"first credit", func() any { n.ForgetViews(); return n.Credits() }},
		} {
			b.Run(fmt.Sprintf("goals=%d/%s", goals, view.name), func(b *testing.B) {
				view.read()
				before := cpuTime(b)
				for b.Loop() {
					_, err := json.Marshal([]any{n.Glance(), view.read()})
					require.NoError(b, err)
				}
				b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
			})
		}
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
