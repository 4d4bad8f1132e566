package sorrydb

import (
	"context"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project/lake"
)

// Checkout is the user's repository, as its working tree is now.
type Checkout struct {
	Clone   git.Repo
	Project *lake.Project
	// Warn is told of each sorry or file that is left out.
	Warn func(string)
}

// changedSince returns the files of the working tree that differ from a commit, or are not in it.
func (c Checkout) changedSince(ctx context.Context, commit git.ID) (map[string]bool, error) {
	changed := map[string]bool{}
	for _, args := range [][]string{
		{"diff", "--name-only", "--no-renames", "-z", "--end-of-options", string(commit), "--"},
		{"ls-files", "--others", "-z", "--exclude=.lake", "--exclude=node_modules"},
	} {
		out, err := c.Clone.Run(ctx, args...)
		if err != nil {
			return nil, err
		}
		for path := range strings.SplitSeq(out, "\x00") {
			changed[path] = true
		}
	}
	return changed, nil
}

// overSSH matches a remote that is reached by ssh or git's own protocol.
var overSSH = regexp.MustCompile(`^(?:(?:ssh|git)://(?:[^@/]+@)?([^:/]+)(?::\d+)?/|[^@/:]+@([^:/]+):/?)`)

// webURL writes a remote as SorryDB does, and without any password.
func webURL(remote string) string {
	if !git.IsLocal(remote) {
		remote = strings.TrimSuffix(strings.TrimSuffix(remote, "/"), ".git")
	}
	return overSSH.ReplaceAllString(git.Redact(remote), "https://$1$2/")
}
