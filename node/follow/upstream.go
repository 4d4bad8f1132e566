// Package follow owns a node's view of upstream: a checkout of its own that
// keeps up with upstream's branch, the goals that were merged there, and which
// files of the user's working tree upstream lacks.
package follow

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/forge/git"
)

// DefaultInterval is how often upstream is fetched unless the user says otherwise.
const DefaultInterval = time.Minute

// fetchTimeout ends a fetch that hangs, and leaves room for a large first one.
const fetchTimeout = 15 * time.Minute

// Upstream is the branch that decides which goals exist.
type Upstream struct {
	// Clone is the user's. Commits are fetched into it under a private ref, so
	// its credentials apply and nodes that share it download them once.
	Clone       git.Repo
	URL, Branch string

	Interval time.Duration // between fetches
	Attempts int           // at each fetch; zero is one
	Backoff  time.Duration // before the second attempt
}

func (u Upstream) String() string { return fmt.Sprintf("%s of %s", u.Branch, git.Redact(u.URL)) }

// Fetch returns upstream's head.
func (u Upstream) Fetch(ctx context.Context) (git.ID, error) {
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
	return head, nil
}

// schedule fetches an upstream when that is due, and warns once of each outage.
type schedule struct {
	Upstream
	warn    func(string)
	last    time.Time
	failing bool
}

// poll returns upstream's head, or nothing if it is too soon or the fetch failed.
func (s *schedule) poll(ctx context.Context, meanwhile string) git.ID {
	if s.URL == "" || time.Since(s.last) < s.Interval {
		return ""
	}
	head, err := s.Fetch(ctx)
	if err != nil && !s.failing && ctx.Err() == nil {
		s.warn(fmt.Sprintf("%v; until that works, %s", err, meanwhile))
	}
	s.last, s.failing = time.Now(), err != nil
	return head
}
