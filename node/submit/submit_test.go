package submit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
)

func TestTheAuthorSubmitsAtOnceAndAnAdopterAfterTheGrace(t *testing.T) {
	for author, want := range map[string]time.Duration{"self": 0, "peer": time.Minute} {
		k := parts.New("self")
		g, s := k.Goal("g"), New(k.Env, k.Roster, k.Goals, k.Store, k.Offers)
		s.Start(Config{Grace: time.Minute})
		g.Leader = new(k.Proof(author, g, crdt.Proved))
		delay, ours, _ := s.turn(g, g.Task, g.Leader)
		require.Equal(t, []any{want, true}, []any{delay, ours})
	}
}
