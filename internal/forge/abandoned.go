package forge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// markAbandoned finds the open pull requests that have long been left in conflict. One that has been
// replaced stays so until GitHub says that it merges, or a comment on it would close its replacement.
func (g *gitHub) markAbandoned(ctx context.Context, open map[int]listedPull) error {
	merges := map[int]mergeCheck{}
	for number, pull := range open {
		if len(pull.Sources) == 0 {
			continue
		}
		replaced := isReplaced(pull, open)
		if !replaced && time.Since(pull.updated) <= outbox.AbandonedAfter {
			continue
		}
		check, err := g.checkMerge(ctx, number)
		if err != nil {
			return err
		}
		pull.Abandoned = check.conflicts || replaced && check.at.IsZero()
		open[number], merges[number] = pull, check
	}
	g.merges = merges
	return nil
}

// isReplaced reports whether a much later pull request proves one of old's goals.
func isReplaced(old listedPull, open map[int]listedPull) bool {
	for _, later := range open {
		shared := func(task crdt.Task) bool { return slices.Contains(later.Goals, task) }
		if later.Created > old.Created.Add(outbox.AbandonedAfter) && slices.ContainsFunc(old.Goals, shared) {
			return true
		}
	}
	return false
}

// mergeCheck is GitHub's answer to whether a pull request merges.
type mergeCheck struct {
	conflicts bool
	at        time.Time
}

// checkMerge asks GitHub whether a pull request merges, at most once an hour. Its lists do not say.
func (g *gitHub) checkMerge(ctx context.Context, number int) (mergeCheck, error) {
	last := g.merges[number]
	if time.Since(last.at) < time.Hour {
		return last, nil
	}
	client, owner, name := g.api()
	pull, _, err := client.PullRequests.Get(ctx, owner, name, number)
	if err != nil || pull.Mergeable == nil { // then GitHub has begun to work it out, for the next look
		return last, explain(fmt.Sprintf("ask whether #%d merges", number), err)
	}
	return mergeCheck{!*pull.Mergeable, time.Now()}, nil
}
