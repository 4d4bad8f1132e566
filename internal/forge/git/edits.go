package git

import (
	"context"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// ForkPoint returns the commit at which HEAD left the history of base.
func (r Repo) ForkPoint(ctx context.Context, base string) (ID, error) {
	commit, err := r.Resolve(ctx, base)
	if err != nil || commit == "" {
		return "", fault.Usagef("this clone has no commit %.100q: fetch it (in actions/checkout, set fetch-depth: 0), or name another with --base", base)
	}
	point, err := r.Run(ctx, "merge-base", "HEAD", string(commit))
	if exitedWith(err, 1) {
		return "", fault.Usagef("this clone has no history in common with %.100q: run `git fetch --unshallow`, or set fetch-depth: 0 in actions/checkout", base)
	}
	return ID(point), err
}

// Edited maps the path of each file that the working tree adds to a commit, or changes, to its
// path in that commit. That is empty for a new file.
func (r Repo) Edited(ctx context.Context, since ID) (map[string]string, error) {
	listing, err := r.Run(ctx, "diff", "--name-status", "-z", "--find-renames", "--no-relative", "--diff-filter=AMRT", "--end-of-options", string(since), "--")
	if err != nil {
		return nil, err
	}
	edited := map[string]string{}
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; fields = fields[2:] {
		switch status, path := fields[0], fields[1]; {
		case strings.HasPrefix(status, "R"):
			edited[fields[2]], fields = path, fields[1:]
		case status == "A":
			edited[path] = ""
		default:
			edited[path] = path
		}
	}
	untracked, err := r.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--exclude=.lake")
	for path := range strings.SplitSeq(untracked, "\x00") {
		if path != "" {
			edited[path] = ""
		}
	}
	return edited, err
}
