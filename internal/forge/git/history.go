package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
)

// SharesHistory reports whether a remote's main branch has a commit in common with
// HEAD. A shallow or empty clone cannot tell, so origin's main branch stands for
// it. No file is downloaded, and nothing is left in the clone.
func (r Repo) SharesHistory(ctx context.Context, url, origin string) (bool, error) {
	common, commonErr := r.CommonDir(ctx)
	shallow, shallowErr := r.Run(ctx, "rev-parse", "--is-shallow-repository")
	format, formatErr := r.Run(ctx, "rev-parse", "--show-object-format")
	if err := cmp.Or(commonErr, shallowErr, formatErr); err != nil {
		return false, err
	}
	scratch, err := os.MkdirTemp("", "qedmesh-history-")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if _, err := r.Run(ctx, "init", "--quiet", "--bare", "--object-format="+format, "--", scratch); err != nil {
		return false, err
	}
	ours, _ := r.Resolve(ctx, "HEAD")
	r = r.with("GIT_DIR=" + scratch)
	// The clone may be the only place that says how to reach the remotes.
	if _, err := r.Run(ctx, "config", "include.path", filepath.Join(common, "config")); err != nil {
		return false, err
	}
	if shallow != "true" && ours != "" {
		r = r.with("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(filepath.Join(common, "objects")))
	} else {
		ours, err = r.fetchCommits(ctx, "qedmesh-ours", origin)
	}
	if err != nil {
		return false, err
	}
	theirs, err := r.fetchCommits(ctx, "qedmesh-theirs", url)
	if err != nil {
		return false, err
	}
	_, err = r.Run(ctx, "merge-base", string(ours), string(theirs))
	if exitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// fetchCommits adds a remote, and returns its head with the commits before it, but not their files.
func (r Repo) fetchCommits(ctx context.Context, name, url string) (ID, error) {
	if _, err := r.Run(ctx, "config", "--", "remote."+name+".url", url); err != nil {
		return "", err
	}
	if _, err := r.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-auto-maintenance", "--no-recurse-submodules",
		"--update-shallow", "--filter=tree:0", name, "HEAD:refs/"+name); err != nil {
		return "", err
	}
	return r.Resolve(ctx, "refs/"+name)
}
