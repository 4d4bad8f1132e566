package unsorry

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/shard"
)

const snapshotDir = "../../../../shared/unsorry"

// snapshot returns real records of agenticsnz/unsorry: those of the clone that
// UNSORRY_SNAPSHOT names, or else a part of them.
func snapshot(t *testing.T) repo {
	if _, err := os.Stat(snapshotDir); err != nil {
		t.Skip("../shared/unsorry is absent")
	}
	if clone := os.Getenv("UNSORRY_SNAPSHOT"); clone != "" {
		return repo{t, clone}
	}
	r := repo{t, t.TempDir()}
	require.NoError(t, exec.CommandContext(t.Context(), need.Program(t, "tar"), "-xzf", snapshotDir+"/records.tar.gz", "-C", r.root).Run())
	return r
}

func TestRealRecordsRoundTripAndHashAlike(t *testing.T) {
	r := snapshot(t)
	var records, hashes int
	require.NoError(t, fs.WalkDir(os.DirFS(r.root), ".", func(path string, _ fs.DirEntry, err error) error {
		if top, _, _ := strings.Cut(path, "/"); slices.Contains([]string{"tools", "swarm", "docs", "Skills"}, top) || filepath.Ext(path) != recordExt {
			return err // those hold templates, documents and broken records for tests
		}
		text := r.read(path)
		parsed, err := parseRecord(text)
		require.NoError(t, err, path)
		require.Equal(t, text, parsed.String(), path)
		records++
		if lean, err := readFile(r.root, parsed.get("lean")); err == nil && parsed.get("sha") != "∅" {
			s, err := parseStatement(unixText(lean))
			require.NoError(t, err, path)
			require.Equal(t, parsed.get("sha"), s.sha(), path)
			hashes++
		}
		return nil
	}))
	require.Greater(t, records, 400)
	require.Positive(t, hashes)
	t.Logf("%d records, %d hashes", records, hashes)
}

func TestRealGoalsRankAsInTheBashAgent(t *testing.T) {
	goals, problems := scan(t, snapshot(t).open(nil))
	require.Empty(t, problems)
	for _, goal := range goals {
		require.Empty(t, goal.Unfillable)
	}
	var want [][]string
	for _, section := range strings.Split(repo{t, snapshotDir}.read("rank.txt"), "\n\n#")[1:] {
		_, list, _ := strings.Cut(section, "\n")
		want = append(want, strings.Fields(list))
	}
	ranked := slices.IndexFunc(goals, func(goal node.Goal) bool { return goal.Band == recoveryBand })
	orderFor := func(agent string) []string {
		away := func(id string) int { return min(shard.Of(id, 8)^shard.Of(agent, 8), 1) }
		return slices.SortedStableFunc(slices.Values(ids(goals[:ranked])), func(a, b string) int { return cmp.Compare(away(a), away(b)) })
	}
	require.Equal(t, want, [][]string{ids(goals[:ranked]), orderFor("alice-1a2b"), orderFor("bob-9f00"), ids(goals[ranked:])})
}
