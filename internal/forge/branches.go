package forge

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// proposedBranches lists the branches that nodes have pushed to a remote that is not GitHub. They stand for pull requests,
// and their commit messages say what they prove.
func (d *Driver) proposedBranches(ctx context.Context, clone git.Repo, head git.ID) ([]outbox.Pull, error) {
	branches, err := clone.Branches(ctx, d.site.Fork, d.convention.BranchPrefix)
	if err != nil {
		return nil, err
	}
	var pulls []outbox.Pull
	read := map[branchAt]outbox.Pull{}
	for _, name := range slices.Sorted(maps.Keys(branches)) {
		key := branchAt{name, branches[name], head, time.Now().YearDay()}
		pull, known := d.branches[key]
		if !known {
			pull, err = d.readBranch(ctx, clone, key)
			if err != nil {
				return nil, err
			}
		}
		read[key] = pull
		pulls = append(pulls, pull)
	}
	d.branches = read
	return pulls, nil
}

// branchAt is the cache key for what was read from a branch.
type branchAt struct {
	name         string
	commit, head git.ID
	day          int
}

func (d *Driver) readBranch(ctx context.Context, clone git.Repo, at branchAt) (outbox.Pull, error) {
	commit, err := clone.Resolve(ctx, string(at.commit))
	if err != nil {
		commit, err = clone.FetchOnce(ctx, d.site.Fork, at.name)
		if err != nil {
			return outbox.Pull{}, err
		}
	}
	message, err := clone.Run(ctx, "log", "-1", "--no-show-signature", "--format=%cI %B", "--end-of-options", string(commit))
	if err != nil {
		return outbox.Pull{}, err
	}
	pull := outbox.Pull{Branch: at.name, OurFork: true, Head: string(commit)}
	date, message, _ := strings.Cut(message, " ")
	title, body, _ := strings.Cut(message, "\n")
	d.convention.identify(&pull, title, body)
	merged, err := clone.Contains(ctx, at.head, commit)
	if merged {
		pull.State = outbox.PullMerged
	} else if made, _ := time.Parse(time.RFC3339, date); time.Since(made) > outbox.AbandonedAfter {
		_, misfit := clone.Fits(ctx, commit, at.head)
		pull.Abandoned = errors.Is(misfit, git.ErrConflict)
	}
	return pull, err
}

// queuedBranches lists the proofs that others have queued where we push. Of two branches for
// a goal, the first by name has precedence, so those that come after one of ours are left out.
func (d *Driver) queuedBranches(ctx context.Context, pulls []outbox.Pull, entries []outbox.Entry) ([]outbox.Pull, error) {
	if d.convention.QueuePrefix == "" {
		return nil, nil
	}
	branches, err := d.workspace.Clone.Branches(ctx, d.site.Fork, d.convention.QueuePrefix)
	for _, pull := range pulls {
		if pull.OurFork {
			delete(branches, pull.Branch)
		}
	}
	var queued []outbox.Pull
	ours := map[string]bool{} // by goal
	for _, name := range slices.Sorted(maps.Keys(branches)) {
		goal, _, _ := strings.Cut(strings.TrimPrefix(name, d.convention.QueuePrefix), "/")
		ours[goal] = ours[goal] || slices.ContainsFunc(entries, onBranch(name))
		if !ours[goal] {
			queued = append(queued, outbox.Pull{Branch: name, OurFork: true, OtherAuthor: d.site.pushesUpstream(), Goals: []crdt.Task{crdt.Task(goal)}})
		}
	}
	return queued, err
}
