package agents_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/agents"
	"github.com/qedmesh/qedmesh/node/claims"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/leases"
	"github.com/qedmesh/qedmesh/node/step"
)

func newDesk(k *parts.Kit) (take func(agents.Request) step.Reply) {
	claimed := claims.New(k.Env, k.Roster, k.Links, k.Goals, k.Store, k.Jobs, k.Waits, k.Lanes)
	client := leases.NewClient(k.Env, k.Goals, k.Anchors, k.Store, k.Jobs, k.Waits, k.Offers, claimed)
	desk := agents.New(k.Env, k.Links, k.Goals, k.Store, k.Jobs, k.Offers, claimed, client, nil)
	return func(request agents.Request) step.Reply {
		request.Token, request.Length = fmt.Sprint(len(k.Out.Agents.Replies)), time.Minute
		desk.Take(request)
		desk.Step()
		return k.Out.Agents.Replies[len(k.Out.Agents.Replies)-1]
	}
}

func TestAPartOfAPeersSketchIsChosenOnlyOnRequest(t *testing.T) {
	k := parts.New("self")
	take, whole := newDesk(k), k.Goal("g")
	whole.Split = goals.Split{Sketch: new(k.Proof("peer", whole, crdt.BadSource)), SplitWork: &goals.SplitWork{}}
	k.Goals.Put(whole, goals.Spec{Subject: crdt.Subject{Task: "g-s1"}})
	require.Equal(t, "no goal is left", take(agents.Request{}).Refusal)
	require.EqualValues(t, "g-s1", take(agents.Request{PeerText: true}).Hold.Task)
}

func TestAgentsHoldOnlySoManyGoals(t *testing.T) {
	k := parts.New("self")
	take := newDesk(k)
	for i := range agents.MaxHolds {
		require.Empty(t, take(agents.Request{Task: k.Goal(crdt.Task(fmt.Sprint(i))).Task}).Refusal)
	}
	require.Contains(t, take(agents.Request{Task: k.Goal("more").Task}).Refusal, "the limit")
}
