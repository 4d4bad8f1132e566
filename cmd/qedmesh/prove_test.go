package main

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

const oneGoalFile = `def rev : List α → List α → List α
  | [], acc => acc
  | x :: xs, acc => rev xs (x :: acc)

/-- Easy. -/
theorem Demo.easy (a b : Nat) :
    a + b = b + a := by
  sorry

theorem wrong (n : Nat) : n * n ≠ 9 := sorry
theorem two (𝕜 : Nat) : 𝕜 = 𝕜 ∧ 𝕜 ≤ 𝕜 + 1 := ⟨sorry, sorry⟩
opaque secret : Nat → Nat
theorem hidden : ∀ n, secret n = n := sorry
theorem length_pos (xs : List Nat) : 0 < (rev xs [secret 0]).length ∧ secret xs.length = 0 := by
  sorry
partial def spin (n : Nat) : Nat := if n > 5 then n else spin (n + 1)
theorem spins (n : Nat) : spin n ≥ n := sorry
theorem lawless [BEq α] (a : α) : (a == a) = true := sorry
theorem cases_left (n : Nat) : n + 0 = n ∧ secret n = 0 := by
  sorry
theorem rev_length (xs ys : List Nat) : (rev xs ys).length = xs.length + ys.length := by
  sorry
`

// answered reads the JSON that a command printed, and requires its exit status.
func answered[T any](r result, status int) (value T) {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "stdout:\n%s\nstderr:\n%s", r.stdout, r.stderr)
	require.NoError(r.t, json.Unmarshal([]byte(r.stdout), &value), r.stdout)
	return value
}

// runEditorTask runs the manual's task for VS Code at a place, and returns the groups of its problem matcher.
func (u *user) runEditorTask(file string, line, column int) []string {
	u.t.Helper()
	_, block, _ := strings.Cut(string(mustRead(u.t, "..", "..", "docs", "proving.md")), "```json\n")
	var config struct {
		Tasks []struct {
			Args           []string
			Options        struct{ Cwd string }
			ProblemMatcher struct{ Pattern struct{ Regexp string } }
		}
	}
	require.NoError(u.t, json.NewDecoder(strings.NewReader(block)).Decode(&config))
	task, path := config.Tasks[0], filepath.Join(u.dir, file)
	variables := strings.NewReplacer("${file}", path, "${fileDirname}", filepath.Dir(path), "${lineNumber}", strconv.Itoa(line), "${columnNumber}", strconv.Itoa(column))
	for i, arg := range task.Args {
		task.Args[i] = variables.Replace(arg)
	}
	command := u.program(task.Args...)
	command.Dir = variables.Replace(task.Options.Cwd)
	ran := u.finish(command)
	groups := regexp.MustCompile(task.ProblemMatcher.Pattern.Regexp).FindStringSubmatch(firstLine(ran.stdout))
	require.NotNil(u.t, groups, ran)
	return groups[1:]
}

func TestOneGoalWithARunningNode(t *testing.T) {
	t.Parallel()
	const file = "Work/Basic.lean"
	owner := newUser(t, map[string]string{file: oneGoalFile})
	running := owner.start("run", "--goal", "Nothing:*", "--workers", "1", "--no-lan")
	owner.awaitStatus(func(s daemon.Status) bool { return s.Running && !s.Reading })

	t.Run("try", func(t *testing.T) {
		u := owner.during(t)
		require.True(t, answered[project.Feedback](u.run("try", "--json", "easy", "by omega"), 0).Closed)
		for text, want := range map[string]string{
			"sorry": "⊢ a + b = b + a", "admit": "⊢ a + b = b + a", "exact sorry": "⊢ a + b = b + a", "stop omega": "sorry",
			"exact sorryAx _ false":      "rests on sorry",
			"cases a\n· simp\n· exact x": "3:9: Unknown identifier `x`",
			"exact Demo.easy a b":        "termination",
			"ring":                       "unknown tactic `ring`; it comes with Mathlib",
			"run_tac pure ()":            "not allowed",
			"":                           "empty",
		} {
			tried := u.run("try", "easy", text)
			require.Equal(t, 1, tried.status, text)
			require.Contains(t, tried.stdout, want, text)
		}
		require.Contains(t, u.run("try", "cases_left", "simp [hidden]").stdout, "⊢ n = 0")
		require.Contains(t, u.run("try", "spins", "exact absurd rfl (wrong 3)").stdout, "use Work.Basic:wrong, which is still open")
		slow := "have : (List.range 1000000).foldl (· + ·) 0 = 3 := by decide +kernel\nomega"
		stopped := answered[project.Feedback](u.run("try", "--json", "--timeout", "20ms", "easy", slow), 1)
		require.True(t, stopped.TimedOut && !stopped.Closed)

		piped := u.program("try", file+":5", "-")
		piped.Stdin = strings.NewReader("\ufeff  skip\r\n  omega\r\n")
		u.finish(piped).must()
		require.Zero(t, u.status().Proved(), "it records nothing")
	})

	t.Run("search", func(t *testing.T) {
		u := owner.during(t)
		require.Equal(t, "exact Nat.add_comm _ _", decode[[]project.Lemma](u.run("search", "--json", "easy"))[0].Use)
		own := decode[[]project.Lemma](u.run("search", "--json", "spins", "SECRET", "hidden"))
		require.Equal(t, []project.Lemma{{Name: "hidden", Statement: "∀ (n : Nat), secret n = n", Unproved: true}}, own)
		require.Equal(t, "[]\n", u.run("search", "--json", "easy", "secret").must().stdout, "what is below the hole is of no use")
	})

	t.Run("failure", func(t *testing.T) {
		u := owner.during(t)
		for goal, cause := range map[string]string{"spins": "`spin` is `partial`", "lawless": "no instance `LawfulBEq α`", "cases_left": "`secret` is `opaque`"} {
			open := answered[proved](u.run("prove", "--json", "--write", "--budget", "300ms", goal), 3)
			require.Equal(t, node.Open, open.State)
			require.Contains(t, open.Reason, cause)
			require.Contains(t, u.run("show", goal).must().stdout, cause)
		}
		require.Equal(t, oneGoalFile, u.read(file))
		u.run("prove", "hidden", "--budget", "1ms", "--using", "nothing").fails(2, "knows no nothing")
		u.run("prove", "two").fails(2, file+":11:52: ", file+":11:59: ")
		u.run("prove", "spin").fails(2, "no `sorry`")
	})

	t.Run("write", func(t *testing.T) {
		u := owner.during(t)
		second := answered[proved](u.run("prove", "--json", filepath.Join(u.dir, file)+":11:60"), 0)
		require.True(t, second.Recorded)
		require.Equal(t, project.Position{Line: 11, Column: 59}, second.Edit.Range.Start)
		require.Equal(t, "sorry", oneGoalFile[second.Edit.StartByte:second.Edit.EndByte])
		running.await(node.NoticeProved, 1)

		problem := u.runEditorTask(file, 10, 1)
		require.Equal(t, []string{filepath.Join(u.dir, file), "10", "40", "error"}, problem[:4])
		require.Contains(t, problem[4], "Work.Basic:wrong is false at n = 3")
		require.Equal(t, 1, u.run("prove", "wrong").status)
		require.Contains(t, u.read(file), ":= sorry /- this goal is false at n = 3 (left side 9, right side 9) -/\n")
		u.write(file, strings.Replace(u.read(file), "≠ 9", "≥ 0", 1))
		u.run("prove", "wrong", "--write").must()
		require.NotContains(t, u.read(file), "is false")

		partial := answered[proved](u.run("prove", "--json", "--partial", "--budget", "300ms", "--hint", "constructor", "cases_left"), 3)
		require.Len(t, partial.Stuck, 1)
		require.Regexp(t, `secret n = 0 := by\n  constructor\n  (· )?\w+\n  (· )?sorry\n`, u.read(file))
		hinted := answered[proved](u.run("prove", "--json", "--write", "--hint", "induction xs generalizing ys", "--using", "rev", "rev_length"), 0)
		require.Contains(t, u.read(file), "induction xs generalizing ys", hinted.Source)
		require.Zero(t, u.lake("env", "lean", file).status)
	})
}

func TestOneGoalAloneReadsOnlyItsFile(t *testing.T) {
	t.Parallel()
	const file = "Work/a b/Été.lean"
	u := newUser(t, map[string]string{
		file:               "theorem swap (a b : Nat) :\r\n    a + b = b + a := by\r\n  sorry\r\ntheorem Inner.other : 1 = 1 := sorry\r\n",
		"Work/Broken.lean": "theorem broken : nonsense 1 := sorry\n",
	})
	inFolder := u.program("prove", "Été.lean:1")
	inFolder.Dir = filepath.Join(u.dir, "Work", "a b")
	alone := u.finish(inFolder).must()
	require.Equal(t, "Été.lean:3:3: info: proved Work.«a b».Été:swap\n  omega\n", alone.stdout)
	require.NotContains(t, alone.stderr, "Broken")
	byName := u.program("prove", "swap", "--repo", u.dir)
	byName.Dir = u.home
	require.Equal(t, "Work/a b/"+alone.stdout, u.finish(byName).must().stdout)

	require.Len(t, decode[[]node.Listing](u.run("goals", "--json", "--file", "Work/a b", "--state", "proved")), 1)
	u.run("goals", "--state", "done").fails(2, "open")
	u.run("run", "--until-idle", "--workers", "1", "--goal", "other")
	require.Contains(t, u.run("apply", "--diff", file+":4").must().stdout, "+theorem Inner.other")

	u.run("prove", "swap", "--write").must()
	require.Equal(t, "theorem swap (a b : Nat) :\r\n    a + b = b + a := by\r\n  omega\r\ntheorem Inner.other : 1 = 1 := sorry\r\n", u.read(file))
}

func TestProveMendsABrokenProof(t *testing.T) {
	t.Parallel()
	const file, proof = "Work/A.lean", " (n : Nat) : n = n ∧ 0 + n = n := by\n  constructor -- mine\n  · rfl\n  · exact Nat.zero_add_gone n\n"
	const broken = "theorem plain" + proof + "theorem hinted" + proof
	u := newUser(t, map[string]string{file: broken})
	mended := decode[proved](u.run("prove", "--json", "--write", "plain"))
	require.True(t, mended.Recorded)
	require.Equal(t, "by\n  constructor -- mine\n  · rfl\n  · exact Nat.zero_add n", mended.Source)
	u.run("prove", "--write", "--hint", "exact (", "hinted").must()
	require.Equal(t, strings.ReplaceAll(broken, "_gone", ""), u.read(file))
}

func TestProveKeepsTheLemmasThatItInvents(t *testing.T) {
	t.Parallel()
	definition, _, _ := strings.Cut(oneGoalFile, "/--")
	u := newUser(t, map[string]string{"Work/A.lean": definition + "theorem rev_rev (xs : List α) : rev (rev xs []) [] = xs := by\n  sorry\n"})
	u.run("prove", "rev_rev", "--budget", "2m").must()

	stored, err := store.Open(filepath.Join(u.status().Data, datadir.StoreFolder))
	require.NoError(t, err)
	saved, err := stored.Load()
	require.NoError(t, errors.Join(err, stored.Close()))
	require.True(t, slices.ContainsFunc(saved.Records, func(record *crdt.Record) bool { return record.Kind == crdt.KindHints }))
}

func TestANodeThatFollowsUpstreamProvesWhatTheUserSees(t *testing.T) {
	t.Parallel()
	const file, shared = "Work/Basic.lean", "theorem shared (a b : Nat) : a + b = b + a := sorry\n"
	u := newUser(t, map[string]string{file: shared}).fork()
	running := u.start("run", "--follow", "--goal", "Nothing:*", "--workers", "1", "--no-lan")
	u.awaitStatus(func(s daemon.Status) bool { return s.Running && !s.Reading })
	u.write(file, "theorem mine : 2 = 2 := sorry\n"+shared)

	mine := answered[proved](u.run("prove", "--json", file+":1"), 0)
	require.Equal(t, "Work.Basic:mine", string(mine.Goal))
	require.False(t, mine.Recorded)
	u.run("prove", "--write", file+":2").must()
	require.Equal(t, "theorem mine : 2 = 2 := sorry\n"+strings.Replace(shared, "sorry", "by omega", 1), u.read(file))
	running.await(node.NoticeProved, 1) // once it holds in upstream's file too
}
