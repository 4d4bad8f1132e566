package daemon

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCallersWhoWaitTakeTurns(t *testing.T) {
	var queue turns
	one := func() int { return 1 }
	release, err := queue.take(t.Context(), "first", one, func() { t.Error("it had to wait") })
	require.NoError(t, err)

	served := make(chan string)
	cancelled, cancel := context.WithCancel(t.Context())
	for _, caller := range []string{"greedy", "greedy", "greedy", "gone", "modest"} {
		ctx, waiting := t.Context(), make(chan struct{})
		if caller == "gone" {
			ctx = cancelled
		}
		go func() {
			release, err := queue.take(ctx, caller, one, func() { close(waiting) })
			served <- caller
			if err == nil {
				release()
			}
		}()
		<-waiting
	}
	cancel()
	require.Equal(t, "gone", <-served)
	release()
	require.Equal(t, []string{"greedy", "modest", "greedy", "greedy"}, []string{<-served, <-served, <-served, <-served})
}
