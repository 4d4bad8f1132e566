package join_test

import (
	"crypto/ed25519"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/adrg/xdg"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/internal/testkit/sensortest"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/internal/upstream/join"
)

// installer stands for micromamba, and makes what passes for a toolchain.
const installer = `#!/bin/sh
mkdir -p "$4/bin" "$4/include/lean" && : > "$4/bin/lean" &&
echo '#define LEAN_VERSION_STRING "4.1.0"' > "$4/include/lean/version.h"
`

// newDonor gives the test an empty home, and an installer that downloads nothing.
func newDonor(t *testing.T) (home string) {
	home, bin := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "micromamba"), []byte(installer), 0o700))
	t.Cleanup(xdg.Reload)
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_DATA_HOME", "XDG_CACHE_HOME", "ELAN_HOME"} {
		t.Setenv(name, "")
	}
	xdg.Reload()
	return home
}

func newProject(t *testing.T, pin string) git.Repo {
	return gittest.New(t, map[string]string{"lean/lakefile.toml": "", "lean/lean-toolchain": pin})
}

func inviteTo(repo git.Repo) gossip.Invite {
	invite := gossip.Found(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	invite.Repository, invite.Root = repo.Dir, "lean"
	return invite
}

func unlimited() (donor.Caps, error) { return donor.Unlimited(), nil }

func setUp(t *testing.T, invite gossip.Invite, dir string) (*join.Project, error) {
	project, _, err := join.Plan(invite, dir)
	if err == nil {
		err = project.SetUp(t.Context(), unlimited, io.Discard)
	}
	return project, err
}

func TestJoiningAsksOnceAndLeavingRemovesAll(t *testing.T) {
	home := newDonor(t)
	repo := newProject(t, "leanprover/lean4:v4.1.0")
	invite := inviteTo(repo)
	project, agreed, err := join.Plan(invite, "")
	require.NoError(t, err)
	require.False(t, agreed)
	require.Regexp(t, `(?s)Repository +`+repo.Dir+`.*Disk .* free.*Memory `, project.Terms(t.Context(), donor.Defaults()))
	require.NoDirExists(t, project.Dir)

	require.NoError(t, project.SetUp(t.Context(), unlimited, io.Discard))
	require.FileExists(t, filepath.Join(project.LakeDir(), "lakefile.toml"))
	again, agreed, err := join.Plan(invite, "")
	require.NoError(t, err)
	require.True(t, agreed)
	require.Equal(t, "main", again.Branch)
	require.Len(t, again.Toolchains, 1)
	lean := again.Toolchains[0]
	require.Contains(t, lean, filepath.Base(home))

	invite.Repository = newProject(t, "").Dir
	_, _, err = join.Plan(invite, project.Dir)
	require.ErrorContains(t, err, "another invite", "what the user agreed to cannot be swapped")

	second, err := setUp(t, inviteTo(repo), "")
	require.NoError(t, err)
	removed, err := again.Remove()
	require.NoError(t, err)
	require.Equal(t, []string{project.Dir}, removed, "the second project still needs Lean")
	require.Len(t, join.All(), 1)
	removed, err = join.All()[0].Remove()
	require.NoError(t, err)
	require.Equal(t, []string{lean, second.Dir}, removed)
	require.NoDirExists(t, lean)
	require.Empty(t, join.All())
}

func TestTheFirstCloneObeysTheCaps(t *testing.T) {
	newDonor(t)
	sensortest.New(t)
	project, _, err := join.Plan(inviteTo(newProject(t, "leanprover/lean4:v4.1.0")), "")
	require.NoError(t, err)
	caps := donor.Unlimited()
	require.NoError(t, caps.Set("on-metered", "false")) // which cannot be measured here
	require.ErrorContains(t, project.SetUp(t.Context(), func() (donor.Caps, error) { return caps, nil }, io.Discard), "on-metered")
	require.NoDirExists(t, project.LakeDir())
	require.DirExists(t, project.Dir, "it holds the count of the day's traffic")
}

func TestABadInviteLeavesNothingBehind(t *testing.T) {
	newDonor(t)
	repo := newProject(t, "leanprover/lean4:v4.1.0")
	require.NoError(t, os.Symlink(filepath.Join(newProject(t, "").Dir, "lean"), filepath.Join(repo.Dir, "yours")))
	gittest.Commit(t, repo, map[string]string{"docs/a": ""})
	gittest.Run(t, repo, "tag", "v1")
	marker := filepath.Join(t.TempDir(), "ran")
	for name, spoil := range map[string]func(*gossip.Invite){
		"no repository":      func(i *gossip.Invite) { i.Repository = "" },
		"a helper program":   func(i *gossip.Invite) { i.Repository = "ext::touch " + marker },
		"a missing one":      func(i *gossip.Invite) { i.Repository += "/missing" },
		"an option":          func(i *gossip.Invite) { i.Branch = "--upload-pack=touch " + marker },
		"a tag":              func(i *gossip.Invite) { i.Branch = "v1" },
		"no project":         func(i *gossip.Invite) { i.Root = "docs" },
		"the user's project": func(i *gossip.Invite) { i.Root = "yours" },
	} {
		invite, dir := inviteTo(repo), filepath.Join(t.TempDir(), "data")
		spoil(&invite)
		_, err := setUp(t, invite, dir)
		require.Error(t, err, name)
		require.NoDirExists(t, dir, name)
	}
	require.NoFileExists(t, marker)
}

func TestJoiningTakesNoFolderThatIsInUse(t *testing.T) {
	newDonor(t)
	repo := newProject(t, "leanprover/lean4:v4.1.0")
	_, err := setUp(t, inviteTo(repo), repo.Dir)
	require.Equal(t, fault.Misuse, fault.StatusOf(err))
}

func TestAStrangersToolchainIsNotInstalled(t *testing.T) {
	newDonor(t)
	_, err := setUp(t, inviteTo(newProject(t, "someone/lean4:v4.1.0")), "")
	require.Equal(t, fault.No, fault.StatusOf(err))
}

func TestNothingInTheCloneLeadsOutOfIt(t *testing.T) {
	outside := newDonor(t)
	repo := gittest.New(t, map[string]string{"lean/lakefile.toml": "", "lean-toolchain": "leanprover/lean4:v4.1.0", "lean/.lake/a": ""})
	for name, target := range map[string]string{
		"lean/.lake/packages": outside, "lean/lake-manifest.json": outside, "lean/Above.lean": "../../joined.json",
		"lean/Config.lean": "../.git/config", "lean/lean-toolchain": "../lean-toolchain",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(repo.Dir, name)))
	}
	gittest.Run(t, repo, "config", "uploadpack.allowFilter", "true")
	gittest.Commit(t, repo, nil)
	project, err := setUp(t, inviteTo(repo), "")
	require.NoError(t, err)
	left, err := fs.Glob(os.DirFS(project.LakeDir()), "*")
	require.NoError(t, err)
	require.Equal(t, []string{"lakefile.toml", "lean-toolchain"}, left)
	require.True(t, lake.Fetched(project.LakeDir()))
	require.False(t, lake.Fetched(repo.Dir))
}

func TestLeavingKeepsALeanThatAnotherProjectHasMovedTo(t *testing.T) {
	newDonor(t)
	const pin = "leanprover/lean4:v4.1.0"
	leaving, err := setUp(t, inviteTo(newProject(t, pin)), "")
	require.NoError(t, err)
	staying, err := setUp(t, inviteTo(newProject(t, pin)), "")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(staying.LakeDir(), "lean-toolchain"), []byte("leanprover/lean4:v4.0.0"), 0o600))
	require.NoError(t, os.CopyFS(follow.TreeIn(staying.Dir), fstest.MapFS{"lean/lean-toolchain": {Data: []byte(pin)}}))
	removed, err := leaving.Remove()
	require.NoError(t, err)
	require.Equal(t, []string{leaving.Dir}, removed)
}

func TestAFolderThatFinderHasShownIsStillEmpty(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".DS_Store"), nil, 0o600))
	_, _, err := join.Plan(inviteTo(git.Repo{Dir: t.TempDir()}), dir)
	require.NoError(t, err)
}
