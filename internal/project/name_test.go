package project

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
)

func located(task crdt.Task, file string, first, line, column, last int) Located {
	hole := Located{Declaration: DeclarationOf(task), FirstLine: first, LastLine: last, Range: Range{Position{line, column}, Position{line, column + 5}}}
	hole.Task, hole.File = task, file
	return hole
}

var holes = []Located{
	located("Tiny.Basic:Nat.add_swap", "Tiny/Basic.lean", 1, 3, 3, 3),
	located("Tiny.Basic:steps#aaaaaa", "Tiny/Basic.lean", 5, 7, 10, 12),
	located("Tiny.Basic:steps#bbbbbb", "Tiny/Basic.lean", 5, 7, 30, 12),
	located("Tiny.Basic:steps#cccccc", "Tiny/Basic.lean", 5, 11, 5, 12),
	located("Tiny.Basic:A.same", "Tiny/Basic.lean", 13, 20, 3, 20),
	located("Tiny.«a b».Été:B.same", "Tiny/a b/Été.lean", 1, 1, 9, 1),
}

func resolve(text, root string, folders ...string) (crdt.Task, error) {
	name, err := ParseGoalName(text, root, folders...)
	if err != nil {
		return "", err
	}
	matches, err := name.Match(holes)
	if err != nil {
		return "", err
	}
	found, err := name.One(matches)
	return found.Task, err
}

func TestAGoalAnswersToWhatPeopleCallIt(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	here, link := filepath.Join(root, "Tiny", "a b"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.MkdirAll(here, 0o700))
	require.NoError(t, os.Symlink(root, link))
	for _, hole := range holes {
		require.NoError(t, os.WriteFile(filepath.Join(root, hole.File), nil, 0o600))
	}
	for want, names := range map[int][]string{
		0: {"add_swap", "Nat.add_swap", "Tiny.Basic.Nat.add_swap", "Basic:Nat.add_swap", "Tiny/Basic.lean:1", "../Basic.lean:3:80", link + "/Tiny/Basic.lean:2:"},
		1: {"steps#aaaaaa", "Tiny/Basic.lean:5", "Tiny/Basic.lean:7", "Tiny/Basic.lean:7:15"},
		2: {"Tiny.Basic:steps#bbbbbb", "Tiny/Basic.lean:7:28"},
		3: {"Tiny/Basic.lean:9", "Tiny/Basic.lean:12"},
		4: {"A.same", "Tiny/Basic.lean:13"},
		5: {"B.same", "Été.lean:1", "Été.lean", filepath.Join(here, "Été.lean:1:1")},
	} {
		for _, name := range names {
			task, err := resolve(name, root, here)
			require.NoError(t, err, name)
			require.Equal(t, holes[want].Task, task, name)
		}
	}
	for name, want := range map[string]string{
		"swap":                "Nat.add_swap",
		"Tiny.Basic:step":     "did you mean steps?",
		"steps":               "\n  Tiny/Basic.lean:7:30: Tiny.Basic:steps#bbbbbb\n",
		"same":                "Tiny.Basic:A.same\n  Tiny/a b/Été.lean:1:9: ",
		"Tiny/Basic.lean:4":   "the nearest are:\n  Tiny/Basic.lean:3:3: ",
		"Tiny/Basic.lean:0":   "count from 1",
		"Tiny/Other.lean:1":   "no goal in Tiny/Other.lean",
		"/elsewhere/A.lean:1": "outside the project",
		" ":                   "name a goal",
	} {
		_, err := resolve(name, root, here)
		require.ErrorContains(t, err, want, name)
	}
}

func TestAColumnCountsUTF16Units(t *testing.T) {
	const text = "a\né𝕜 x"
	require.Equal(t, Position{Line: 2, Column: 5}, PositionIn(text, len(text)-1))
}

func FuzzGoalName(f *testing.F) {
	for _, seed := range []string{"steps", "A.lean:1:2", "Tiny/Basic.lean:7", "«", ":#", "../../x.lean:99999999999", "a.»"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		task, err := resolve(text, "/nowhere")
		require.NotEqual(t, task == "", err == nil)
	})
}
