package worker

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

func TestWorkersBuildAndStart(t *testing.T) {
	lean, err := toolchain.Find("")
	require.NoError(t, err)
	pool, err := NewPool(t.Context(), Config{Toolchain: lean, Supervisor: &sandbox.Supervisor{}})
	require.NoError(t, err)
	defer pool.Close()
	w, err := pool.Acquire(t.Context(), Quarantine, Imports{Header: ParseHeader("")}, "")
	require.NoError(t, err)
	defer w.Release()
	_, err = w.Call(t.Context(), "dance", nil, new(bool), sandbox.Limits{})
	require.ErrorContains(t, err, "unknown request")
}
