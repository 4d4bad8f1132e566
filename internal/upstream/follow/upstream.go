// Package follow owns a node's view of upstream: a checkout of its own that
// keeps up with upstream's branch, the goals that were merged there, and which
// files of the user's working tree upstream lacks.
package follow

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
)

// DefaultInterval is how often upstream is fetched unless the user says otherwise.
const DefaultInterval = time.Minute

// fetchTimeout ends a fetch that hangs, and leaves room for a large first one.
const fetchTimeout = 15 * time.Minute

// Upstream is the branch that decides which goals exist. It is fetched separately from scans, so a hung network delays no command.
type Upstream struct {
	// Clone is the user's. Commits are fetched into it under a private ref, so
	// its credentials apply and nodes that share it download them once.
	Clone       git.Repo
	URL, Branch string

	Attempts int           // at each fetch; zero is one
	Backoff  time.Duration // before the second attempt
	// Gate, if set, runs each download. It may put one off, or cut it short and run it again.
	Gate func(ctx context.Context, download func(context.Context) error) error

	fetching sync.Mutex // so that an older head never replaces a newer one
	// latest is a new pointer after each fetch, even if the head is the same.
	latest atomic.Pointer[git.ID]
}

func (u *Upstream) String() string { return fmt.Sprintf("%s of %s", u.Branch, git.Redact(u.URL)) }

func (u *Upstream) gated(ctx context.Context, download func(context.Context) error) error {
	if u.Gate == nil {
		return download(ctx)
	}
	return u.Gate(ctx, download)
}

// Fetch fetches upstream's head, which the next Scan then uses.
func (u *Upstream) Fetch(ctx context.Context) (head git.ID, err error) {
	err = u.gated(ctx, func(ctx context.Context) (err error) {
		head, err = u.fetch(ctx)
		return err
	})
	return head, err
}

func (u *Upstream) fetch(ctx context.Context) (git.ID, error) {
	u.fetching.Lock()
	defer u.fetching.Unlock()
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier, waits.MaxInterval = u.Backoff, 2, 30*time.Second
	head, err := backoff.Retry(ctx, func() (git.ID, error) {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		head, err := u.Clone.Fetch(ctx, u.URL, u.Branch)
		if fault.StatusOf(err) == fault.Misuse {
			err = backoff.Permanent(err)
		}
		return head, err
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(uint(max(u.Attempts, 1))))
	if err != nil {
		return "", fmt.Errorf("fetch %s: %w", u, err)
	}
	u.latest.Store(&head)
	return head, nil
}

// Watch fetches at each tick until ctx ends, and then calls fetched. It warns once of each outage.
func (u *Upstream) Watch(ctx context.Context, ticks <-chan time.Time, fetched func(), warn func(string)) {
	var packed git.ID
	for failing, seen := false, u.latest.Load(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		var err error
		if u.latest.Load() == seen { // or a submission has just fetched
			_, err = u.Fetch(ctx)
		}
		seen = u.latest.Load()
		if err == nil {
			fetched()
			if *seen != packed {
				packed = *seen
				_ = u.Clone.Pack(ctx) // it only saves room, and an old git or a partial clone may refuse
			}
		} else if !failing && ctx.Err() == nil {
			warn(fmt.Sprintf("%v; the node goes on with what it has, and keeps trying", err))
		}
		failing = err != nil
	}
}
