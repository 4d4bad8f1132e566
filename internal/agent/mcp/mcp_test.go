package mcp

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
)

type directNode struct{ *http.ServeMux }

func (n directNode) Use(_ context.Context, use func(*api.Client) error) error {
	return use(api.Direct(n))
}

func TestClaimsAreRenewedForAsLongAsThereAreAny(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const holds = 10 // renewals, after which the goal is proved
		node, renewals := directNode{http.NewServeMux()}, make(chan time.Time, 1000)
		daemon.RenewRoute.Serve(node.ServeMux, func(context.Context, daemon.RenewRequest) ([]crdt.Task, error) {
			renewals <- time.Now()
			switch len(renewals) {
			case holds / 2:
				return nil, api.ErrStopped
			case holds:
				return nil, nil
			}
			return []crdt.Task{"goal"}, nil
		})
		c := &claims{node: node, token: "token"}
		go c.keep(t.Context())
		time.Sleep(time.Hour + time.Second) // the clock is synctest's
		require.Empty(t, renewals, "a session that has taken nothing starts no node")

		c.held.Store(true)
		last := time.Now()
		time.Sleep(time.Hour)
		require.Len(t, renewals, holds)
		for range holds {
			next := <-renewals
			require.Less(t, next.Sub(last), hold/2, "one failure must not lose a claim")
			last = next
		}
	})
}

func TestALongAnswerKeepsBothEnds(t *testing.T) {
	clipped := clip("Not closed" + strings.Repeat("⊢", maxAnswer) + "the goal")
	require.Regexp(t, `(?s)^Not closed.*bytes are left out.*the goal$`, clipped)
	require.Less(t, len(clipped), maxAnswer+100)
	require.True(t, utf8.ValidString(clipped))
}
