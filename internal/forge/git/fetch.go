package git

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/qedmesh/qedmesh/crdt"
)

// Fetch brings in a remote's branch and returns its head. It moves only a ref
// under refs/qedmesh: no remote-tracking branch, tag or FETCH_HEAD.
func (r Repo) Fetch(ctx context.Context, remote, branch string) (ID, error) {
	return r.fetchInto(ctx, "refs/qedmesh/"+crdt.Sum([]byte(remote+"\x00"+branch)).String(), remote, branch)
}

// FetchOnce is Fetch for a branch that will soon be gone. All such share one ref,
// so that they do not pile up.
func (r Repo) FetchOnce(ctx context.Context, remote, branch string) (ID, error) {
	return r.fetchInto(ctx, "refs/qedmesh/passing", remote, branch)
}

func (r Repo) fetchInto(ctx context.Context, ref, remote, branch string) (head ID, err error) {
	err = r.withFetchLock(ctx, func() (err error) {
		if err := r.checkBranch(ctx, branch); err != nil {
			return err
		}
		if _, err := r.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-maintenance",
			"--no-recurse-submodules", "--refmap=", "--end-of-options", remote, "+"+heads+branch+":"+ref); err != nil {
			return err
		}
		head, err = r.Resolve(ctx, ref)
		return err
	})
	return head, err
}

// Pack compresses the loose objects that small fetches leave, each a whole copy of a
// file or folder. Unlike git's own maintenance it drops no object and touches no
// ref, and it leaves large packs alone.
func (r Repo) Pack(ctx context.Context) error {
	return r.withFetchLock(ctx, func() error {
		_, err := r.Run(ctx, "repack", "-q", "-d", "-l", "-n", "--geometric=2", "--threads=1", "--no-write-bitmap-index")
		return err
	})
}

// withFetchLock runs work under a lock on the clone. Nodes that fetched into it at once would fail on a ref's lock.
func (r Repo) withFetchLock(ctx context.Context, work func() error) error {
	common, err := r.CommonDir(ctx)
	if err != nil {
		return err
	}
	turn := flock.New(filepath.Join(common, "qedmesh-fetch.lock"))
	if _, err := turn.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("wait for another fetch: %w", err)
	}
	defer turn.Close()
	return work()
}
