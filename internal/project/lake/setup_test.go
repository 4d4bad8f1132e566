package lake

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// logLake has the project run the real Lake through a script, and returns what yields the commands since it was last called.
func (c *checkout) logLake(t *testing.T) (commands func() []string) {
	t.Helper()
	root := t.TempDir()
	log := filepath.Join(root, "log")
	writeFiles(t, root, map[string]string{
		"log":      "",
		"bin/lake": fmt.Sprintf("#!/bin/sh\necho \"$3\" >>%q\nLEAN_SYSROOT=%q exec %q \"$@\"\n", log, c.lean.Root, c.lean.Bin("lake")),
	})
	require.NoError(t, os.Chmod(filepath.Join(root, "bin/lake"), 0o700))
	c.lake.lean.Root = root
	return func() []string {
		said := must(os.ReadFile(log))(t)
		require.NoError(t, os.Truncate(log, 0))
		return strings.Fields(string(said))
	}
}

func (c *checkout) setupOf(t *testing.T, path string, companions ...string) setup {
	t.Helper()
	tree := must(c.snapshot(t.Context()))(t)
	var others []*source
	for _, other := range companions {
		others = append(others, tree.sources[other])
	}
	return must(c.setups.of(t.Context(), tree, tree.sources[path], others))(t)
}

const twoLibraries = `name = "p"
[[lean_lib]]
name = "Base"
[[lean_lib]]
name = "P"
srcDir = "src"
globs = "P.+"
leanOptions = { autoImplicit = false }
moreLeanArgs = ["-DmaxRecDepth=99"]
[[lean_lib]]
name = "Odd"
srcDir = "src"
roots = ["P.Odd"]
`

func TestLakeIsAskedOncePerHeaderAndLibrary(t *testing.T) {
	t.Parallel()
	const hole = "import Base\nexample : True := sorry\n"
	c := newProject(t, map[string]string{
		"lakefile.toml": twoLibraries, ManifestName: emptyManifest, "Base.lean": "prelude\n",
		"src/P/A.lean": hole, "src/P/Deep/b-1.lean": hole, "src/P/Odd.lean": hole, "src/P/Odd/C.lean": hole, "loose/D.lean": hole, "E.lean": hole,
	})
	commands := c.logLake(t)
	for _, library := range []map[string]string{
		{"src/P/A.lean": "P.A", "src/P/Deep/b-1.lean": "P.Deep.«b-1»"},
		{"src/P/Odd.lean": "P.Odd", "src/P/Odd/C.lean": "P.Odd.C"},
		{"loose/D.lean": "loose.D", "E.lean": "E"},
	} {
		for path, module := range library {
			got := c.setupOf(t, path)
			require.Equal(t, module, got.Name)
			require.Equal(t, []string{"Base"}, slices.Collect(got.ImportArts.Modules()))
			inP := library["src/P/A.lean"] != ""
			require.Equal(t, inP, got.Options["autoImplicit"] != nil, path)
			require.Equal(t, inP, got.Options["maxRecDepth"] != nil, path)
		}
		require.Equal(t, []string{"setup-file", "--verbose"}, commands())
	}

	c.edit(t, "src/P/A.lean", "sorry", "trivial")
	c.setupOf(t, "src/P/A.lean")
	require.Empty(t, commands(), "no header imports that file")

	c.edit(t, "Base.lean", "prelude", "prelude ")
	c.edit(t, "Base.lean", "prelude ", "prelude")
	c.setupOf(t, "src/P/A.lean")
	require.Equal(t, []string{"setup-file"}, commands(), "the edit may have been built")
}

func TestBothRoutesGiveTheSameSetups(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"lakefile.lean": "import Lake\nopen Lake DSL\npackage p\n#eval IO.println \"{}\"\nlean_lib P where globs := #[.submodules `P]\n",
		ManifestName:    emptyManifest, "P/Base.lean": "prelude\n",
		"P/A.lean": "import P.Base\n", "P/B.lean": "import P.Base\n", "P/C.lean": "", "P/D.lean": "",
	}
	paths := []string{"P/A.lean", "P/B.lean", "P/C.lean", "P/D.lean"}
	c := newProject(t, files)
	commands := c.logLake(t)
	all := func() (setups []worker.Setup) {
		for _, path := range paths {
			setups = append(setups, c.setupOf(t, path, paths...).Setup)
		}
		return setups
	}
	byQuery := all()
	require.Equal(t, []string{"translate-config", "query"}, commands())
	c.setups.known.Purge()
	c.lake.lean.Version = "4.30.0"
	require.Equal(t, byQuery, all())
	require.Equal(t, []string{"setup-file", "setup-file"}, commands())
}

func TestOneSetupServesAModuleAndItsJudge(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		ManifestName:    emptyManifest,
		"P/Hidden.lean": "module\npublic theorem hidden : 1 < 2 := by decide\n",
		"P/Base.lean":   "module\nimport P.Hidden\npublic theorem shown : 1 < 2 := hidden\ndef secret := 1\n",
		"P/A.lean":      "module\nimport P.Base\ntheorem a : 1 < 2 := sorry\n",
	})
	commands := c.logLake(t)
	c.scan(t)
	require.Equal(t, accepted, c.place(t, c.goal(t, "P.A:a"), "exact shown"))
	requireRejected(t, c.place(t, c.goal(t, "P.A:a"), "exact hidden"), "hidden")
	require.Equal(t, []string{"setup-file", "build"}, commands(), "the build looks for broken proofs in the other files")
}

// largeSetup is a line as Lake prints it for a file that imports so many modules.
func largeSetup(name string, modules int) string {
	arts := map[string][]string{}
	for i := range modules {
		arts[fmt.Sprint("M", i)] = slices.Repeat([]string{fmt.Sprint(strings.Repeat("/folder", 20), i)}, 5)
	}
	line, _ := json.Marshal(map[string]any{"name": name, "importArts": arts})
	return string(line) + "\n"
}

func TestABatchOfLargeSetupsIsReadWhole(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"setup.json": largeSetup("A", 8500)})
	const count = 12 // more bytes than a program's output may have
	c.logLake(t)
	script := "#!/bin/sh\necho noise\n" + strings.Repeat("cat setup.json\n", count)
	require.NoError(t, os.WriteFile(c.lake.lean.Bin("lake"), []byte(script), 0o700))
	answers, _, err := c.lake.askSetups(t.Context(), invocation{}, count)
	require.NoError(t, err)
	require.Len(t, answers, count)
	require.Len(t, slices.Collect(answers[0].ImportArts.Modules()), 8500)

	_, err = c.lake.run(t.Context(), c.dir)
	require.ErrorIs(t, err, sandbox.ErrOutputCut, "as a log it is too long")
}

func TestASetupThatIsCutOffIsAnErrorOfItsOwn(t *testing.T) {
	line := largeSetup("A", 10)
	for _, c := range []struct {
		output string
		limit  int
	}{{line + line[:100], len(line)}, {line + line, len(line) - 1}} {
		reader := setupReader{wanted: 1, limit: c.limit}
		_, _ = reader.Write([]byte(c.output))
		_, err := reader.answers()
		require.ErrorIs(t, err, sandbox.ErrOutputCut)
	}
}

func FuzzSetupReader(f *testing.F) {
	f.Add("noise\n"+largeSetup("A", 1)+largeSetup("B", 2), 7)
	f.Add("{\"importArts\": null}\n\n{", 0)
	f.Fuzz(func(t *testing.T, output string, split int) {
		whole, parts := setupReader{wanted: 2, limit: 4000}, setupReader{wanted: 2, limit: 4000}
		split = min(max(split, 0), len(output))
		_, _ = whole.Write([]byte(output))
		_, _ = parts.Write([]byte(output[:split]))
		_, _ = parts.Write([]byte(output[split:]))
		want, wantErr := whole.answers()
		got, err := parts.answers()
		require.Equal(t, want, got)
		require.Equal(t, wantErr == nil, err == nil)
	})
}

func TestOnlySetupsThatLeanHasFinishedWithAreSwept(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/Done.lean": "prelude\n", ".lake/build/ir/P/Running.setup.json": ""})
	c.build(t)
	ir := filepath.Join(c.dir, ".lake/build/ir/P")
	require.FileExists(t, filepath.Join(ir, "Done.setup.json"))
	sweepSetups(c.dir)
	require.NoFileExists(t, filepath.Join(ir, "Done.setup.json"))
	require.FileExists(t, filepath.Join(ir, "Running.setup.json"))
}
