package follow_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// requiring returns the files of a project that requires one package.
func requiring(name, url string, rev git.ID) files {
	return files{
		"lakefile.toml": lakefile + fmt.Sprintf("[[require]]\nname = %q\ngit = %q\n", name, url),
		"lake-manifest.json": fmt.Sprintf(`{"version": "1.1.0", "packagesDir": ".lake/packages", "name": "p", "lakeDir": ".lake", "packages": [
{"type": "git", "name": %q, "url": %q, "rev": %q, "subDir": null, "inputRev": null, "inherited": false, "configFile": "lakefile.toml"}]}`, name, url, rev),
	}
}

// userBuilds runs `lake build` in the user's clone.
func (w *world) userBuilds(target string) {
	lean, err := toolchain.Find(w.clone.Dir)
	require.NoError(w, err)
	build := exec.CommandContext(w.Context(), lean.Bin("lake"), "build", target)
	build.Dir, build.Env = w.clone.Dir, lean.Env()
	output, err := build.CombinedOutput()
	require.NoError(w, err, string(output))
}

func headOf(t *testing.T, repo git.Repo) git.ID {
	return git.ID(gittest.Run(t, repo, "rev-parse", "HEAD"))
}

func TestWhatTheUserHasBuiltIsSharedAndLeftAlone(t *testing.T) {
	t.Parallel()
	dep := gittest.New(t, files{
		"lakefile.toml": "name = \"dep\"\n[[lean_lib]]\nname = \"Dep\"\n", ".gitignore": ".lake\n",
		"Dep/Built.lean": "def built := 1\n", "Dep/Unbuilt.lean": "def unbuilt := 1\n",
	})
	project := requiring("dep", dep.Dir, headOf(t, dep))
	project["P/A.lean"] = "import Dep.Built\nimport Dep.Unbuilt\ntheorem a : built = unbuilt := sorry\n"
	w := newWorld(t, project)
	w.userBuilds("Dep.Built")

	w.start()
	open, _ := w.scan()
	require.Equal(t, []crdt.Task{"P.A:a"}, tasks(open), w.files)
	require.Empty(t, w.told, "nothing was downloaded")
	const built = ".lake/packages/dep/.lake/build/lib/lean/Dep/"
	target, err := os.Readlink(filepath.Join(w.checkout.Dir(), built, "Built.olean"))
	require.NoError(t, err, "it was not built again")
	require.Equal(t, filepath.Join(w.clone.Dir, built, "Built.olean"), target)
	require.NoFileExists(t, filepath.Join(w.clone.Dir, built, "Unbuilt.olean"))

	gittest.Commit(t, w.upstream, requiring("dep", dep.Dir, gittest.Commit(t, dep, files{"Dep/Built.lean": "def built := 2\n"})))
	moved, _ := w.scan()
	require.NotEqual(t, open["P.A:a"].Context, moved["P.A:a"].Context)
	require.Equal(t, []crdt.Task{"P.A:a"}, tasks(moved), w.files)
	require.Equal(t, []string{"downloading the package dep from " + dep.Dir}, w.told)
}

func TestAManifestIsAStrangersText(t *testing.T) {
	t.Parallel()
	dep := gittest.New(t, nil)
	marker := filepath.Join(t.TempDir(), "ran")
	for _, project := range []files{
		requiring("../../../../escape", dep.Dir, headOf(t, dep)),
		requiring("dep", "ext::touch "+marker, headOf(t, dep)),
		requiring("dep", dep.Dir, git.ID("--upload-pack=touch "+marker)),
	} {
		_, err := follow.Open(t.Context(), newWorld(t, project).options)
		require.Error(t, err)
	}
	require.NoFileExists(t, marker)
}

func TestMathlibsCacheIsDownloadedOnceWithoutTheUsersFiles(t *testing.T) {
	t.Parallel()
	need.Program(t, "curl")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write(make([]byte, 1e6))
	}))
	defer server.Close()
	secret := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, nil, 0o600))
	mathlib := gittest.New(t, files{
		"lakefile.toml": "name = \"mathlib\"\n[[lean_exe]]\nname = \"cache\"\nroot = \"Cache\"\n",
		"Cache.lean": fmt.Sprintf(`def main (args : List String) : IO UInt32 := do
  if args != ["get"] || (← (IO.FS.readFile %q).toBaseIO).toBool then return 1
  discard <| IO.Process.run { cmd := "curl", args := #["-sS", "-o", (← IO.getEnv "HOME").get! ++ "/file.ltar", %q] }
  return 0`, secret, server.URL),
	})
	w := newWorld(t, requiring("mathlib", mathlib.Dir, headOf(t, mathlib)))
	w.open()
	w.open()
	require.EqualValues(t, 1, requests.Load())
	require.InEpsilon(t, 1e6, w.downloaded.Load(), 0.1, "it counts against max-daily")
}

func TestTheUsersMathlibIsBorrowedOnlyIfLakeFindsItBuilt(t *testing.T) {
	t.Parallel()
	mathlib := gittest.New(t, files{
		"lakefile.toml": "name = \"mathlib\"\n[[lean_lib]]\nname = \"Mathlib\"\n[[lean_exe]]\nname = \"cache\"\nroot = \"Cache\"\n", ".gitignore": ".lake\n",
		"Mathlib/Part.lean": "prelude\n", "Mathlib.lean": "prelude\nimport Mathlib.Part\n",
		// As the real one does, it writes over what is there.
		"Cache.lean": `def main : IO Unit := do
  let folder := ".lake/packages/mathlib/.lake/build/lib/lean/Mathlib"
  IO.FS.createDirAll folder
  IO.FS.writeFile (folder ++ "/Part.olean") "unpacked"`,
	})
	for built, fetches := range map[string]bool{"Mathlib": false, "+Mathlib.Part": true} {
		w := newWorld(t, requiring("mathlib", mathlib.Dir, headOf(t, mathlib)))
		w.userBuilds(built)

		w.open()
		isUnpacked := func(dir string) bool {
			content, err := os.ReadFile(filepath.Join(dir, ".lake/packages/mathlib/.lake/build/lib/lean/Mathlib/Part.olean"))
			require.NoError(t, err)
			return string(content) == "unpacked"
		}
		require.Equal(t, fetches, isUnpacked(w.checkout.Dir()), built)
		require.False(t, isUnpacked(w.clone.Dir))
	}
}
