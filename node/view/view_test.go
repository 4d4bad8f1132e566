package view

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
)

func TestCreditsFollowVerdictsAndSurviveAMerge(t *testing.T) {
	k := parts.New("self")
	g, v := k.Goal("g"), &View{env: k.Env, roster: k.Roster, goals: k.Goals, store: k.Store}
	k.Proof("liar", g, crdt.BadCertificate)
	require.Empty(t, v.Credits().Contributors)
	g.Leader = new(k.Proof("ann", g, crdt.Proved))
	want := []Credit{{Who: Who{Agent: "ann", Key: g.Leader.Author}, Proofs: 1}}
	require.Equal(t, want, v.Credits().Contributors)
	g.Gone = true
	k.Goals.Remove(g)
	require.Equal(t, want, v.Credits().Contributors)
}
