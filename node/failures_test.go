package node_test

import (
	"crypto/ed25519"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestAFailureLapsesOnlyWhenItsLemmasChange(t *testing.T) {
	r, g := newRig(t), hole("g")
	g.Lemmas[0] = 1
	r.read([]node.Goal{g})
	r.finish(node.NotFound)
	require.Equal(t, node.NotSkipped, r.Skipped(g.Task))

	r.restart()
	g.Context[0]++
	r.read([]node.Goal{g})
	require.Empty(t, r.attempting(), "an edit above it that adds nothing relevant")
	require.Equal(t, node.FailedEarlier, r.Skipped(g.Task))

	g.Lemmas[0]++
	r.read([]node.Goal{g})
	require.Equal(t, tasksOf(g), r.attempting())
}

func TestAFailureWithoutADigestStandsOnlyIfItIsAPeers(t *testing.T) {
	r, ours, theirs := newRig(t), hole("ours"), hole("theirs")
	ours.Lemmas[0], theirs.Lemmas[0] = 1, 1
	r.read([]node.Goal{theirs, ours}, heard(r.failureBy("self", ours), r.failureBy("peer", theirs)))
	require.Equal(t, tasksOf(ours), r.attempting())
	require.Equal(t, node.PeerFailed, r.Skipped(theirs.Task))
}

func TestAFailureLapsesWhenARelatedGoalCanBeUsed(t *testing.T) {
	o, whole, inner, g := newOracle(t, roomy), hole("whole"), hole("inner"), hole("g")
	o.read([]node.Goal{whole, inner, g})
	related := node.Result{Related: []crdt.Subject{whole.Subject, {Task: inner.Task}}}
	o.end(g, node.NotFound, related)
	require.Empty(t, o.story(g).Needs, "they are no prerequisites")

	o.hear(o.proof("ann", inner))
	require.Equal(t, tasksOf(whole), o.attempting(), "a proof of an inner hole makes no lemma")
	o.hear(o.proof("ann", whole))
	o.end(g, node.NotFound, related)
	require.Empty(t, o.attempting(), "it has had the lemma now")

	o.read([]node.Goal{inner, g})
	require.Empty(t, o.attempting(), "applying that lemma's proof changes nothing")
	o.read([]node.Goal{g})
	require.Equal(t, tasksOf(g), o.attempting())
}

func TestANamedGoalIsTriedOnceMore(t *testing.T) {
	r, ours, theirs := newRig(t, roomy), hole("ours"), hole("theirs")
	r.read([]node.Goal{ours, theirs}, heard(r.failureBy("peer", theirs)))
	r.finish(node.NotFound)

	r.now = r.now.Add(time.Second)
	seed := crdt.Sum([]byte("self"))
	r.config.Retry, r.config.Signer = true, crdt.NewSigner(ed25519.NewKeyFromSeed(seed[:]), r.config.Signer.Incarnation()+1)
	r.restartWith([]node.Goal{ours, theirs})
	require.ElementsMatch(t, tasksOf(ours, theirs), r.attempting())
	r.now = r.now.Add(-time.Minute) // and the clock goes back
	r.finish(node.NotFound)
	r.finish(node.NotFound)
	require.Empty(t, r.attempting())
}

func TestARefutedLemmaIsNeverAdvised(t *testing.T) {
	const lesson = "the budget ran out; wrong, which is still open, would help"
	fail := func(o *oracle, g node.Goal) {
		for _, job := range o.jobs {
			if job.Goal == g.Subject {
				o.step(node.Attempted{Job: job.ID, Outcome: node.NotFound, Result: node.Result{Lesson: lesson, Wants: []crdt.Task{"wrong"}}})
			}
		}
	}
	shown := func(o *oracle, g node.Goal) (text string) {
		for _, event := range o.story(g).Events {
			text += event.Detail
		}
		return text
	}
	for _, refutedFirst := range []bool{true, false} {
		o, wrong, g := newOracle(t, roomy), hole("wrong"), hole("g")
		o.read([]node.Goal{wrong, g})
		if !refutedFirst {
			fail(o, g)
			o.end(wrong, node.NotFound, node.Result{})
			require.Equal(t, lesson, shown(o, g), "it has been tried, and may be true")
		}
		if o.hear(o.refutation("ann", wrong)); refutedFirst {
			fail(o, g)
		}
		require.Equal(t, "the budget ran out", shown(o, g))
		require.Empty(t, o.story(g).Needs)
		for _, notice := range o.notices {
			require.NotContains(t, notice.Detail, "would help")
		}
	}
}

func TestAFailureNamesNoLemmaThatTheMeshMustNotHearOf(t *testing.T) {
	o, unpushed, g := newOracle(t, roomy, func(c *node.Config) { c.Mesh = node.OpenMesh }), hole("unpushed"), hole("g")
	unpushed.Unpushed, unpushed.Unselected = true, true
	o.read([]node.Goal{unpushed, g})
	o.step(node.Attempted{
		Job: o.take(node.Attempt).ID, Outcome: node.NotFound,
		Result: node.Result{Lesson: "no; unpushed, which is still open, would help", Wants: tasksOf(unpushed), Related: []crdt.Subject{unpushed.Subject}},
	})
	require.Equal(t, 1, o.told(node.NoticeFailed))
	for _, record := range o.Records() {
		require.NotContains(t, string(record.Bytes()), "unpushed")
	}
}
