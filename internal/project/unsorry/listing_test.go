package unsorry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/inode"
	"github.com/qedmesh/qedmesh/node"
)

// settle makes every record and statement look an hour old.
func (r repo) settle() {
	for _, dir := range []string{goalsDir, indexDir} {
		entries, _ := os.ReadDir(filepath.Join(r.root, dir))
		for _, entry := range entries {
			require.NoError(r, os.Chtimes(filepath.Join(r.root, dir, entry.Name()), time.Time{}, time.Now().Add(-time.Hour)))
		}
	}
}

func filesOf(t *testing.T, p *Project) (files []node.File) {
	require.NoError(t, p.Scan(t.Context(), func(file node.File) { files = append(files, file) }))
	return files
}

func TestAListingServesUntilAnythingChanges(t *testing.T) {
	r := newRepo(t)
	r.goalOf("a", "deps≜⟨b⟩\n", "import Unsorry.Deep\ntheorem a : True := by\n  sorry\n")
	r.goal("b", "aff≜-20\n")
	r.goal("done", "")
	r.index("done")
	r.write("goals/bad.aisp", "")
	first := r.open(nil)
	options := first.options
	listed := func() bool {
		p := Open(options)
		now, _, err := p.readInputs()
		require.NoError(t, err)
		_, _, ok := p.loadListing(now)
		return ok
	}
	filesOf(t, first)
	require.False(t, listed(), "a file that has just been written may change again unseen")

	for _, change := range []func(){
		func() { r.write("goals/b.lean", strings.Replace(r.read("goals/b.lean"), "True", "Nope", 1)) },
		func() { r.write("library/Unsorry/Deep.lean", "def deep := 1\n") },
		func() { r.write("lakefile.toml", "name = \"u\"\n") },
		func() { r.write("lean-toolchain", "leanprover/lean4:v4.34.0\n") },
		func() { options.Settings.Recovery = false },
		func() { r.index("b") },
	} {
		r.settle()
		read := filesOf(t, Open(options))
		require.True(t, listed())
		require.Equal(t, read, filesOf(t, Open(options)))
		proved, err := Open(options).Proved(t.Context())
		require.NoError(t, err)
		require.Equal(t, []crdt.Task{"done"}, proved)

		change()
		require.False(t, listed())
	}
}

func TestAGoalIsVouchedForOnlyWhileItsFilesStand(t *testing.T) {
	r := newRepo(t)
	r.goal("a", "")
	r.goal("b", "")
	p := r.open(nil)
	require.False(t, p.Unchanged("a"))
	filesOf(t, p)

	changedAt := func(path string) time.Time {
		info, err := os.Stat(filepath.Join(r.root, path))
		require.NoError(t, err)
		return info.ModTime()
	}
	// As if the scan had come just long enough after the last write.
	last := changedAt("goals/b.lean")
	p.lookedAt = last.Add(inode.ClockGrain)
	require.True(t, p.Unchanged("a", "b"))
	for !changedAt("goals/b.aisp").After(last) {
		r.write("goals/b.aisp", goalText("b", "aff≜1\n"))
	}
	require.True(t, p.Unchanged("a"))
	require.False(t, p.Unchanged("a", "b"))
	r.write("lakefile.toml", "name = \"u\"\n")
	require.False(t, p.Unchanged("a"))
}
