package follow_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
)

func link(t *testing.T, target, dir, name string) {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(t, os.RemoveAll(path))
	require.NoError(t, os.Symlink(target, path))
}

func commitLink(t *testing.T, repo git.Repo, target, name string) {
	link(t, target, repo.Dir, name)
	gittest.Run(t, repo, "add", "--force", name)
	gittest.Commit(t, repo, nil)
}

func TestUpstreamPutsNothingWhereBuildsWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"a": ""})
	w.open()
	built := filepath.Join(w.checkout.Dir(), ".lake/build")
	require.NoError(t, os.MkdirAll(built, 0o750))
	commitLink(t, w.upstream, ".lake/build", "repointable")
	commitLink(t, w.upstream, ".", ".lake")
	commitLink(t, w.upstream, "..", "sub/.lake/packages")
	w.open()
	require.DirExists(t, built)
	require.NoFileExists(t, filepath.Join(w.checkout.Dir(), "repointable"))
	require.NoDirExists(t, filepath.Join(w.checkout.Dir(), "sub"))
}

func TestALinkInPlaceOfTheBuildFolderIsNotFollowed(t *testing.T) {
	t.Parallel()
	dep := gittest.New(t, nil)
	for name, target := range (files{".lake": ".", ".lake/packages": ".."}) {
		w := newWorld(t, files{})
		w.open()
		link(t, target, w.checkout.Dir(), name)
		gittest.Commit(t, w.upstream, requiring("mathlib", dep.Dir, headOf(t, dep)))
		_, err := follow.Open(t.Context(), w.options)
		require.Regexp(t, "not a plain folder|escapes", err)
		require.NoDirExists(t, filepath.Join(w.checkout.Dir(), "mathlib"))
		require.NoDirExists(t, filepath.Join(w.options.Dir, "downloads"))
	}
}

func TestOnlyTheUsersOwnBuildsOfUpstreamsPackagesAreShared(t *testing.T) {
	t.Parallel()
	dep := gittest.New(t, nil)
	w := newWorld(t, requiring("dep", dep.Dir, headOf(t, dep)))
	packages := filepath.Join(w.clone.Dir, ".lake/packages")
	for _, name := range []string{"dep", "private"} {
		gittest.Run(t, w.clone, "clone", "--quiet", dep.Dir, filepath.Join(packages, name))
		require.NoError(t, os.MkdirAll(filepath.Join(packages, name, ".lake/build"), 0o750))
	}
	w.open()
	require.Equal(t, []string{filepath.Join(packages, "dep/.lake")}, w.checkout.Shared())
	w.options.Joined = true
	w.open()
	require.Empty(t, w.checkout.Shared())
	w.options.Joined = false
	elsewhere := filepath.Join(t.TempDir(), "packages")
	require.NoError(t, os.Rename(packages, elsewhere))
	commitLink(t, w.clone, elsewhere, ".lake/packages")
	w.open()
	require.Empty(t, w.checkout.Shared())
}

func TestGitNeverRunsInAPackageThatABuildCouldWrite(t *testing.T) {
	t.Parallel()
	dep := gittest.New(t, files{"a": "1"})
	w := newWorld(t, requiring("dep", dep.Dir, headOf(t, dep)))
	w.open()
	packages, marker := filepath.Join(w.checkout.Dir(), ".lake/packages"), filepath.Join(t.TempDir(), "ran")
	planted := git.Repo{Dir: filepath.Join(packages, "dep")}
	for _, setting := range []string{"core.fsmonitor", "filter.f.clean"} {
		gittest.Run(t, planted, "config", setting, "touch "+marker+"; cat")
	}
	gittest.Run(t, planted, "status")
	require.NoError(t, fsutil.WriteFiles(planted.Dir, files{".gitattributes": "* filter=f\n", "a": "2"}))
	link(t, packages, w.clone.Dir, ".lake/packages")
	w.open()
	require.NoFileExists(t, marker)
}

func TestUpstreamsCodeChangesNoModeOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(outside, nil, 0o600))
	w := newWorld(t, files{
		"lakefile.toml": "enableArtifactCache = true\n" + lakefile, // then Lake sets modes too
		"P/Eval.lean": fmt.Sprintf(`def everybody : IO.AccessRight := { read := true, write := true }
#eval discard (IO.setAccessRights %q ⟨everybody, everybody, everybody⟩).toBaseIO
`, outside),
		"P/A.lean": "import P.Eval\ntheorem a : everybody.read := sorry\n",
	})
	w.start()
	open, _ := w.scan()
	require.Equal(t, []crdt.Task{"P.A:a"}, tasks(open), w.files)
	require.DirExists(t, filepath.Join(w.checkout.Dir(), ".lake/cache/artifacts"))
	info, err := os.Stat(outside)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
}
