package lake

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

func TestScanFollowsEdits(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/Base.lean": "def limit := 3\ndef spare := 0\ndef small : Fin 3 := ⟨1, sorry⟩\n",
		"P/Use.lean": `import P.Base
theorem low : limit < 9 := sorry
theorem parts (n : Nat) : n ≤ n ∧ n < n + 1 := by
  have h : n ≤ n := by sorry
  exact ⟨h, sorry⟩
theorem tainted : small.val = 1 := sorry
`,
	})
	require.Equal(t, []string{"P/Base.lean", "P/Use.lean"}, c.scan(t))
	require.Empty(t, c.scan(t))
	before := c.seen["P/Use.lean"].Goals
	require.NotEmpty(t, before[3].Blocker)

	// Another process finds it all in the cache.
	options := c.options
	options.Supervisor = &sandbox.Supervisor{}
	again := open(t, options)
	again.scan(t)
	require.Equal(t, c.seen, again.seen)
	require.Zero(t, options.Supervisor.Usage(), "it started a process")
	again.prove(t, before[0])

	// Unrelated edits, and filling a neighbour and a blocker, change no id or binding.
	c.edit(t, "P/Base.lean", "spare := 0", "spare := 1")
	c.edit(t, "P/Base.lean", "sorry", "by decide")
	c.edit(t, "P/Use.lean", "theorem low", "\n-- A comment.\ntheorem other : True := trivial\ntheorem low")
	c.edit(t, "P/Use.lean", "by sorry", "by omega")
	c.scan(t)
	after := c.seen["P/Use.lean"].Goals
	require.Empty(t, c.seen["P/Base.lean"].Goals)
	require.Equal(t, subjects([]node.Goal{before[0], before[2], before[3]}), subjects(after))
	require.NotEqual(t, before[0].Context, after[0].Context)
	require.Empty(t, after[2].Blocker)
	c.prove(t, after[2])

	// An imported definition is part of the binding, and no worker answers from the old one.
	c.edit(t, "P/Base.lean", "limit := 3", "limit := 10")
	require.Equal(t, []string{"P/Use.lean"}, c.scan(t))
	low := c.goal(t, "P.Use:low")
	require.NotEqual(t, before[0].Binding, low.Binding)
	require.Equal(t, node.ResultRefutation, c.attempt(t, low).Kind)
	_, err := c.Hole(t.Context(), project.Goal{Subject: before[0].Subject})
	require.ErrorIs(t, err, ErrNoGoal)

	require.NoError(t, os.RemoveAll(filepath.Join(c.dir, ".lake")))
	require.Equal(t, accepted, c.place(t, c.goal(t, "P.Use:parts"), "omega"), "after lake clean")

	require.NoError(t, os.Remove(filepath.Join(c.dir, "P/Use.lean")))
	require.Equal(t, []string{"P/Use.lean"}, c.scan(t))
	require.Empty(t, c.seen["P/Use.lean"].Goals)
}

func TestLakefileLeanInASubfolder(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		".git/HEAD":            "",
		"shared/lakefile.toml": "name = \"shared\"\n[[lean_lib]]\nname = \"Shared\"\n",
		"shared/Shared.lean":   "def two := 2\ntheorem theirs : two = 2 := sorry\n",
		"my proofs/lakefile.lean": `import Lake
open Lake DSL
package p
require shared from ".." / "shared"
@[default_target] lean_lib P where
  srcDir := "src"
  globs := #[.submodules ` + "`P" + `]
  leanOptions := #[⟨` + "`autoImplicit" + `, false⟩]
`,
		"my proofs/src/P/Café au lait.lean": "import Shared\ntheorem a : two = 2 := sorry\n",
		"my proofs/src/P/Strict.lean":       "theorem b : n + 0 = (n : Nat) := sorry\n",
		"my proofs/scripts/loose.lean":      "import Shared\ntheorem c : 0 < two := sorry\n",
	}, "my proofs/src")
	require.Equal(t, []string{"my proofs/scripts/loose.lean", "my proofs/src/P/Café au lait.lean", "my proofs/src/P/Strict.lean"}, c.scan(t))
	require.Contains(t, c.seen["my proofs/src/P/Strict.lean"].Problem, "Unknown identifier `n`", "the library's options apply")

	patch := c.fill(t, c.prove(t, c.goal(t, "P.«Café au lait»:a")), c.prove(t, c.goal(t, "scripts.loose:c")))
	require.Empty(t, patch.LeftOut)
	require.Len(t, patch.Edits, 2)
	require.Equal(t, "import Shared\ntheorem a : two = 2 := by rfl\n", c.read(t, "my proofs/src/P/Café au lait.lean"))
}

func TestPrecompiledModulesAreLoaded(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"lakefile.toml": "precompileModules = true\n" + lakefile,
		// Only native code can run this.
		"P/Native.lean": `@[export p_double] def doubleImpl (n : Nat) : Nat := 2 * n
@[extern "p_double"] opaque double : Nat → Nat
`,
		"P/Use.lean": "import P.Native\n#guard double 2 == 4\ntheorem t : double 1 = double 1 := sorry\n",
	})
	c.scan(t)
	require.Empty(t, c.seen["P/Use.lean"].Problem)
	c.prove(t, c.goal(t, "P.Use:t"))
}

func TestAnUntrustedCheckoutIsBuiltInTheSandbox(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"lakefile.toml": lakefile,
		"P/Base.lean":   "def one := 1\n#eval discard (IO.FS.writeFile \"marker\" \"\").toBaseIO\n",
		"P/Use.lean":    "import P.Base\ntheorem t : one = 1 := sorry\n",
	})
	c := open(t, Options{Dir: dir, Data: t.TempDir()})
	c.scan(t)
	require.Empty(t, c.seen["P/Use.lean"].Problem)
	require.Len(t, c.fill(t, c.prove(t, c.goal(t, "P.Use:t"))).Filled, 1)
	require.NoFileExists(t, filepath.Join(dir, "marker"))

	// A .lake that the repository brings as a link opens no folder to the build.
	require.NoError(t, os.RemoveAll(filepath.Join(dir, ".lake")))
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(dir, ".lake")))
	writeFiles(t, dir, map[string]string{"P/New.lean": "import P.Use\nexample : True := sorry\n"})
	require.ErrorContains(t, c.Scan(t.Context(), func(node.File) {}), "not a plain folder")
}

func TestABrokenLakefileIsOneUsageError(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"lakefile.toml": "name = ", "P/A.lean": "example : True := sorry"})
	err := c.Scan(t.Context(), func(node.File) { t.Error("a file was blamed") })
	require.ErrorContains(t, err, "lakefile.toml:1")
	require.Equal(t, fault.Misuse, fault.StatusOf(err))

	writeFiles(t, c.dir, map[string]string{"lakefile.toml": lakefile})
	require.Equal(t, []string{"P/A.lean"}, c.scan(t))
}

func TestLocate(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	writeFiles(t, dir, map[string]string{
		"one/.git/HEAD": "", "one/lean/lakefile.toml": "", "one/lean/P/A.lean": "", "one/lean/docs/lakefile.toml": "",
		"two/.git/HEAD": "", "two/a/lakefile.lean": "", "two/b/lakefile.toml": "",
		"bare/lakefile.toml": "", "none/.git/HEAD": "",
	})
	at := func(path string) string { return filepath.Join(dir, path) }
	for from, want := range map[string]Root{
		"one": {at("one"), at("one/lean")}, "one/lean/P": {at("one"), at("one/lean")},
		"two/b": {at("two"), at("two/b")}, "bare": {at("bare"), at("bare")},
	} {
		root, err := Locate(at(from))
		require.NoError(t, err)
		require.Equal(t, want, root)
	}
	for from, want := range map[string]string{
		"two": "several Lake projects", "none": "not in a Lake project", ".": "not in a Lake project", "absent": "no such file",
	} {
		_, err := Locate(at(from))
		require.ErrorContains(t, err, want)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func TestAListingServesUntilAFileChanges(t *testing.T) {
	c := newProject(t, map[string]string{"P/A.lean": "theorem a : 1 = 1 := sorry\n", "P/B.lean": "theorem b : 2 = 2 := sorry\n"})
	c.scan(t)
	options := c.options
	options.ListOnly = true

	listed := open(t, options)
	listed.scan(t)
	require.Equal(t, c.seen, listed.seen)
	require.Empty(t, listed.files, "no file's reading was needed")
	require.Empty(t, listed.scan(t))

	c.edit(t, "P/B.lean", "sorry", "rfl")
	later := open(t, options)
	require.Equal(t, []string{"P/A.lean"}, later.scan(t))
	require.Equal(t, []string{"P/B.lean"}, listed.scan(t))
	require.Empty(t, listed.goals("P.B:b"))
}

func TestReadingsOfFilesThatWentBetweenRunsAreRemoved(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/Kept.lean": "theorem kept : True := sorry\n", "P/Gone.lean": "theorem gone : True := sorry\n", "P/Filled.lean": "theorem filled : True := sorry\n",
	})
	c.scan(t)
	readings := filepath.Join(c.data, readingsFolder, "*.json")
	require.Len(t, must(filepath.Glob(readings))(t), 3)
	require.NoError(t, os.Remove(filepath.Join(c.dir, "P", "Gone.lean")))
	c.edit(t, "P/Filled.lean", "sorry", "trivial")

	again := open(t, Options{Dir: c.dir, Data: c.data, Trusted: true})
	again.scan(t)
	require.Equal(t, []string{again.cachePath(again.tree.sources["P/Kept.lean"])}, must(filepath.Glob(readings))(t))
}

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
		if s.spellsHole {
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
