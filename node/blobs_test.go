package node_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

const hugeBlobs = 2 * crdt.MaxBlobBytes

// fetchAll answers fetches with the largest blobs until no more start, and counts them.
func (r *rig) fetchAll() (count int) {
	for ; slices.ContainsFunc(r.jobs, func(job node.Job) bool { return job.Kind == node.Fetch }); count++ {
		r.step(node.Fetched{Job: r.take(node.Fetch).ID, OK: true, Bytes: hugeBlobs})
	}
	return count
}

// checking asks the node where it stands, as a peer that is leaving does.
func (r *rig) checking() bool {
	peer := signerNamed("asker").Key()
	sent := r.step(node.PeerUp{Peer: peer}, node.Received{From: peer, Message: crdt.Message{WantStanding: true}}).Send
	return sent[slices.IndexFunc(sent, func(l node.Letter) bool { return l.Message.Standing != nil })].Message.Standing.Checking
}

func TestUncheckedBlobsCannotFillTheDisk(t *testing.T) {
	const underWay = 16
	r := newRig(t)
	var goals []node.Goal
	for i := range 60 {
		goals = append(goals, eachItsOwn(i))
	}
	r.read(goals, node.Limited{}, heard(r.flood(60, eachItsOwn)...))
	fetched := r.fetchAll()
	require.LessOrEqual(t, fetched, node.DefaultQuota.Strangers/hugeBlobs+underWay)

	r.step(node.Limited{Workers: 1})
	for range 60 {
		r.decide(node.Judge, verify.Accept)
		fetched += r.fetchAll()
	}
	require.Equal(t, 60, fetched, "each is fetched once, as room comes free")
}

func TestCopiesOfAProofCannotFillTheDisk(t *testing.T) {
	r, g := newRig(t), hole("g")
	copies := r.flood(30, func(int) node.Goal { return g })
	for _, proof := range slices.Backward(copies) { // each is dated before the last, so it leads
		r.read([]node.Goal{g}, heard(proof))
		r.fetchAll()
		r.decide(node.Judge, verify.Accept)
		r.decide(node.Place, verify.Accept)
	}
	require.LessOrEqual(t, 30-len(r.droppedBlobs)/2, node.DefaultQuota.Strangers/hugeBlobs+2)
	r.restartWith([]node.Goal{g})
	story, _ := r.Story(g.Task)
	require.True(t, story.Proofs[0].Leads)
	require.True(t, story.Proofs[29].Verdict.First)
	for _, proof := range story.Proofs {
		require.Equal(t, proof.Verdict.Finding.Accepted(), !slices.Contains(r.droppedBlobs, proof.Source))
	}
}

func TestUndoingAnEditBringsAPeersProofBack(t *testing.T) {
	r, g := newRig(t, func(c *node.Config) { c.Workers = 2 }), hole("g")
	r.read([]node.Goal{g}, heard(r.proofBy("peer", g)))
	r.acceptOffer()

	edited := g
	edited.Context[0]++
	r.read([]node.Goal{edited})
	r.decide(node.Judge, verify.Accept)
	r.restartWith([]node.Goal{edited})
	r.decide(node.Place, verify.Reject)
	require.Empty(t, r.droppedBlobs)

	r.read([]node.Goal{g})
	r.acceptOffer()
	require.Equal(t, node.Proved, r.state(g))
}

func TestAPausedPeerTakesTheBlobsBeforeItLetsAnAuthorGo(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.read([]node.Goal{g}, node.Limited{}, heard(r.proofBy("author", g)))
	require.True(t, r.checking())
	r.step(node.Fetched{Job: r.take(node.Fetch).ID})
	require.True(t, r.checking(), "it will try again")
	r.wait(time.Second)
	r.fetch()
	require.False(t, r.checking())
	require.Empty(t, r.jobs)
}

func TestLeavingBeforeAPeerHasOurProofsIsWarnedOf(t *testing.T) {
	for outcome, warnings := range map[node.AttemptOutcome]int{node.Found: 1, node.NotFound: 0} {
		r := newRig(t)
		r.read([]node.Goal{hole("g")}, node.PeerUp{Peer: signerNamed("silent").Key()})
		r.finish(outcome)
		r.step(node.Stop{})
		r.wait(time.Minute)
		require.True(t, r.last.Done)
		require.Equal(t, warnings, r.told(node.NoticeWarning))
	}
}
