package api_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
)

const halve api.Route[int, int] = "halve"

func routes() *http.ServeMux {
	mux := http.NewServeMux()
	halve.Serve(mux, func(_ context.Context, n int) (int, error) {
		if n%2 != 0 {
			return 0, fault.Refusedf("%d is odd", n)
		}
		return n / 2, nil
	})
	return mux
}

func requireServes(t *testing.T, client *api.Client) {
	t.Helper()
	half, err := halve.Call(t.Context(), client, 14)
	require.NoError(t, err)
	require.Equal(t, 7, half)

	_, err = halve.Call(t.Context(), client, 3)
	require.EqualError(t, err, "3 is odd")
	require.Equal(t, fault.No, fault.StatusOf(err))

	_, err = api.Route[api.None, api.None]("newer").Call(t.Context(), client, api.None{})
	require.ErrorContains(t, err, "restart it")
}

func TestDirect(t *testing.T) { requireServes(t, api.Direct(routes())) }

func TestSocket(t *testing.T) {
	for name, folder := range map[string]string{"short path": "d", "path too long for a socket": strings.Repeat("é ", 60)} {
		t.Run(name, func(t *testing.T) {
			data := filepath.Join(t.TempDir(), folder)
			require.NoError(t, os.Mkdir(data, 0o700))
			_, served := api.Dial(t.Context(), data)
			require.False(t, served)

			stop, err := api.Listen(t.Context(), data, routes())
			require.NoError(t, err)
			client, served := api.Dial(t.Context(), data)
			require.True(t, served)
			requireServes(t, client)

			require.NoError(t, stop())
			left, err := os.ReadDir(data)
			require.NoError(t, err)
			require.Empty(t, left)
		})
	}
}
