package statefile_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/statefile"
)

type sample struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

func TestNoFlippedBitIsMisread(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "state.json"), sample{"<∀>", 1234}
	require.NoError(t, statefile.Save(path, want))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	for bit := range 8 * len(content) {
		flipped := slices.Clone(content)
		flipped[bit/8] ^= 1 << (bit % 8)
		require.NoError(t, os.WriteFile(path, flipped, 0o600))
		var got sample
		err := statefile.Load(path, &got)
		if err == nil {
			require.Equal(t, want, got, "%s", flipped)
			continue
		}
		require.ErrorIs(t, err, statefile.ErrDamaged, "%s", flipped)
		require.NoError(t, statefile.LoadCache(path, &got))
		require.Zero(t, got)
	}
}

func TestAFileWithoutAChecksumIsHeldToItsForm(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	var got sample
	require.NoError(t, os.WriteFile(path, []byte(`{"version":1,"state":{"name":"a","count":2}}`), 0o600))
	require.NoError(t, statefile.Load(path, &got))
	require.Equal(t, sample{"a", 2}, got)
	require.NoError(t, os.WriteFile(path, []byte(`{"version":1,"state":{"namd":"a","count":2}}`), 0o600))
	require.ErrorIs(t, statefile.Load(path, &got), statefile.ErrDamaged)

	var cached sample
	require.NoError(t, statefile.LoadCache(path, &cached))
	require.Equal(t, sample{Count: 2}, cached)
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(`{"version":1,"state":{"name":"a"},"sum":"00000000"}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), "state.json")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		if err := statefile.Load(path, new(sample)); err != nil {
			require.ErrorContains(t, err, path)
		}
	})
}
