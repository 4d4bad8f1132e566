package checks

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/submit"
)

func newChecker(k *parts.Kit) *Checker {
	return New(k.Env, k.Roster, k.Links, k.Goals, k.Store, k.Jobs, k.Offers, submit.New(k.Env, k.Roster, k.Goals, k.Store, k.Offers), Config{})
}

func TestSilentReviewersLimitAttemptsUntilTheWindowEnds(t *testing.T) {
	for name, end := range map[string]func(*Checker){"in time": func(c *Checker) { c.env.Now = c.env.Out.Wake }, "clock set back": (*Checker).ResetTimers} {
		k := parts.New("self")
		k.Goal("g")
		c := newChecker(k)
		c.Pace = Pace{Window: time.Second, FanOut: 2, Unreviewed: 10, reviewedAt: k.Now.Add(-72 * time.Hour), ends: k.Now.Add(time.Second)}
		for range 2 {
			require.True(t, c.AwaitRoom())
			c.AttemptStarted()
		}
		require.False(t, c.AwaitRoom())
		end(c) // by when the node has no unreviewed pull request
		require.True(t, c.AwaitRoom() && !c.Indebted(), name)
	}
}

func TestAKnownAuthorsProofIsCheckedBeforeAStrangersEarlierOne(t *testing.T) {
	k := parts.New("self")
	g, c := k.Goal("g"), newChecker(k)
	junk, honest := k.Proof("stranger", g, crdt.Unchecked), k.Proof("known", g, crdt.Unchecked)
	k.Store.Authors.Trust(honest.Author)
	require.Equal(t, Check{step.Fetch, Fetches, honest.Record}, c.Plan(g, []goals.Offer{junk, honest}))
}
