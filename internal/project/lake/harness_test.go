package lake

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

const budget = 10 * time.Second

const lakefile = `name = "p"
defaultTargets = ["P"]

[[lean_lib]]
name = "P"
globs = ["P.+"]
`

// checkout is a project on disk, with a pool on it and what the pool has reported.
type checkout struct {
	*Project
	dir     string
	options Options
	seen    map[string]node.File
}

// newProject opens the files as a Lake project, with a plain lakefile unless they bring one.
func newProject(t *testing.T, files map[string]string, from ...string) *checkout {
	t.Helper()
	dir := t.TempDir()
	if !slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return strings.Contains(name, "lakefile") }) {
		files["lakefile.toml"] = lakefile
	}
	writeFiles(t, dir, files)
	return open(t, Options{Dir: filepath.Join(dir, filepath.Join(from...)), Data: t.TempDir(), Trusted: true})
}

func open(t *testing.T, options Options) *checkout {
	t.Helper()
	p, err := Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return &checkout{Project: p, dir: p.Root().Repo, options: options, seen: map[string]node.File{}}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func (c *checkout) read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(c.dir, name))
	require.NoError(t, err)
	return string(text)
}

func (c *checkout) edit(t *testing.T, name, old, replacement string) {
	t.Helper()
	require.Contains(t, c.read(t, name), old)
	writeFiles(t, c.dir, map[string]string{name: strings.Replace(c.read(t, name), old, replacement, 1)})
}

// scan returns the paths that were reported.
func (c *checkout) scan(t *testing.T) []string {
	t.Helper()
	var paths []string
	require.NoError(t, c.Scan(t.Context(), func(f node.File) {
		c.seen[f.Path] = f
		paths = append(paths, f.Path)
	}))
	slices.Sort(paths)
	return slices.Compact(paths)
}

// goals returns those whose id is name, or name and a digest, in the order of their file.
func (c *checkout) goals(name string) []node.Goal {
	var goals []node.Goal
	for _, f := range c.seen {
		for _, goal := range f.Goals {
			if id, _, _ := strings.Cut(string(goal.Task), "#"); id == name {
				goals = append(goals, goal)
			}
		}
	}
	return goals
}

func (c *checkout) goal(t *testing.T, name string) node.Goal {
	t.Helper()
	goals := c.goals(name)
	require.Len(t, goals, 1, name)
	return goals[0]
}

func (c *checkout) attempt(t *testing.T, goal node.Goal) node.Result {
	t.Helper()
	result, err := c.open(t, project.Goal{Subject: goal.Subject}).Search(t.Context(), budget)
	require.NoError(t, err)
	return result
}

// fail makes an attempt that must find no proof. That uses up its budget, so it gets a short one.
func (c *checkout) fail(t *testing.T, goal node.Goal) node.Result {
	t.Helper()
	result := must(c.open(t, project.Goal{Subject: goal.Subject}).Search(t.Context(), 1200*time.Millisecond))(t)
	require.NotEqual(t, node.ResultProof, result.Kind, "%s: %s", goal.Task, result.Source)
	return result
}

func (c *checkout) prove(t *testing.T, goal node.Goal) project.Proof {
	t.Helper()
	result := c.attempt(t, goal)
	require.Equal(t, node.ResultProof, result.Kind, "%s: %s", goal.Task, result.Lesson)
	return project.Proof{Goal: goal.Subject, Source: result.Source}
}

func (c *checkout) place(t *testing.T, goal node.Goal, source string) verify.Verdict {
	t.Helper()
	check, err := c.open(t, project.Goal{Subject: goal.Subject}).Place(t.Context(), []byte(source), nil)
	require.NoError(t, err)
	return check.Verdict
}

// fill writes the patch too.
func (c *checkout) fill(t *testing.T, proofs ...project.Proof) project.Patch {
	t.Helper()
	patch, err := c.Fill(t.Context(), proofs)
	require.NoError(t, err)
	require.NoError(t, patch.Write(c.dir))
	return patch
}

// requireBuilds runs Lake as a user would, with warnings fatal.
func (c *checkout) requireBuilds(t *testing.T, targets ...string) {
	t.Helper()
	lake := exec.CommandContext(t.Context(), c.lean.Bin("lake"), append([]string{"build", "--wfail"}, targets...)...)
	lake.Dir, lake.Env = c.root.Lake, c.lean.Env()
	out, err := lake.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func by(goal node.Goal, source string) project.Proof {
	return project.Proof{Goal: goal.Subject, Source: []byte(source)}
}

func subjects(goals []node.Goal) []crdt.Subject {
	var all []crdt.Subject
	for _, goal := range goals {
		all = append(all, goal.Subject)
	}
	return all
}

var accepted = verify.Verdict{Outcome: verify.Accept}

func requireRejected(t *testing.T, verdict verify.Verdict, reason string) {
	t.Helper()
	require.Equal(t, verify.Reject, verdict.Outcome, verdict.Reason)
	require.Contains(t, verdict.Reason, reason)
}
