package listing

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/node"
)

// The files are drawn by reflection, so a field that the codec lacks fails this.
func TestEveryFieldComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		saved := rapid.Make[node.File]().Draw(t, "file")
		var writer codec
		writer.file(&saved)
		var loaded node.File
		reader := codec{reading: true, unread: string(writer.written)}
		reader.file(&loaded)
		require.Equal(t, fmt.Sprintf("%+v", saved), fmt.Sprintf("%+v", loaded)) // as text, nil is empty
		require.Empty(t, reader.unread)
	})
}

func TestAListingIsPassedOverUnlessItIsWholeAndOursAndHolds(t *testing.T) {
	dir, files := t.TempDir(), []node.File{{Path: "A.lean", Goals: []node.Goal{{Statement: "1 = 1"}}}}
	load := func(want int) []node.File {
		if loaded, ok := Load(dir, func(basis int) bool { return basis == want }); ok {
			return slices.Collect(loaded)
		}
		return nil
	}
	require.Nil(t, load(7))
	Save(dir, 7, files)
	require.Equal(t, files, load(7))
	require.Nil(t, load(8))

	ours := program
	program = func() string { return "another build" }
	require.Nil(t, load(7))
	program = ours

	path := filepath.Join(dir, fileName)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	for i := range content {
		content[i] ^= 1
		require.NoError(t, os.WriteFile(path, content, 0o600))
		require.Nil(t, load(7), i)
		content[i] ^= 1
	}
	basis, _ := LoadInputs[int](dir)
	require.Equal(t, 7, basis, "it is read without the files, whose last byte is damaged")
}

func FuzzFile(f *testing.F) {
	var seed codec
	seed.file(&node.File{Path: "A.lean", Goals: make([]node.Goal, 2)})
	f.Add(string(seed.written))
	f.Fuzz(func(t *testing.T, input string) {
		var file node.File
		(&codec{reading: true, unread: input}).file(&file)
		require.LessOrEqual(t, len(file.Goals), len(input))
	})
}
