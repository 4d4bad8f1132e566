package follow_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

type files = map[string]string

// world is an upstream, a user's clone of it, and a node that follows.
type world struct {
	testing.TB
	upstream, clone git.Repo
	options         follow.Options
	told            []string
	downloaded      downloads.Counter

	checkout *follow.Checkout
	project  *follow.Project
	files    map[string]node.File
	merged   []crdt.Task
	opened   int
}

func newWorld(t testing.TB, content files) *world {
	content["lean-toolchain"], content[".gitignore"] = "leanprover/lean4:v4.33.0\n", ".lake/\n"
	w := &world{TB: t, upstream: gittest.New(t, content)}
	w.clone = gittest.Clone(t, w.upstream.Dir)
	w.options = follow.Options{
		Upstream: &follow.Upstream{Clone: w.clone, URL: w.upstream.Dir, Branch: "main"},
		Dir:      filepath.Join(t.TempDir(), "données du nœud"), Project: ".", Supervisor: &sandbox.Supervisor{},
		Tell: func(text string) { w.told = append(w.told, text) },
	}
	w.options.Warn = w.options.Tell
	return w
}

func (w *world) open() {
	w.options.Upstream = &follow.Upstream{Clone: w.clone, URL: w.upstream.Dir, Branch: "main"}
	var err error
	w.checkout, err = follow.Open(downloads.CountedIn(w.Context(), &w.downloaded), w.options)
	require.NoError(w, err)
}

// start starts the node, or starts it again.
func (w *world) start() {
	w.open()
	options := lake.Options{Dir: w.checkout.ProjectDir(), Data: w.options.Dir, Shared: w.checkout.Shared()}
	open := func(ctx context.Context) (project.Project, error) {
		w.opened++
		if _, ok := unsorry.Detect(options.Dir); ok {
			return unsorry.Open(unsorry.Options{Lake: options}), nil
		}
		return lake.Open(ctx, options)
	}
	goals, err := w.checkout.Project(w.Context(), open, func(tasks []crdt.Task) { w.merged = append(w.merged, tasks...) })
	require.NoError(w, err)
	w.Cleanup(func() { require.NoError(w, goals.Close()) })
	w.project, w.files = goals, map[string]node.File{}
}

// scan fetches, and returns every open goal and what was announced as merged on the way.
func (w *world) scan() (open map[crdt.Task]node.Goal, merged []crdt.Task) {
	_, _ = w.options.Upstream.Fetch(w.Context()) // some tests take upstream away
	require.NoError(w, w.project.Scan(w.Context(), func(file node.File) { w.files[file.Path] = file }))
	open = map[crdt.Task]node.Goal{}
	for _, file := range w.files {
		for _, goal := range file.Goals {
			open[goal.Task] = goal
		}
	}
	merged, w.merged = w.merged, nil
	return open, slices.Compact(slices.Sorted(slices.Values(merged)))
}

func tasks(goals map[crdt.Task]node.Goal) []crdt.Task { return slices.Sorted(maps.Keys(goals)) }

const lakefile = "name = \"p\"\n[[lean_lib]]\nname = \"P\"\nglobs = [\"P.+\"]\n"

func TestALakeProjectIsFollowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{
		"lakefile.toml": lakefile,
		"P/A.lean":      "theorem proved : 1 = 1 := sorry\ntheorem restated : 2 = 2 := sorry\ntheorem deleted : 3 = 3 := sorry\n",
		"P/B.lean":      "namespace N\ntheorem later : 4 = 4 := sorry\nend N\n",
	})
	gittest.Commit(t, w.clone, files{"P/Mine.lean": "theorem mine : 5 = 5 := sorry\n"})
	userHead := gittest.Run(t, w.clone, "for-each-ref", "refs/heads", "refs/remotes")
	w.start()
	before, _ := w.scan()
	require.Equal(t, []crdt.Task{"P.A:deleted", "P.A:proved", "P.A:restated", "P.B:N.later"}, tasks(before))

	head := gittest.Commit(t, w.upstream, files{
		"P/A.lean": "theorem proved : 1 = 1 := rfl\ntheorem restated : 2 = 1 + 1 := sorry\n-- theorem deleted : 3 = 3 := rfl\ntheorem fresh : 6 = 6 := sorry\n",
	})
	require.NoError(t, w.project.At(t.Context(), func(at git.ID) error {
		require.Equal(t, head, at)
		require.Equal(t, []crdt.Task{"P.A:proved"}, w.merged)
		return nil
	}))
	after, _ := w.scan()
	require.Equal(t, []crdt.Task{"P.A:fresh", "P.A:restated", "P.B:N.later"}, tasks(after))
	require.NotEqual(t, before["P.A:restated"].Binding, after["P.A:restated"].Binding)
	require.Equal(t, before["P.B:N.later"].Binding, after["P.B:N.later"].Binding)

	gittest.Commit(t, w.upstream, files{"P/B.lean": "namespace N\ntheorem later : 4 = 4 := rfl\nend N\n"})
	w.start()
	_, merged := w.scan()
	require.Equal(t, []crdt.Task{"P.A:proved", "P.B:N.later"}, merged, "one was merged while the node was off")

	require.Empty(t, gittest.Run(t, w.clone, "status", "--porcelain", "--ignored"))
	require.Equal(t, userHead, gittest.Run(t, w.clone, "for-each-ref", "refs/heads", "refs/remotes"))
}

func record(id, status string) string {
	return "𝔸5.1.goal." + id + "@2026-01-02\n⟦Ω:Goal⟧{id≜" + id + "; phase≜prove; status≜" + status + "; sha≜∅}\n⟦Ε⟧⟨⟩\n"
}

func unsorryGoals(ids ...string) files {
	content := files{}
	for _, id := range ids {
		content["goals/"+id+".aisp"], content["goals/"+id+".lean"] = record(id, "open"), "theorem "+id+" : True := sorry\n"
	}
	return content
}

func TestUnsorrysRecordsSayWhatWasMerged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, unsorryGoals("a", "b", "c"))
	w.start()
	w.scan()
	gittest.Commit(t, w.upstream, files{"goals/a.aisp": record("a", "proved"), "goals/b.aisp": record("b", "blocked")})
	open, merged := w.scan()
	require.Equal(t, []crdt.Task{"c"}, tasks(open))
	require.Equal(t, []crdt.Task{"a"}, merged)
	_, merged = w.scan()
	require.Empty(t, merged)

	gittest.Run(t, w.upstream, "reset", "--hard", "HEAD~")
	open, _ = w.scan()
	require.Equal(t, []crdt.Task{"a", "b", "c"}, tasks(open), "upstream's history was rewritten")
}

func TestTheProjectStartsAfreshOnANewToolchain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, unsorryGoals("a", "b"))
	w.start()
	before, _ := w.scan()
	gittest.Commit(t, w.upstream, files{"lean-toolchain": "leanprover/lean4:v4.34.0\n", "goals/b.aisp": record("b", "blocked")})
	after, _ := w.scan()
	require.Equal(t, 2, w.opened)
	require.Equal(t, []crdt.Task{"a"}, tasks(after))
	require.NotEqual(t, before["a"].Binding, after["a"].Binding)
}

func TestAnOutageIsToldOnceAndTheNodeGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, unsorryGoals("a"))
	w.start()
	require.NoError(t, os.Rename(w.upstream.Dir, w.upstream.Dir+".away"))
	ticks := make(chan time.Time)
	watching, stop := context.WithCancel(t.Context())
	go func() {
		for range 4 {
			ticks <- time.Time{}
		}
		stop()
	}()
	w.options.Upstream.Watch(watching, ticks, func() { t.Error("nothing was fetched") }, w.options.Tell)
	require.Len(t, w.told, 1)
	require.Error(t, w.project.At(t.Context(), func(git.ID) error { return nil }))

	w.start()
	open, _ := w.scan()
	require.Equal(t, []crdt.Task{"a"}, tasks(open))
	w.options.Dir = t.TempDir()
	_, err := follow.Open(t.Context(), w.options)
	require.ErrorContains(t, err, "fetch main of")
}

func TestTenNodesShareOneClone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, unsorryGoals("a"))
	gittest.Run(t, w.clone, "sparse-checkout", "set", "nothing")
	gittest.Commit(t, w.upstream, unsorryGoals("b"))
	// The user is in the middle of a commit.
	require.NoError(t, os.WriteFile(filepath.Join(w.clone.Dir, ".git/index.lock"), nil, 0o600))
	var nodes errgroup.Group
	for range 10 {
		options := w.options
		options.Dir, options.Upstream = t.TempDir(), &follow.Upstream{Clone: w.clone, URL: w.upstream.Dir, Branch: "main"}
		nodes.Go(func() error {
			checkout, err := follow.Open(t.Context(), options)
			if err == nil {
				_, err = os.Stat(filepath.Join(checkout.Dir(), "goals/b.lean"))
			}
			return err
		})
	}
	require.NoError(t, nodes.Wait())
	require.NoDirExists(t, filepath.Join(w.clone.Dir, "goals"))
}

func TestACheckoutCutShortByACrashIsMended(t *testing.T) {
	t.Parallel()
	w := newWorld(t, unsorryGoals("a"))
	w.open()
	require.NoError(t, fsutil.WriteFiles(w.options.Dir, files{"index.lock": "", "tree/goals/stray.lean": "", "tree/goals/a.lean": "half", "checkout.json": `{"version":1,"state":{}}`}))
	w.start()
	open, _ := w.scan()
	require.Equal(t, []crdt.Task{"a"}, tasks(open))
	require.NoFileExists(t, filepath.Join(w.checkout.Dir(), "goals/stray.lean"))

	require.NoError(t, os.WriteFile(filepath.Join(w.options.Dir, "checkout.json"), []byte(`{"version":2,"state":[]}`), 0o600))
	_, err := follow.Open(t.Context(), w.options)
	require.Equal(t, fault.Misuse, fault.StatusOf(err))
}

func TestUpstreamsLinksLeadNowhereOutside(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"a": ""})
	for name, target := range (files{"inside": "a", "absolute": t.TempDir(), "above": "../index", "chain": "above", "git": ".git"}) {
		require.NoError(t, os.Symlink(target, filepath.Join(w.upstream.Dir, name)))
	}
	gittest.Commit(t, w.upstream, nil)
	w.open()
	left, err := fs.Glob(os.DirFS(w.checkout.Dir()), "[a-z]*")
	require.NoError(t, err)
	require.Equal(t, []string{"a", "inside", "lean-toolchain"}, left)
}

func TestASubmissionsFetchStandsForTheIntervals(t *testing.T) {
	t.Parallel()
	upstream := newWorld(t, files{}).options.Upstream
	fetches := 0
	upstream.Gate = func(ctx context.Context, download func(context.Context) error) error {
		fetches++
		return download(ctx)
	}
	ticks := make(chan time.Time)
	watching, stop := context.WithCancel(t.Context())
	var watcher errgroup.Group
	watcher.Go(func() error {
		upstream.Watch(watching, ticks, func() { ticks <- time.Time{} }, func(text string) { t.Error(text) })
		return nil
	})
	tick := func() {
		ticks <- time.Time{}
		<-ticks
	}
	tick()
	require.Equal(t, 1, fetches)
	for range 5 {
		_, err := upstream.Fetch(t.Context())
		require.NoError(t, err)
		tick()
	}
	stop()
	require.NoError(t, watcher.Wait())
	require.Equal(t, 6, fetches)
}

// BenchmarkFollow follows a repository of 5,000 goals, in 10,000 files.
func BenchmarkFollow(b *testing.B) {
	content := files{}
	for i := range 5000 {
		maps.Copy(content, unsorryGoals(fmt.Sprint("g", i)))
	}
	w := newWorld(b, content)
	b.Run("first checkout", func(b *testing.B) {
		for b.Loop() {
			w.options.Dir = b.TempDir()
			w.open()
		}
	})
	b.Run("git worktree add", func(b *testing.B) {
		for b.Loop() {
			gittest.Run(b, w.clone, "fetch", "--quiet")
			gittest.Run(b, w.clone, "worktree", "add", "--detach", b.TempDir(), "origin/main")
		}
	})
	w.options.Dir = b.TempDir()
	w.start()
	w.scan()
	merges := 0
	b.Run("one merge", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			id := fmt.Sprint("g", merges)
			merges++
			gittest.Commit(b, w.upstream, files{"goals/" + id + ".aisp": record(id, "proved")})
			b.StartTimer()
			_, merged := w.scan()
			require.Equal(b, []crdt.Task{crdt.Task(id)}, merged)
		}
	})
}
