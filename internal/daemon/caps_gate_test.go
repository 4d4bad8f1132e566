package daemon

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
)

func TestADownloadThatACapCutsShortIsCountedAndStartsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var caps capService
		caps.set(false)
		done := make(chan error)
		go func() {
			done <- caps.whileAllowed(t.Context(), func(ctx context.Context) error {
				if downloads.CounterOf(ctx).Add(100) == 100 {
					<-ctx.Done()
				}
				return ctx.Err()
			})
		}()
		for _, step := range []struct {
			open    bool
			traffic uint64
		}{{false, 0}, {true, 100}, {true, 100}, {false, 100}, {true, 200}} {
			caps.set(step.open)
			synctest.Wait()
			require.Equal(t, step.traffic, caps.traffic())
		}
		require.NoError(t, <-done)
	})
}
