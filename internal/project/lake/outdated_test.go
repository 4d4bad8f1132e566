package lake

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnEditOutdatesEveryFileBelowItInAChain(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	root := filepath.Join(dir, "repo")
	files := map[string]string{"repo/lakefile.toml": lakefile, "elsewhere/Root.lean": "def n := 1", "repo/P/Apart.lean": "example : True := sorry"}
	var chain []string
	for i, imported := 0, "Linked.Root"; i < 10; i, imported = i+1, fmt.Sprint("P.M", i) {
		chain = append(chain, fmt.Sprintf("P/M%d.lean", i))
		files["repo/"+chain[i]] = "import " + imported + "\nexample : n = 1 := sorry"
	}
	writeFiles(t, dir, files)
	require.NoError(t, os.Symlink("../elsewhere", filepath.Join(root, "Linked")))
	read := must(readTree(root, nil))(t)
	require.Empty(t, read.unread, "a linked folder without holes is no problem")
	require.False(t, read.owns("Linked.Root"), "or bindings would change")
	p := &Project{Workspace: &Workspace{root: Root{root, root}, tree: read}}
	for _, s := range read.order {
		if s.mayHold {
			p.versions.note(&File{tree: read, source: s})
		}
	}

	for edited, want := range map[string][]string{
		"elsewhere/Root.lean": chain, "repo/P/M7.lean": chain[7:], "repo/P/New.lean": nil, "repo/lakefile.toml": append([]string{"P/Apart.lean"}, chain...),
	} {
		writeFiles(t, dir, map[string]string{edited: files[edited] + "\n"})
		require.Equal(t, want, p.Outdated(), edited)
		writeFiles(t, dir, files)
		require.Empty(t, p.Outdated(), "an edit that is undone")
	}
}

func TestALinkInsideTheProjectHidesNothing(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	writeFiles(t, root, map[string]string{"P/A.lean": "example : True := sorry", ".hidden/B.lean": "example : True := sorry"})
	for link, target := range map[string]string{"Alias": "P", "P/Loop": "..", "Top": "/", "Dangling": "nowhere", "Shown": ".hidden"} {
		require.NoError(t, os.Symlink(target, filepath.Join(root, link)))
	}
	read := must(readTree(root, nil))(t)
	require.Len(t, read.unread, 1)
	require.Contains(t, read.unread["Shown"], "it is a link to")
}
