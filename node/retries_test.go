package node_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
)

func TestAProofsRecordCountsItsModelsRetries(t *testing.T) {
	o, g := newOracle(t), hole("g")
	o.read([]node.Goal{g})
	o.step(node.Attempted{Job: o.jobs[0].ID, Outcome: node.Found, SourceHash: g.Binding, CertificateHash: g.Binding, Result: node.Result{Retries: 2}})
	require.EqualValues(t, 2, o.story(g).Proofs[0].Retries)
}
