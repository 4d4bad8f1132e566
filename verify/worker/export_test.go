package worker

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// EditSources has Build compile what edit makes of each file, until the test ends.
func EditSources(t *testing.T, edit func(path, source string) string) {
	original, edited := leanSources, fstest.MapFS{}
	for path, source := range ReadSources(t) {
		edited[path] = &fstest.MapFile{Data: []byte(edit(path, source))}
	}
	leanSources = edited
	t.Cleanup(func() { leanSources = original })
}

// ReadSources returns the workers' Lean files by path.
func ReadSources(t testing.TB) map[string]string {
	sources := map[string]string{}
	require.NoError(t, fs.WalkDir(leanSources, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".lean") {
			var source []byte
			source, err = fs.ReadFile(leanSources, path)
			sources[path] = string(source)
		}
		return err
	}))
	return sources
}

// Words returns all in source that is shaped like a name, in code or not.
func Words(source string) []string { return wordPattern.FindAllString(source, -1) }

var wordPattern = regexp.MustCompile(`[\pL_][\pL\pN_'!?]*(?:\.[\pL_«][\pL\pN_'!?»]*)*%?`)

// NewlyReserved is newlyReserved.
var NewlyReserved = newlyReserved
