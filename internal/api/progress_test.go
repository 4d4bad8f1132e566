package api_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/api"
)

func TestProgressReachesOnlyACallerWhoAsks(t *testing.T) {
	lines := []string{"reading Été.lean", "two\r\nlines", "3", "4", "5", "6", "7"}
	mux, data := http.NewServeMux(), t.TempDir()
	halve.Serve(mux, func(ctx context.Context, n int) (int, error) {
		for _, line := range lines {
			api.Progress(ctx, line)
		}
		return n / 2, nil
	})
	stop, err := api.Listen(t.Context(), data, mux)
	require.NoError(t, err)
	defer func() { require.NoError(t, stop()) }()
	remote, _ := api.Dial(t.Context(), data)
	for _, client := range []*api.Client{remote, api.Direct(mux)} {
		var heard []string
		for _, ctx := range []context.Context{t.Context(), api.WithProgress(t.Context(), func(line string) { heard = append(heard, line) })} {
			half, err := halve.Call(ctx, client, 14)
			require.NoError(t, err)
			require.Equal(t, 7, half)
		}
		require.Equal(t, lines, heard)
	}
}
