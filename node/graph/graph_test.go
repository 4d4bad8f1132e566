package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/graph"
)

// goals is a graph with the facts that it reads.
type goals struct {
	*graph.Graph
	facts map[crdt.Task]graph.Facts
	reads int
}

func newGoals(horizon time.Duration) *goals {
	g := &goals{facts: map[crdt.Task]graph.Facts{}}
	g.Graph = graph.New(func(task crdt.Task) graph.Facts {
		g.reads++
		return g.facts[task]
	}, horizon)
	return g
}

func (g *goals) set(task crdt.Task, standing graph.Standing) []crdt.Task {
	g.facts[task] = graph.Facts{Standing: standing, Binding: g.facts[task].Binding, Cost: time.Second}
	g.Refresh(task)
	return g.TakeNews().Invalidated
}

func (g *goals) need(task crdt.Task, needs ...crdt.Task) {
	edges := make([]graph.Edge, len(needs))
	for i, need := range needs {
		edges[i].To = need
	}
	g.Declare(task, edges)
}

// drawn builds a graph of open goals from lines such as "d b c", for d needs b and c.
func drawn(lines ...string) *goals {
	g := newGoals(time.Hour)
	for _, line := range lines {
		var tasks []crdt.Task
		for name := range strings.FieldsSeq(line) {
			tasks = append(tasks, crdt.Task(name))
		}
		g.set(tasks[0], graph.Open)
		g.need(tasks[0], tasks[1:]...)
	}
	g.TakeNews()
	return g
}

func diamond() *goals { return drawn("a", "b a", "c a", "d b c", "e d", "x", "y x") }

func TestAGoalIsReadyWhenEveryPrerequisiteIsMet(t *testing.T) {
	g := diamond()
	ready := func() (names string) {
		for _, task := range []crdt.Task{"a", "b", "c", "d", "e"} {
			if g.facts[task].Standing == graph.Open && g.Ready(task, g.Needs(task)...) {
				names += string(task)
			}
		}
		return names
	}
	require.Equal(t, "a", ready())
	for _, step := range [][2]string{{"a", "bc"}, {"b", "c"}, {"b", "c"}, {"c", "d"}, {"d", "e"}} {
		g.set(crdt.Task(step[0]), graph.Met)
		require.Equal(t, step[1], ready(), "after %s", step[0])
	}
	g.set("d", graph.Failed)
	require.Empty(t, ready())
}

func TestAChangeReachesOnlyDependentsAndOnlyOnce(t *testing.T) {
	g := diamond()
	require.Equal(t, []crdt.Task{"b", "c"}, g.set("a", graph.Met))
	require.Empty(t, g.set("a", graph.Met))
	require.Equal(t, []crdt.Task{"d"}, g.set("b", graph.Failed))

	g.facts["x"] = graph.Facts{Binding: crdt.Sum([]byte("restated"))}
	require.Equal(t, []crdt.Task{"y"}, g.set("x", graph.Open))
}

func TestCyclesAndMissingTargetsAreRefusedUntilMended(t *testing.T) {
	g := drawn("a b", "b c", "c a", "self self", "m nowhere")
	require.ErrorIs(t, g.Refusal("c", "a"), graph.ErrCycle)
	require.ErrorIs(t, g.Refusal("self", "self"), graph.ErrCycle)
	require.ErrorIs(t, g.Refusal("m", "nowhere"), graph.ErrMissing)
	require.Empty(t, slices.Concat(g.Needs("c"), g.Needs("self"), g.Needs("m")))
	g.set("a", graph.Met)
	require.False(t, g.Ready("c", "a"))

	g.need("a")
	require.Equal(t, []crdt.Task{"c"}, g.TakeNews().Invalidated)
	require.True(t, g.Ready("c", "a"))
	require.Equal(t, []crdt.Task{"m"}, g.set("nowhere", graph.Met))
	require.True(t, g.Ready("m", "nowhere"))
}

func TestHearsayPassesOnChangesAndNothingElse(t *testing.T) {
	g := drawn("a", "b")
	g.Declare("a", []graph.Edge{{To: "b", Hearsay: true}})
	g.need("b", "a")
	require.NoError(t, g.Refusal("b", "a"))
	require.Zero(t, g.Tail("b"))
	require.Equal(t, []crdt.Task{"a"}, g.set("b", graph.Met))
}

// The ten tasks that illustrate HEFT (Topcuoglu, Hariri and Wu, 2002), each with its cost on three processors.
func TestUpwardRanksOfHEFT(t *testing.T) {
	costs := [][3]time.Duration{{14, 16, 9}, {13, 19, 18}, {11, 13, 19}, {13, 8, 17}, {12, 13, 10}, {13, 16, 9}, {7, 15, 11}, {5, 11, 14}, {18, 12, 20}, {21, 7, 16}}
	needs := map[int][][2]int{ // a task, and the delay from it
		2: {{1, 18}}, 3: {{1, 12}}, 4: {{1, 9}}, 5: {{1, 11}}, 6: {{1, 14}}, 7: {{3, 23}},
		8: {{2, 19}, {4, 27}, {6, 15}}, 9: {{2, 16}, {4, 23}, {5, 13}}, 10: {{7, 17}, {8, 11}, {9, 13}},
	}
	name := func(number int) crdt.Task { return crdt.Task(fmt.Sprint(number)) }
	g := newGoals(time.Hour)
	for i, cost := range costs {
		g.facts[name(i+1)] = graph.Facts{Standing: graph.Open, Cost: (cost[0] + cost[1] + cost[2]) * time.Second / 3}
	}
	for number, from := range needs {
		var edges []graph.Edge
		for _, edge := range from {
			edges = append(edges, graph.Edge{To: name(edge[0]), Delay: time.Duration(edge[1]) * time.Second})
		}
		g.Declare(name(number), edges)
	}
	for i, rank := range []float64{108, 77, 80, 80, 69, 63.333, 42.667, 35.667, 44.333, 14.667} {
		require.InDelta(t, rank, (g.facts[name(i+1)].Cost + g.Tail(name(i+1))).Seconds(), 0.001, "task %d", i+1)
	}
}

// After any calls, the graph is what a fresh look at its edges gives.
func TestTheGraphMatchesItsDefinition(t *testing.T) {
	tasks := []crdt.Task{"a", "b", "c", "d", "e", "f"}
	task := rapid.SampledFrom(tasks)
	rapid.Check(t, func(t *rapid.T) {
		const horizon = 4 * time.Second
		g, declared := newGoals(horizon), map[crdt.Task][]crdt.Task{}
		for _, name := range tasks {
			g.set(name, graph.Open)
		}
		var reaches func(from, to crdt.Task, depth int) bool
		reaches = func(from, to crdt.Task, depth int) bool {
			require.LessOrEqual(t, depth, len(tasks), "the accepted edges form a cycle")
			return from == to || slices.ContainsFunc(g.Needs(from), func(next crdt.Task) bool { return reaches(next, to, depth+1) })
		}
		var tail func(crdt.Task) time.Duration
		tail = func(of crdt.Task) (longest time.Duration) {
			for _, other := range tasks {
				if g.facts[other].Standing == graph.Open && slices.Contains(g.Needs(other), of) {
					longest = max(longest, min(time.Second+tail(other), horizon))
				}
			}
			return longest
		}
		t.Repeat(map[string]func(*rapid.T){
			"declare": func(t *rapid.T) {
				name := task.Draw(t, "goal")
				declared[name] = rapid.SliceOfNDistinct(task, 0, 3, rapid.ID).Draw(t, "needs")
				g.need(name, declared[name]...)
				g.TakeNews()
				g.need(name, declared[name]...)
				require.Zero(t, g.TakeNews(), "a repeat changes nothing")
			},
			"settle": func(t *rapid.T) {
				name := task.Draw(t, "goal")
				for _, told := range g.set(name, rapid.SampledFrom([]graph.Standing{graph.Open, graph.Met, graph.Failed}).Draw(t, "standing")) {
					require.Contains(t, declared[told], name)
				}
			},
			"": func(t *rapid.T) {
				for _, name := range tasks {
					reaches(name, "", 0)
					for _, need := range declared[name] {
						require.NotEqual(t, reaches(need, name, 0), slices.Contains(g.Needs(name), need), "only an edge that closes a cycle is refused")
					}
					require.Equal(t, tail(name), g.Tail(name), name)
				}
			},
		})
	})
}

func TestWorkIsBoundedByWhatChanges(t *testing.T) {
	const size, longest = 50_000, 8
	name := func(i int) crdt.Task { return crdt.Task(fmt.Sprint("g", i)) }
	g := newGoals(longest * time.Second)
	g.set("hub", graph.Open)
	for i := range size { // one chain, all of which also needs the hub
		g.set(name(i), graph.Open)
		g.need(name(i), name(i-1), "hub")
		require.LessOrEqual(t, len(g.TakeNews().Reranked), 2*longest)
	}
	require.Equal(t, size, g.Dependents("hub"))

	g.reads = 0
	require.Equal(t, []crdt.Task{name(size/2 + 1)}, g.set(name(size/2), graph.Met))
	require.Equal(t, 1, g.reads)
	require.Zero(t, g.Tail(name(size/2-1)))
}
