package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/bench/mathlib"
	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

const unsorryLibraries = `[[lean_lib]]
name = "UnsorryLibrary"
srcDir = "library"
globs = ["Unsorry.+"]
[[lean_lib]]
name = "UnsorryGoals"
globs = ["goals.+"]
`

// easyGoal is a statement that omega closes, or simp with the library's lemmas. One in 25 needs
// library search instead, so that the index is computed and used.
func easyGoal(number int) string {
	statements := []string{
		"(a b : ℕ) (h : a ≤ b) : a < b + %d + 1",
		"(l : List ℕ) : Degree%[1]d.of (l.reverse.map (· + 1)) = Degree%[1]d.of l",
	}
	if number%25 == 24 {
		statements = []string{
			"{α : Type} [Preorder α] (s t : Set α) : Hull%[1]d.of (s ∩ t) ⊆ Hull%[1]d.of s",
			"(a b : ℕ) (h : a ≤ b) : Weight%[1]d.of a ≤ Weight%[1]d.of b",
		}
	}
	const copies = 4000 // of each topic in the library, at least
	return fmt.Sprintf("theorem easy_%d %s := by\n  sorry\n", number, fmt.Sprintf(statements[number%len(statements)], number%copies))
}

// unsorryOnMathlib has as many proved goals as open ones. Their files still say sorry.
func (b *bench) unsorryOnMathlib(ctx context.Context) {
	files := map[string]string{"lakefile.toml": unsorryLibraries}
	for number := range 2 * b.files {
		id, status := fmt.Sprint("easy-", number), "open"
		if number >= b.files {
			status = "archived"
		}
		files["goals/"+id+".aisp"] = fmt.Sprintf(unsorryRecord, id, status, 0)
		files["goals/"+id+".lean"] = "import Mathlib\n\n" + easyGoal(number)
	}
	b.onMathlib(ctx, "unsorry's layout", files)
}

func (b *bench) lakeOnMathlib(ctx context.Context) {
	b.onMathlib(ctx, "Lake project, `lake query`", b.moduleFiles())
}

// olderLakeOnMathlib measures a qedmesh that takes this Lean for one before 4.33.
func (b *bench) olderLakeOnMathlib(ctx context.Context) {
	older := *b
	older.qedmesh = filepath.Join(b.scratch, "qedmesh-setup-file")
	const setting = "-X github.com/qedmesh/qedmesh/internal/project/lake.querySince=9"
	finish(exec.CommandContext(ctx, "go", "build", "-C", "..", "-ldflags", setting, "-o", older.qedmesh, "./cmd/qedmesh"))
	older.onMathlib(ctx, "Lake project, `lake setup-file`", b.moduleFiles())
}

// moduleFiles gives the last two files headers of their own, since one header is never asked about with `lake query`.
func (b *bench) moduleFiles() map[string]string {
	files := map[string]string{"lakefile.toml": "[[lean_lib]]\nname = \"Work\"\nglobs = [\"Work.+\"]\n"}
	for number := range b.files - 2 {
		files[fmt.Sprintf("Work/Part%d/Easy%d.lean", number/50, number)] = "module\n\npublic import Mathlib\n\npublic " + easyGoal(number)
	}
	files["Work/Rest/One.lean"] = "import Mathlib.Init\n\n" + easyGoal(0)
	files["Work/Rest/Two.lean"] = "import Mathlib.Init\nimport Std\n\n" + easyGoal(0)
	return files
}

// onMathlib proves the goals of a project that requires the generated library, and applies the proofs.
func (b *bench) onMathlib(ctx context.Context, name string, files map[string]string) {
	library := must.Get(mathlib.Open(ctx, b.lean))
	project := b.newProject(maps.Clone(files))
	must.Do(fsutil.WriteFiles(project, map[string]string{"lakefile.toml": "name = \"work\"\n" + mathlib.Requirement + files["lakefile.toml"]}))
	must.Do(library.AddTo(project))
	importing, u, calls := b.importTime(ctx, library), b.newUser(project), b.newLakeLog()
	run := proveAll(calls.watch(u.invoke(ctx, "run", "--until-idle")))
	if len(run.proved) != b.files {
		must.Failf("%d of %d goals were proved", len(run.proved), b.files)
	}
	first := within(name+": the first proof", run.first.wall, 10*time.Second+2*importing.wall)
	first.ours += fmt.Sprintf(" (%s of CPU)", brief(run.first.cpu))
	first.against = fmt.Sprintf("importing: %s (%s of CPU)", brief(importing.wall), brief(importing.cpu))
	b.add(first,
		within(fmt.Sprintf("Each of the other %d, in CPU time", b.files-run.early), (run.last.cpu-run.first.cpu)/time.Duration(b.files-run.early), 300*time.Millisecond),
		row{work: "The node's own memory", ours: fmt.Sprint(run.last.memory>>20, " MB"), target: "under 200 MB", met: run.last.memory < 200<<20})

	applied := run.proved[:min(b.applied, b.files)]
	if len(applied) > 0 {
		output, spent := finish(calls.watch(u.invoke(ctx, append([]string{"apply"}, applied...)...)))
		if !strings.Contains(strings.Join(strings.Fields(string(output)), ""), `"left_out":[]`) {
			must.Failf("apply left proofs out: %.2000s", output)
		}
		b.add(row{work: fmt.Sprintf("Applying %d proofs", len(applied)), ours: fmt.Sprintf("%s (%s of CPU)", brief(spent.wall), brief(spent.cpu))})
	}
	commands := calls.commands()
	b.add(row{work: "Calls of Lake in all, builds aside", ours: fmt.Sprintf("%d: %s", len(commands), strings.Join(commands, ", ")), target: "at most 10", met: len(commands) <= 10})
}

// importTime is what `lean` takes for a file that only imports the library, once that is in the page cache.
func (b *bench) importTime(ctx context.Context, library mathlib.Library) (spent cost) {
	for range 2 {
		cmd := b.command(ctx, b.scratch, b.lean.Bin("lean"), "--stdin")
		cmd.Env, cmd.Stdin = append(cmd.Env, "LEAN_PATH="+library.SearchPath()), strings.NewReader("import Mathlib\n")
		_, spent = finish(cmd)
	}
	return spent
}

// proving is what a node had cost at its first proof that imports the whole library, and at its last. The memory is the node's own peak.
type proving struct {
	first, last cost
	proved      []string
	early       int // how many were proved by the first
}

func proveAll(cmd *exec.Cmd) (run proving) {
	started := time.Now()
	watch(cmd, func(e event) bool {
		if e.Event == "proved" {
			run.last = costSoFar(cmd)
			run.last.wall, run.proved = time.Since(started), append(run.proved, e.Goal)
			if run.first.wall == 0 && !strings.HasPrefix(e.Goal, "Work.Rest.") { // those import little
				run.first, run.early = run.last, len(run.proved)
			}
		}
		return true
	})
	return run
}

// lakeLog is a folder with a git that notes who calls it. Lake asks git about the library each time that it starts.
type lakeLog string

func (b *bench) newLakeLog() lakeLog {
	dir := must.Get(os.MkdirTemp(b.scratch, "git"))
	script := fmt.Sprintf("#!/bin/sh\ncat /proc/$PPID/cmdline >%q/$PPID.call\nexec %q \"$@\"\n", dir, must.Get(exec.LookPath("git")))
	must.Do(os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700))
	return lakeLog(dir)
}

func (l lakeLog) watch(cmd *exec.Cmd) *exec.Cmd {
	for _, entry := range cmd.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			cmd.Env = append(cmd.Env, "PATH="+string(l)+string(filepath.ListSeparator)+path) // the last one counts
		}
	}
	return cmd
}

// commands returns the subcommand of each call of Lake but `lake build`.
func (l lakeLog) commands() (commands []string) {
	for _, call := range must.Get(filepath.Glob(filepath.Join(string(l), "*.call"))) {
		words := slices.DeleteFunc(strings.Split(string(must.Get(os.ReadFile(call))), "\x00"), func(word string) bool { return strings.HasPrefix(word, "-") })
		if filepath.Base(words[0]) == "lake" && words[1] != "build" {
			commands = append(commands, words[1])
		}
	}
	slices.Sort(commands)
	return commands
}
