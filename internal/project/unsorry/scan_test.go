package unsorry

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

func (r repo) index(id string) {
	edit := indexEntry(crdt.Task(id), statement{name: "t", text: id}, credit{}, time.Now())
	r.write(edit.Path, string(edit.After))
}

func TestGoalsRankByAffinityThenGapThenID(t *testing.T) {
	r := newRepo(t)
	for id, more := range map[string]string{
		"liked": "aff≜2\n", "a": "", "a-s1": "aff≜junk\n", "near": "deps≜⟨done⟩\n", "far": "deps≜⟨a,done⟩\n", "edge": "aff≜-5\n",
		"low-a": "aff≜-6;deps≜⟨a⟩\n", "low-b": "aff≜-6\n", "buried": "aff≜-20\n", "done": "",
	} {
		r.goal(id, more)
	}
	r.index("done")
	r.write("goals/split.aisp", strings.Replace(goalText("split", ""), "open", "blocked", 1))
	r.write("goals/prose.aisp", strings.Replace(goalText("prose", ""), "≜prove", "≜translate", 1))
	r.write("goals/old.aisp", strings.Replace(goalText("old", ""), "open", "archived", 1))

	p := r.open(nil)
	goals, problems := scan(t, p)
	require.Empty(t, problems)
	require.Equal(t, []string{"liked", "a", "a-s1", "near", "far", "edge", "low-a", "low-b", "buried"}, ids(goals))
	for i, goal := range goals {
		require.Equal(t, i, goal.Rank)
		require.Equal(t, i > 5, goal.Band == recoveryBand, goal.Task)
	}
	proved, err := p.Proved(t.Context())
	require.NoError(t, err)
	require.Equal(t, []crdt.Task{"done", "old"}, proved)
}

func TestGoalsUnderTheThresholdAreOfferedUnlessRecoveryIsOff(t *testing.T) {
	r := newRepo(t)
	r.goal("buried", "aff≜-20\n")
	goals, _ := scan(t, r.open(nil))
	require.Empty(t, goals[0].Unfillable)
	goals, _ = scan(t, r.open(map[string]string{"UNSORRY_RECOVERY": "0"}))
	require.Contains(t, goals[0].Unfillable, "UNSORRY_RECOVERY")
}

func TestAMalformedFileCostsOnlyItsGoalAndIsNamedWithItsLine(t *testing.T) {
	good := goalText("bad", "")
	for _, c := range []struct{ path, content, want string }{
		{"goals/bad.aisp", "", "goals/bad.aisp: line 1: the first line"},
		{"goals/bad.aisp", strings.Replace(good, "5.1", "6.0", 1), "goals/bad.aisp: line 1: the record is of version 6"},
		{"goals/bad.aisp", strings.Replace(good, "}", "", 1), `goals/bad.aisp: line 3: the block "Ω:Goal" is not closed`},
		{"goals/bad.aisp", strings.Replace(good, "id≜bad", "id≜../../x", 1), "goals/bad.aisp: line 4: the id is"},
		{"goals/bad.aisp", strings.Replace(good, "open", "opne", 1), `goals/bad.aisp: line 6: the status is "opne"`},
		{"goals/bad.aisp", strings.Replace(good, "≜2", "≜\xe9", 1), "goals/bad.aisp: line 7: this line is not UTF-8"},
		{"goals/bad.aisp", good[:strings.Index(good, "⟦Ε")], "goals/bad.aisp: line 12: the record does not end"},
		{"goals/bad.aisp", strings.Repeat("x", maxFileBytes+1), "goals/bad.aisp: it has 1048577 bytes"},
		{"goals/bad.lean", "import A\n\ntheorem bad : True\n", "goals/bad.lean: line 3: the theorem has no :="},
	} {
		r := newRepo(t)
		r.goal("bad", "")
		r.goal("good", "")
		r.write(c.path, c.content)
		goals, problems := scan(t, r.open(nil))
		require.Equal(t, []string{"good"}, ids(goals))
		require.Len(t, problems, 1)
		require.Contains(t, problems[0], c.want)
	}
}

func TestAGoalsIDIsNeverAPathOrAnOption(t *testing.T) {
	r := newRepo(t)
	r.goal("good", "")
	r.write("outside.lean", "theorem secret : True := sorry")
	for _, id := range []string{"--force", "a b", "a.b", "\x1b[2J", "A"} {
		r.goalOf(id, "", "theorem t : True := sorry")
	}
	r.write("goals/link.aisp", goalText("link", ""))
	require.NoError(t, os.Symlink("../outside.lean", filepath.Join(r.root, "goals/link.lean")))

	p := r.open(nil)
	goals, problems := scan(t, p)
	require.Equal(t, []string{"good"}, ids(goals))
	require.Len(t, problems, 6)
	require.NotContains(t, strings.Join(problems, ""), "\x1b")
	for _, task := range []crdt.Task{"../outside", "--force", "link", ""} {
		proof := project.Proof{Goal: crdt.Subject{Task: task}}
		_, err := p.PullRequest(proof)
		require.Error(t, err)
		patch, err := p.Fill(t.Context(), []project.Proof{proof})
		require.NoError(t, err)
		require.Empty(t, patch.Edits)
	}
}

func TestScanReportsOnlyWhatChanged(t *testing.T) {
	r := newRepo(t)
	const source = "import Base\n\ndef k := 1\ntheorem a : k = 1 := sorry\n"
	r.goalOf("a", "", source)
	r.goal("b", "")
	r.write("Base.lean", "import Unsorry.Deep\n")
	p := r.open(nil)
	first, _ := scan(t, p)
	again := func() []node.Goal { goals, _ := scan(t, p); return goals }
	require.Empty(t, again())

	r.write("goals/a.lean", onWindows(source))
	r.write("goals/a.aisp", onWindows(goalText("a", "")))
	r.write("goals/._a.aisp", "\x00\x05")
	require.Empty(t, again(), "saving on another system changes nothing")

	r.write("library/Unsorry/Deep.lean", "def deep := 1\n")
	changed := again()
	require.Equal(t, []string{"a"}, ids(changed))
	require.Equal(t, first[0].Binding, changed[0].Binding)
	require.NotEqual(t, first[0].Context, changed[0].Context)

	r.write("goals/a.lean", strings.Replace(source, ":= 1", ":= 2", 1))
	require.NotEqual(t, first[0].Binding, again()[0].Binding, "the statement rests on the definition")

	r.write("lakefile.lean", "import Lake\n")
	require.Len(t, again(), 2, "the project is in every goal's context")
	r.write("lean-toolchain", "leanprover/lean4:v4.99.0\n")
	require.Len(t, again(), 2, "and the toolchain in every binding")

	r.index("b")
	var files []node.File
	require.NoError(t, p.Scan(t.Context(), func(file node.File) { files = append(files, file) }))
	require.Equal(t, []node.File{{Path: "goals/b.lean"}}, files)
}

func TestDetectLooksNoFurtherThanTheRepository(t *testing.T) {
	r := newRepo(t)
	r.goal("a", "")
	r.write("vendor/other/.git", "")
	r.write("vendor/other/goals/a.lean", "")
	root, ok := Detect(filepath.Join(r.root, "vendor"))
	require.True(t, ok)
	require.Equal(t, filepath.Base(r.root), filepath.Base(root))
	_, ok = Detect(filepath.Join(r.root, "vendor/other"))
	require.False(t, ok)
}

func TestAPullRequestIsWordedForAutomaticMerging(t *testing.T) {
	r := newRepo(t)
	r.goal("g-s2", "")
	request, err := r.open(nil).PullRequest(project.Proof{Goal: crdt.Subject{Task: "g-s2"}, Source: []byte("trivial"), Agent: "../Bob's Mac", Lane: "tactics"})
	require.NoError(t, err)
	require.Regexp(t, `^feature/goal-g-s2-prove-bob-s-mac-[0-9a-f]{6}$`, request.Branch)
	require.Equal(t, "prove(g-s2): t_GS2 by bob-s-mac", request.Title)
	require.Contains(t, request.Body, "`Unsorry.GS2`")

	require.Regexp(t, `^queued/prove/g-s2/bob-s-mac-[0-9a-f]{6}$`, request.QueueBranch)

	for title, want := range map[string][]crdt.Task{
		request.Title: {"g-s2"}, "prove(g2): x": {"g2"}, "prove-batch(2): x": {"a", "b-1"}, "decompose(g): x": nil, "prove(g) x": nil, " prove(g): x": nil,
	} {
		require.Equal(t, want, GoalsProvedBy(title, "Two proofs.\r\n\r\nBatch-Goals: a b-1 ../c\r\nd"))
	}
}

func TestNoModuleDiffersFromAnotherOnlyInCase(t *testing.T) {
	r := newRepo(t)
	r.goal("ab", "")
	r.write(modulePath(moduleStem("a-b")), "")
	request, err := r.open(nil).PullRequest(project.Proof{Goal: crdt.Subject{Task: "ab"}})
	require.NoError(t, err)
	require.Contains(t, request.Body, "`Unsorry.Goal")
}

// BenchmarkScan reads a repository of unsorry's size, or the clone that UNSORRY_SNAPSHOT names.
func BenchmarkScan(b *testing.B) {
	r := repo{b, os.Getenv("UNSORRY_SNAPSHOT")}
	if r.root == "" {
		r.root = b.TempDir()
		for i := range 5000 {
			r.goal(fmt.Sprint("g", i), "")
			if i%3 == 0 {
				r.index(fmt.Sprint("g", i))
			}
		}
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			scan(b, r.open(nil))
		}
	})
	p := r.open(nil)
	scan(b, p)
	b.Run("again", func(b *testing.B) {
		for b.Loop() {
			scan(b, p)
		}
	})
}

// The node keeps a pull request open only if its goal's own file has the problem.
func TestAMalformedRecordsProblemIsOnItsGoalsFileUnlessThatIsProved(t *testing.T) {
	r := newRepo(t)
	r.goal("a", "")
	p := r.open(nil)
	goals, _ := scan(t, p)
	broken := map[string]bool{}
	rescan := func() {
		require.NoError(t, p.Scan(t.Context(), func(file node.File) { broken[file.Path] = file.Problem != "" }))
	}
	r.write("goals/a.aisp", "")
	rescan()
	require.True(t, broken[goals[0].File])
	r.index("a")
	rescan()
	require.False(t, broken[goals[0].File])
}
