package lake

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInputsNoticeWhatABuildReads(t *testing.T) {
	for edited, named := range map[string]string{
		"repo/P/Base.lean": "P/Base.lean", "repo/P/New.lean": "P/New.lean", "repo/lakefile.toml": "lakefile.toml",
		"repo/lean-toolchain": "lean-toolchain", "repo/" + ManifestName: ManifestName, "repo/P/table.txt": "P/table.txt",
		"beside/B.lean": "../beside/B.lean", "repo/.lake/packages/dep/D.lean": ".lake/packages/dep/D.lean", "elsewhere/L.lean": "Linked/L.lean",
		"repo/README.md": "", "repo/proofs.patch": "", "repo/P/.Base.lean.swp": "", "repo/.lake/build/P.olean": "", "repo/data/scratch/P.lean": "",
	} {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		require.NoError(t, err)
		repo := filepath.Join(dir, "repo")
		writeFiles(t, dir, map[string]string{
			"repo/lakefile.toml": lakefile, "repo/" + ManifestName: `{"packages": [{"type": "path", "dir": "../beside"}]}`,
			"repo/P/Base.lean": `def table := include_str "table.txt" -- see README.md`, "repo/P/table.txt": "", "repo/README.md": "",
			"beside/B.lean": "", "repo/.lake/packages/dep/D.lean": "", "elsewhere/L.lean": "",
		})
		require.NoError(t, os.Symlink("../elsewhere", filepath.Join(repo, "Linked")))
		inputs := ReadInputs(Root{Repo: repo, Lake: repo}, filepath.Join(repo, "data"))
		writeFiles(t, dir, map[string]string{edited: "edited"})
		path, changed := inputs.Changed()
		require.Equal(t, named, path, edited)
		require.Equal(t, named != "", changed, edited)

		inputs = ReadInputs(Root{Repo: repo, Lake: repo}, "")
		require.NoError(t, os.RemoveAll(filepath.Join(repo, "P")))
		_, changed = inputs.Changed()
		require.True(t, changed, "a removal")
	}
}
