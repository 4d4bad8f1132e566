package node_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// splitInTwo returns a node whose one goal a peer has split.
func splitInTwo(t *testing.T, adjust ...func(*node.Config)) (o *oracle, g, first, second node.Goal) {
	o, g = newOracle(t, append(adjust, roomy)...), hole("g")
	first, second = partOf(g, 1, "p"), partOf(g, 2, "q")
	o.read([]node.Goal{g}, heard(o.sketch("ann", g, first, second)))
	o.settle()
	return o, g, first, second
}

func TestASplitGoalIsAssembledFromItsParts(t *testing.T) {
	o, g, first, second := splitInTwo(t)
	require.ElementsMatch(t, tasksOf(first, second), o.attempting())
	require.Equal(t, node.Blocked, o.state(g))
	require.Equal(t, tasksOf(first, second), o.story(g).Needs)
	require.Equal(t, g.Task, o.story(first).Parent)

	attempt := o.end(first, node.Found, node.Result{})
	require.Equal(t, []node.SourceRef{{Goal: g.Subject, Source: o.story(g).Sketch}}, attempt.Ancestry)
	status := o.Status()
	require.Equal(t, []int{0, 1}, []int{status.Goals[node.Proved], status.Parts[node.Proved]})
	require.Empty(t, o.Proofs(), "a part is nothing to apply or export")
	require.Empty(t, o.Choices(), "nor is a stranger's sketch")

	o.hear(o.proof("bob", second))
	job := o.take(node.Assemble)
	require.Equal(t, []crdt.Subject{first.Subject, second.Subject}, []crdt.Subject{job.Parts[0].Goal, job.Parts[1].Goal})
	o.step(node.Assembled{Job: job.ID, Outcome: node.Found, SourceHash: g.Binding, CertificateHash: g.Binding})
	require.Equal(t, node.Proved, o.state(g))
	require.Equal(t, tasksOf(g), o.listed())
	require.Empty(t, o.jobs)
}

func TestOnlyOurOwnOrATrustedSketchGoesUpstream(t *testing.T) {
	o := newOracle(t, roomy, func(c *node.Config) {
		c.Trusted, c.Leasing.Anchors = []crdt.Key{signerNamed("founder").Key()}, []crdt.Key{signerNamed("anchor").Key()}
	})
	anchors := hole("anchors")
	ours, founders, peers, easy := hole("ours"), hole("founders"), hole("peers"), hole("easy")
	o.read([]node.Goal{ours, founders, anchors, peers, easy})
	o.hear(o.sketch("anchor", anchors, partOf(anchors, 1, "p")))
	o.end(ours, node.NotFound, sketchResult(partOf(ours, 1, "p")))
	o.hear(o.proof("ann", easy), o.sketch("ann", peers, partOf(peers, 1, "p")), o.sketch("founder", founders, partOf(founders, 1, "p")))
	endorsed := func() (tasks []crdt.Task) {
		for _, choice := range o.Choices() {
			if choice.Sketch != nil {
				tasks = append(tasks, choice.Task)
			}
		}
		return tasks
	}
	require.ElementsMatch(t, tasksOf(ours, founders, anchors), endorsed())

	o.step(node.Leasing{Anchors: []crdt.Key{signerNamed("ann").Key()}})
	require.ElementsMatch(t, tasksOf(ours, founders, peers), endorsed(), "the manifest names another anchor")
}

func TestAnotherNodeAssemblesWhenTheFirstDoesNot(t *testing.T) {
	o, _, first, second := splitInTwo(t, func(c *node.Config) { c.UntilIdle = true })
	for i := range 40 { // so that some rank before us
		o.hear(signerNamed(fmt.Sprint("peer", i)).Sign(o.now, o.now.Add(time.Hour), crdt.Heartbeat{Workers: 1, Since: o.now}))
	}
	o.hear(o.proof("bob", first), o.proof("bob", second))
	require.False(t, o.assembling())
	o.wait(2 * time.Minute)
	o.settle()
	require.True(t, o.assembling())
}

func TestPartsThatDoNotGoTogetherFreeTheGoal(t *testing.T) {
	o, g, first, second := splitInTwo(t)
	o.hear(o.proof("bob", first), o.proof("bob", second))
	o.step(node.Assembled{Job: o.take(node.Assemble).ID, Outcome: node.NotFound})
	require.Equal(t, tasksOf(g), o.attempting())
	require.False(t, o.end(g, node.NotFound, node.Result{}).MaySplit)
	o.wait(time.Hour)
	require.Empty(t, o.jobs)
}

func TestASecondSplitChangesNothing(t *testing.T) {
	o, g, _, _ := splitInTwo(t)
	goals, checks := o.Goals(), len(o.answered)
	o.hear(o.sketch("bob", g, partOf(g, 1, "other")))
	require.Equal(t, goals, o.Goals())
	require.Len(t, o.answered, checks)
	require.Empty(t, o.cancelled)
}

func TestAFalsePartIsRefutedOnceAndFreesItsGoal(t *testing.T) {
	o, g := newOracle(t, roomy), hole("g")
	wrong, right := partOf(g, 1, "false"), partOf(g, 2, "true")
	o.read([]node.Goal{g})
	o.end(g, node.NotFound, sketchResult(wrong, right))
	o.end(wrong, node.Found, node.Result{Kind: node.ResultRefutation, Counterexample: "n = 0"})
	require.Equal(t, tasksOf(g), o.attempting())
	require.ElementsMatch(t, tasksOf(g, wrong), o.listed())
	require.Equal(t, node.Refuted, o.state(wrong))
	require.Equal(t, 1, o.told(node.NoticeVoided))
	require.Zero(t, o.Status().Goals[node.Refuted])

	o.wait(time.Second)
	o.end(g, node.NotFound, sketchResult(wrong, partOf(g, 2, "true too")))
	o.hear(o.sketch("bob", g, wrong))
	o.restartWith([]node.Goal{g})
	o.wait(time.Hour)
	require.Empty(t, o.jobs, "neither the false part nor its goal is tried again")
}

func TestAUselessSplitDoesNotKeepUsFromItsGoal(t *testing.T) {
	t.Run("a part that we fail at", func(t *testing.T) {
		o, g, first, _ := splitInTwo(t)
		o.end(first, node.NotFound, node.Result{})
		require.Contains(t, o.attempting(), g.Task)
	})
	t.Run("its other parts go last", func(t *testing.T) {
		o, g, later := newOracle(t), hole("g"), hole("later")
		first, second := partOf(g, 1, "p"), partOf(g, 2, "q")
		o.read([]node.Goal{g, later}, heard(o.sketch("liar", g, first, second)))
		o.settle()
		for _, next := range []node.Goal{later, first, g, second} { // the first began before the sketch had come
			o.end(next, node.NotFound, node.Result{})
		}
	})
	t.Run("parts that never end", func(t *testing.T) {
		o, g, _, _ := splitInTwo(t)
		o.wait(patientLane.ClaimLimit - time.Second)
		require.NotContains(t, o.attempting(), g.Task)
		o.wait(time.Second)
		require.Contains(t, o.attempting(), g.Task)
	})
	t.Run("ever earlier sketches", func(t *testing.T) {
		o, g := newOracle(t, roomy), hole("g")
		var sketches []*crdt.Record
		for i := range 20 {
			sketches = append(sketches, o.sketch(fmt.Sprint("liar", i), g, partOf(g, 1, fmt.Sprint(i))))
		}
		o.read([]node.Goal{g})
		for _, sketch := range slices.Backward(sketches) {
			o.hear(sketch)
		}
		require.Equal(t, tasksOf(g), o.attempting())
		require.Less(t, o.told(node.NoticeAttempt), 12)
	})
}

func TestSplitsKeepToTheLimits(t *testing.T) {
	o, g := newOracle(t, roomy), hole("g")
	o.read([]node.Goal{g})
	deepest := g
	for range crdt.MaxDepth {
		part := partOf(deepest, 1, "p")
		require.True(t, o.end(deepest, node.NotFound, sketchResult(part)).MaySplit)
		deepest = part
	}
	o.hear(o.sketch("ann", deepest, partOf(deepest, 1, "too deep")))
	last := o.end(deepest, node.NotFound, sketchResult(partOf(deepest, 1, "too deep")))
	require.False(t, last.MaySplit)
	require.Len(t, last.Ancestry, crdt.MaxDepth)
	require.Len(t, o.Goals(), 1+crdt.MaxDepth)

	wide, taken := hole("wide"), hole("taken")
	var parts []node.Goal
	for i := range crdt.MaxParts + 1 {
		parts = append(parts, partOf(wide, i+1, "p"))
	}
	pool := []node.Goal{wide, taken, hole("taken-s1")}
	o.read(pool)
	o.hear(o.sketch("ann", wide, parts...), o.sketch("ann", wide), o.sketch("ann", wide, hole("stranger")), o.sketch("ann", taken, partOf(taken, 1, "p")))
	require.ElementsMatch(t, tasksOf(pool...), o.listed())
}

func TestWorkOnPartsOutlastsAnEditAndARestart(t *testing.T) {
	o, g, first, second := splitInTwo(t)
	g.Context, g.Line = crdt.Sum([]byte("an edit above")), 7
	o.read([]node.Goal{g})
	o.settle()
	require.Empty(t, o.cancelled)
	require.Equal(t, 7, o.story(first).Line)
	require.Equal(t, 1, o.told(node.NoticeSplit))

	o.restartWith([]node.Goal{g})
	require.ElementsMatch(t, tasksOf(first, second), o.attempting())

	g.Binding = crdt.Sum([]byte("restated"))
	o.read([]node.Goal{g})
	require.Equal(t, tasksOf(g), o.attempting())
	require.Equal(t, tasksOf(g), o.listed())
}

func TestUpstreamsGoalTakesAPartsName(t *testing.T) {
	o, _, first, _ := splitInTwo(t)
	merged := hole(string(first.Task))
	o.read([]node.Goal{merged})
	require.Equal(t, tasksOf(merged), o.listed())
	require.Empty(t, o.story(merged).Parent)
	require.Equal(t, merged.Binding, o.story(merged).Binding)
}

func TestEveryDeliveryOrderGivesOneState(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		maker := newOracle(t)
		pool := []node.Goal{hole("a"), hole("b"), hole("c")}
		for i := range pool {
			pool[i].Unselected = true // so that the records drawn here are all that there are
		}
		goals, refuted := slices.Clone(pool), map[crdt.Subject]bool{}
		var records []*crdt.Record
		for range rapid.IntRange(1, 12).Draw(rt, "records") {
			g, peer := rapid.SampledFrom(goals).Draw(rt, "goal"), rapid.SampledFrom([]string{"ann", "bob"}).Draw(rt, "peer")
			if _, drawn := refuted[g.Subject]; !drawn {
				refuted[g.Subject] = rapid.Bool().Draw(rt, "false")
			}
			var record *crdt.Record
			switch statement := rapid.SampledFrom([]string{"p", "q"}); {
			case rapid.Bool().Draw(rt, "split"):
				parts := []node.Goal{partOf(g, 1, statement.Draw(rt, "first")), partOf(g, 2, statement.Draw(rt, "second"))}
				record, goals = maker.sketch(peer, g, parts...), append(goals, parts...)
			case refuted[g.Subject]:
				record = maker.refutation(peer, g)
			default:
				above := slices.IndexFunc(pool, func(other node.Goal) bool { return other.Task == g.Task })
				record = maker.proof(peer, g, pool[:rapid.IntRange(0, max(above, 0)).Draw(rt, "lemmas")]...)
			}
			if records = append(records, record); rapid.IntRange(0, 4).Draw(rt, "honesty") == 0 {
				maker.lie(record)
			}
		}
		stateAfter := func(deliveries [][]*crdt.Record, restartAt int) []node.Listing {
			o := newOracle(t, roomy)
			o.sound, o.now = maker.sound, maker.now
			o.read(pool)
			for i, delivery := range deliveries {
				if i == restartAt {
					o.restartWith(pool)
				}
				o.hear(delivery...)
			}
			// One false part voids a sketch, so whether a second was judged in time is left to chance.
			return slices.DeleteFunc(o.Goals(), func(g node.Listing) bool { return g.Parent != "" && g.State == node.Refuted })
		}
		repeats := rapid.SliceOfN(rapid.SampledFrom(records), 0, 4).Draw(rt, "repeats")
		shuffled := rapid.Permutation(slices.Concat(records, repeats)).Draw(rt, "order")
		deliveries := slices.Collect(slices.Chunk(shuffled, rapid.IntRange(1, 3).Draw(rt, "batch")))
		require.Equal(rt, stateAfter([][]*crdt.Record{records}, -1), stateAfter(deliveries, rapid.IntRange(0, 12).Draw(rt, "restart")))
	})
}
