package offers_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/goals"
)

func TestTheEarliestAcceptedProofLeadsAndOnlyEarlierOnesAreChecked(t *testing.T) {
	k := parts.New("self")
	g := k.Goal("g")
	k.Proof("liar", g, crdt.BadCertificate)
	earlier, sound := k.Proof("ann", g, crdt.Unchecked), k.Proof("bob", g, crdt.Proved)
	k.Proof("cat", g, crdt.Unchecked)
	unchecked, _ := k.Offers.Review(g)
	require.Equal(t, []goals.Offer{earlier, sound}, append(unchecked, *g.Leader))

	g.Strict = true
	k.Offers.Review(g)
	require.Nil(t, g.Leader, "no proof has a receipt")
}
