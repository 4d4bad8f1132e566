package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/forge/git"
)

// describeRepository puts into an invite where to clone from, and warns if a clone would lack some goals. It contacts no remote.
func (d *Daemon) describeRepository(ctx context.Context, invite *gossip.Invite) (warning string, _ error) {
	const noRemote = "the project has no git remote, so `qedmesh join` cannot clone it: others need a copy, and `qedmesh run --invite`"
	repo, follow := d.repo, &d.follow
	root, err := filepath.Rel(repo.Root, repo.Dir)
	if err != nil {
		return "", err
	}
	invite.Root = filepath.ToSlash(root)
	if follow.checkout != nil { // the node works on upstream's goals, and the user's fork may lag
		invite.Repository, invite.Branch = follow.upstream.URL, follow.upstream.Branch
		return "", nil
	}
	clone, err := git.Open(ctx, repo.Root)
	if errors.Is(err, git.ErrNotRepository) {
		return noRemote, nil
	} else if err != nil {
		return "", err
	}
	branch, branchErr := clone.Branch(ctx)
	remote, remoteErr := clone.Config(ctx, "branch."+branch+".remote")
	tracked, trackedErr := clone.Config(ctx, "branch."+branch+".merge")
	remotes, remotesErr := clone.Remotes(ctx)
	if err := errors.Join(branchErr, remoteErr, trackedErr, remotesErr); err != nil {
		return "", err
	}
	remote, branch = cmp.Or(remote, "origin"), cmp.Or(strings.TrimPrefix(tracked, "refs/heads/"), branch)
	invite.Repository = remotes[remote]
	if invite.Repository == "" {
		return noRemote, nil
	}
	// Donors follow it for good, so prefer upstream to a fork that adds nothing. An error means a missing ref.
	if all, _ := clone.Contains(ctx, git.ID("refs/remotes/upstream/"+branch), git.ID("refs/remotes/"+remote+"/"+branch)); all {
		invite.Repository = cmp.Or(remotes["upstream"], invite.Repository)
	}
	if git.IsLocal(invite.Repository) && !filepath.IsAbs(invite.Repository) && !strings.Contains(invite.Repository, "://") {
		invite.Repository = filepath.Join(clone.Dir, invite.Repository)
	}
	invite.Branch = branch
	return unpushed(ctx, clone, remote+"/"+cmp.Or(invite.Branch, "HEAD"), invite.Root)
}

func unpushed(ctx context.Context, clone git.Repo, pushed, root string) (warning string, _ error) {
	head, err := clone.Resolve(ctx, "refs/remotes/"+pushed)
	if err != nil {
		return fmt.Sprintf("%s does not exist yet, so nobody can clone its goals: push the branch first", pushed), nil
	}
	changed, changedErr := clone.Run(ctx, "diff", "--name-only", "-z", string(head), "--", root)
	added, addedErr := clone.Run(ctx, "ls-files", "--others", "--exclude-standard", "-z", "--", root)
	if err := errors.Join(changedErr, addedErr); err != nil {
		return "", err
	}
	files := slices.DeleteFunc(strings.Split(changed+added, "\x00"), func(path string) bool {
		return filepath.Ext(path) != ".lean" || strings.Contains("/"+path, "/.lake/")
	})
	if len(files) == 0 {
		return "", nil
	}
	which := files[0]
	if len(files) > 1 {
		which += fmt.Sprintf(" and %d more", len(files)-1)
	}
	return fmt.Sprintf("%s has unpushed goals or changes, which those who clone %s will not have: commit and push first", which, pushed), nil
}
