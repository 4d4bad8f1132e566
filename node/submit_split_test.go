package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/sim/forgemodel"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

func TestOnlyAnEndorsedSplitIsSubmittedAndAProofWithdrawsIt(t *testing.T) {
	for author, pulls := range map[string]int{"founder": 1, "stranger": 0} {
		config := node.Config{
			Signer: signerNamed("self"), Agent: "self", Mesh: node.Private,
			Lane: node.TacticLane(time.Second), Workers: 4, Quota: node.DefaultQuota, Trusted: []crdt.Key{signerNamed("founder").Key()},
		}
		s := &submitter{Node: node.New(config, crdt.Snapshot{}), forge: forgemodel.New(), now: 1 << 40}
		s.parts = []crdt.Part{{Subject: crdt.Subject{Task: "g-s1"}}}
		box := outbox.Config{Caps: outbox.Caps{Open: -1, Runs: -1, Own: -1}, GroupSize: 1, Poll: time.Minute}
		s.step(node.StartSubmitting{Outbox: box, Splits: true}, submitFile, node.ProjectRead{})

		sketch := crdt.Sum([]byte("sketch"))
		split := crdt.Decomposition{Offer: crdt.Candidate{Subject: submitGoal.Subject, Source: sketch, Certificate: sketch, Agent: author}}
		s.step(node.Heard{Records: []*crdt.Record{signerNamed(author).Sign(s.now, 0, split)}})
		s.pass(5 * time.Minute)
		story, _ := s.Story("g")
		require.Len(t, story.Parts, 1, "it stands in the mesh either way")
		require.Len(t, s.forge.In(outbox.PullOpen), pulls, author)

		s.hearProof("donor", false)
		s.pass(5 * time.Minute)
		require.Len(t, s.forge.In(outbox.PullClosed), pulls)
		require.Len(t, s.forge.In(outbox.PullOpen), 1)
	}
}
