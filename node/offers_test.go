package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestAGoalIsRefutedOnlyByOurOwnJudge(t *testing.T) {
	o, g := newOracle(t, roomy), hole("g")
	o.read([]node.Goal{g})
	o.hear(o.lie(o.refutation("liar", g)))
	require.Equal(t, tasksOf(g), o.attempting())
	require.Equal(t, 1, o.told(node.NoticeRejected))

	o.step(heard(o.refutation("ann", g)))
	require.NotEqual(t, node.Refuted, o.state(g))
	o.settle()
	story := o.story(g)
	require.Equal(t, node.Listing{ID: "g", State: node.Refuted, File: g.File, By: "ann", Counterexample: "n = 3"}, story.Listing)
	require.Contains(t, o.notices, node.Notice{Event: node.NoticeRefuted, Goal: "g", Agent: "ann", Detail: "n = 3"})
	require.Equal(t, 1, o.Status().Goals[node.Refuted])
	require.Empty(t, o.attempting())
	require.Empty(t, o.Choices())
}

func TestARefutedGoalIsNeverTriedUntilItsStatementChanges(t *testing.T) {
	o, g := newOracle(t), hole("g")
	o.read([]node.Goal{g})
	o.end(g, node.Found, node.Result{Kind: node.ResultRefutation, Counterexample: "xs = []"})
	require.Equal(t, []int{1, 0}, []int{o.told(node.NoticeRefuted), o.told(node.NoticeProved)})

	o.restartWith([]node.Goal{g})
	o.hear(o.lie(o.proof("liar", g)))
	o.skip(60 * 24 * time.Hour)
	require.Equal(t, "xs = []", o.story(g).Counterexample)
	require.Empty(t, o.jobs)
	require.Empty(t, o.answered, "a proof of a false goal is not worth a check")

	g.Binding = crdt.Sum([]byte("mended"))
	o.read([]node.Goal{g})
	require.Equal(t, tasksOf(g), o.attempting())
}

func TestANodeThatJoinsJudgesARefutationBeforeItTries(t *testing.T) {
	o, g := newOracle(t, roomy), hole("g")
	o.read([]node.Goal{g}, heard(o.refutation("ann", g)))
	o.settle()
	require.Equal(t, node.Refuted, o.state(g))
	require.Zero(t, o.told(node.NoticeAttempt))
	require.Equal(t, []node.JobKind{node.Fetch, node.Judge}, []node.JobKind{o.answered[0].Kind, o.answered[1].Kind})
	require.Equal(t, crdt.KindRefutation, o.answered[1].Of)
}

func TestARefutationIsJudgedAgainWhenImportsChange(t *testing.T) {
	o, g := newOracle(t, roomy), hole("g")
	refutation := o.refutation("ann", g)
	o.read([]node.Goal{g}, heard(refutation))
	o.settle()
	g.Context = crdt.Sum([]byte("an edit above"))
	o.read([]node.Goal{g})
	o.settle()
	require.Equal(t, node.Refuted, o.state(g))
	require.Equal(t, 1, o.told(node.NoticeRefuted), "it is no news the second time")

	o.lie(refutation)
	g.Context = crdt.Sum([]byte("other imports"))
	o.read([]node.Goal{g})
	o.settle()
	require.Equal(t, tasksOf(g), o.attempting())
}

func TestANodeThatCannotCheckKeepsItsFindingsAfterAnEdit(t *testing.T) {
	o := newOracle(t, roomy)
	pool := []node.Goal{hole("wrong"), hole("user"), hole("lemma"), hole("split"), hole("restated")}
	part := partOf(pool[3], 1, "p")
	o.read(pool)
	o.hear(o.refutation("ann", pool[0]), o.proof("ann", pool[1], pool[2]), o.proof("ann", pool[2]), o.sketch("ann", pool[3], part), o.proof("ann", pool[4]))

	o.config.Workers = 0
	o.restart()
	for i := range pool {
		pool[i].Context = crdt.Sum([]byte("an edit above"))
	}
	pool[4].Binding = crdt.Sum([]byte("another statement"))
	o.read(pool)
	for i, want := range []node.State{node.Refuted, node.Certified, node.Certified, node.Blocked, node.Open} {
		require.Equal(t, want, o.state(pool[i]), pool[i].Task)
	}
	require.Equal(t, "n = 3", o.story(pool[0]).Counterexample)
	require.Equal(t, node.Open, o.state(part))
	require.Equal(t, []int{1, 2}, []int{o.Status().Goals[node.Refuted], o.Status().Goals[node.Certified]})
	require.Empty(t, o.Proofs(), "nothing is submitted or exported before it is checked again")
}

func TestVerifiersSpeakOnRefutationsAndSketches(t *testing.T) {
	o, wrong, hard := newOracle(t, roomy), hole("false"), hole("hard")
	o.read([]node.Goal{wrong, hard})
	offers := []*crdt.Record{o.refutation("ann", wrong), o.sketch("ann", hard, partOf(hard, 1, "p"))}
	o.hear(offers...)
	var verified []crdt.Hash
	for _, record := range o.published {
		if body, ok := record.Body.(crdt.Verification); ok && body.Finding == crdt.Proved {
			verified = append(verified, body.Candidate)
		}
	}
	require.ElementsMatch(t, []crdt.Hash{offers[0].ID, offers[1].ID}, verified)
}

func TestAnOpenMeshHearsOfNoUnpushedGoalsParts(t *testing.T) {
	o, g := newOracle(t, roomy, func(c *node.Config) { c.Mesh = node.OpenMesh }), hole("g")
	g.Unpushed = true
	part := partOf(g, 1, "p")
	o.read([]node.Goal{g})
	o.end(g, node.NotFound, sketchResult(part))
	o.end(part, node.Found, node.Result{Kind: node.ResultRefutation})
	for _, record := range append(o.Records(), o.published...) {
		require.Empty(t, record.Tasks())
	}

	g.Unpushed = false
	o.read([]node.Goal{g})
	var kinds []crdt.Kind
	for _, record := range o.Records() {
		kinds = append(kinds, record.Kind)
	}
	require.Subset(t, kinds, []crdt.Kind{crdt.KindDecomposition, crdt.KindRefutation})
}

func TestRecordsOfPartsLastAsLongAsTheirGoal(t *testing.T) {
	const pastRetention = 30 * 24 * time.Hour
	o, g := newOracle(t, roomy), hole("g")
	first, second := partOf(g, 1, "p"), partOf(g, 2, "q")
	o.read([]node.Goal{g})
	offers := []*crdt.Record{o.sketch("ann", g, first, second), o.proof("bob", first), o.refutation("bob", second)}
	o.hear(offers...)
	o.skip(pastRetention)
	o.restartWith([]node.Goal{g})
	require.Subset(t, o.Records(), offers)

	o.read(nil)
	o.skip(time.Hour) // its absence is noted on the hour
	o.skip(pastRetention)
	require.Empty(t, o.Records())
	require.Len(t, o.droppedBlobs, len(offers))
}

func TestARefutationFallsWithAPackagesDefinitions(t *testing.T) {
	r, g := newRig(t), hole("g")
	g.Unbound[0] = 1
	r.read([]node.Goal{g})
	r.step(node.Attempted{Job: r.take(node.Attempt).ID, Outcome: node.Found, Result: node.Result{Kind: node.ResultRefutation}})
	r.config.Workers = 0 // as for `qedmesh goals`, which judges nothing
	r.restart()

	g.Context[0]++
	r.read([]node.Goal{g})
	require.Equal(t, node.Refuted, r.state(g), "an edit above it")
	g.Unbound[0]++
	r.read([]node.Goal{g})
	require.Equal(t, node.Open, r.state(g))
}
