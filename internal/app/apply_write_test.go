package app

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

func TestApplyIsRefusedInTheMiddleOfAMerge(t *testing.T) {
	origin := gittest.New(t, map[string]string{"A.lean": "base\n"})
	gittest.Run(t, origin, "config", "user.name", "Test")
	gittest.Run(t, origin, "config", "user.email", "test@example.org")
	gittest.Run(t, origin, "switch", "-qc", "theirs")
	gittest.Commit(t, origin, map[string]string{"A.lean": "theirs\n"})
	gittest.Run(t, origin, "switch", "-q", "main")
	gittest.Commit(t, origin, map[string]string{"A.lean": "ours\n"})
	for command, says := range map[string]string{
		"rebase theirs": "git rebase", "rebase --apply theirs": "git rebase", "merge theirs": "git merge",
		"cherry-pick theirs": "git cherry-pick", "revert theirs": "git revert", "merge --squash theirs": "A.lean has a conflict",
	} {
		repo := git.Repo{Dir: filepath.Join(t.TempDir(), "linked")}
		gittest.Run(t, origin, "worktree", "add", "-q", "--detach", repo.Dir)
		require.NoError(t, refuseMidMerge(t.Context(), repo.Dir))
		_, err := repo.Run(t.Context(), strings.Fields(command)...)
		require.Error(t, err, command)
		err = refuseMidMerge(t.Context(), repo.Dir)
		require.ErrorContains(t, err, says, command)
		require.Equal(t, fault.No, fault.StatusOf(err))
	}
	require.NoError(t, refuseMidMerge(t.Context(), origin.Dir), "the other working trees are not this one")
	require.NoError(t, refuseMidMerge(t.Context(), t.TempDir()), "a project need not be in git")
}

func TestTheNextApplyUndoesOneThatWasKilled(t *testing.T) {
	root, log := t.TempDir(), writeLog{t.TempDir()}
	patch := project.Patch{Edits: []project.Edit{{Path: "library/G.lean", After: []byte("proof")}, {Path: "goals/g.aisp", After: []byte("proved")}}}
	var saved pendingWrite
	killed := make(chan struct{})
	go func() {
		defer close(killed)
		_ = log.write(t.Context(), root, patch, func() error {
			_ = statefile.Load(log.path(), &saved)
			runtime.Goexit()
			return nil
		})
	}()
	<-killed
	require.NoError(t, statefile.Save(log.path(), saved)) // a real kill runs no deferred call
	first := filepath.Join(root, patch.Edits[0].Path)
	drafts, err := filepath.Glob(filepath.Join(root, "library/.*"))
	require.NoError(t, err)
	require.NoError(t, os.Rename(drafts[0], first))

	undone, err := log.recover(t.Context())
	require.NoError(t, err)
	require.True(t, undone)
	left, err := filepath.Glob(filepath.Join(root, "*/*"))
	require.NoError(t, err)
	require.Empty(t, left)
	require.NoFileExists(t, log.path())
}
