package forge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/outbox"
)

const (
	pageSize = 100
	// history is how many of the latest pull requests the waste figures cover.
	history = 1000
)

// gitHub is an upstream that takes pull requests.
type gitHub struct {
	site       *Site
	account    Account
	convention Convention

	// Closed pull requests seldom change, so each look reads only those updated since the last.
	closed      map[int]listedPull
	closedUntil time.Time
	merges      map[int]mergeCheck // of the open ones that are old
}

// listedPull is a pull request, with what only GitHub's side needs.
type listedPull struct {
	outbox.Pull
	fromFork bool
	updated  time.Time
}

func (g *gitHub) api() (client *github.Client, owner, name string) {
	return g.site.server.rest(), g.site.upstream.owner, g.site.upstream.name
}

// look lists the pull requests. It costs a call for each hundred open pull requests and one for the closed,
// however many proofs wait.
func (g *gitHub) look(ctx context.Context, call outbox.Call) (outbox.View, error) {
	client, owner, name := g.api()
	open := map[int]listedPull{}
	options := &github.PullRequestListOptions{State: "open", ListOptions: github.ListOptions{PerPage: pageSize}}
	for pull, err := range client.PullRequests.ListIter(ctx, owner, name, options) {
		if err != nil {
			return outbox.View{}, explain("list open pull requests", err)
		}
		open[pull.GetNumber()] = g.read(pull)
		delete(g.closed, pull.GetNumber())
	}
	if err := g.markAbandoned(ctx, open); err != nil {
		return outbox.View{}, err
	}
	// The closed come second, so one that closes meanwhile is not missed by both lists.
	if err := g.readClosed(ctx); err != nil {
		return outbox.View{}, err
	}
	all := open
	maps.Copy(all, g.closed)
	for _, entry := range call.Entries {
		if err := g.lookUpMissing(ctx, entry, all); err != nil {
			return outbox.View{}, err
		}
	}

	var view outbox.View
	var total, wasted int
	for age, number := range slices.SortedFunc(maps.Keys(all), func(a, b int) int { return b - a }) {
		pull := all[number]
		if len(pull.Goals) > 0 || pull.OurFork && slices.ContainsFunc(call.Entries, onBranch(pull.Branch)) {
			view.Pulls = append(view.Pulls, pull.Pull)
		}
		if age >= 2*history {
			delete(g.closed, number)
		} else if age < history && pull.fromFork && len(pull.Goals) > 0 && !pull.Split {
			total++
			if pull.State == outbox.PullClosed {
				wasted++
			}
		}
	}
	view.Waste = outbox.NewWaste(wasted, total)
	if !call.CountRuns {
		return view, nil
	}
	var err error
	view.Runs, err = g.countRuns(ctx)
	return view, err
}

func onBranch(branch string) func(outbox.Entry) bool {
	return func(entry outbox.Entry) bool { return entry.Branch == branch }
}

func (g *gitHub) readClosed(ctx context.Context) error {
	client, owner, name := g.api()
	options := &github.PullRequestListOptions{
		State: "closed", Sort: "updated", Direction: "desc", ListOptions: github.ListOptions{PerPage: pageSize},
	}
	newest, count := g.closedUntil, 0
	for pull, err := range client.PullRequests.ListIter(ctx, owner, name, options) {
		if err != nil {
			return explain("list closed pull requests", err)
		}
		updated := pull.GetUpdatedAt().Time
		if updated.Before(g.closedUntil) {
			break
		}
		if updated.After(newest) {
			newest = updated
		}
		if _, known := g.closed[pull.GetNumber()]; !known || updated.After(g.closedUntil) {
			g.closed[pull.GetNumber()], err = g.readClosedPull(ctx, pull)
			if err != nil {
				delete(g.closed, pull.GetNumber())
				return err
			}
		}
		count++
		if count == history {
			break
		}
	}
	g.closedUntil = newest
	return nil
}

// readClosedPull reads a closed pull request, and finds out whether upstream refused its proofs or its author withdrew it.
func (g *gitHub) readClosedPull(ctx context.Context, pull *github.PullRequest) (listedPull, error) {
	ended := g.read(pull)
	if ended.State != outbox.PullClosed || len(ended.Sources) == 0 {
		return ended, nil
	}
	client, owner, name := g.api()
	issue, _, err := client.Issues.Get(ctx, owner, name, ended.Number)
	err = explain("ask who closed "+ended.Name(), err)
	if isForbidden(err) {
		return ended, nil // it may have been upstream
	}
	if issue.GetClosedBy().GetID() == pull.GetUser().GetID() {
		ended.Sources = nil
	}
	return ended, err
}

// lookUpMissing asks by name for an entry's pull request if the lists lacked it.
// Pages shift while they are read, so absence from a list proves nothing.
func (g *gitHub) lookUpMissing(ctx context.Context, entry outbox.Entry, all map[int]listedPull) error {
	if entry.Phase != outbox.DispatchUnknown && entry.Phase != outbox.Opened {
		return nil
	}
	for _, pull := range all {
		if pull.OurFork && pull.Branch == entry.Branch {
			return nil
		}
	}
	client, owner, name := g.api()
	pulls, _, err := client.PullRequests.List(ctx, owner, name, &github.PullRequestListOptions{State: "all", Head: g.head(entry)})
	for _, pull := range pulls {
		found := g.read(pull)
		found.Sources = nil // who closed it is not known
		all[found.Number] = found
	}
	return explain("find the pull request of "+entry.Branch, err)
}

func (g *gitHub) head(entry outbox.Entry) string { return g.site.fork.owner + ":" + entry.Branch }

func (g *gitHub) read(pull *github.PullRequest) listedPull {
	from := pull.GetHead().GetRepo().GetFullName()
	result := listedPull{
		fromFork: !strings.EqualFold(from, g.site.upstream.String()),
		updated:  pull.GetUpdatedAt().Time,
		Pull: outbox.Pull{
			Number:  pull.GetNumber(),
			URL:     pull.GetHTMLURL(),
			Branch:  pull.GetHead().GetRef(),
			OurFork: strings.EqualFold(from, g.site.fork.String()),
			Head:    pull.GetHead().GetSHA(),
			Created: crdt.At(pull.GetCreatedAt().Time),
		},
	}
	if pull.MergedAt != nil {
		result.State = outbox.PullMerged
	} else if pull.GetState() != "open" {
		result.State = outbox.PullClosed
	}
	if pull.GetBase().GetRef() == g.site.Branch {
		g.convention.identify(&result.Pull, pull.GetTitle(), pull.GetBody())
	}
	result.OtherAuthor = g.convention.QueuePrefix != "" && g.site.pushesUpstream() && pull.GetUser().GetID() != g.account.ID
	turnsAway := func(label *github.Label) bool { return slices.Contains(g.convention.TurnedAway, label.GetName()) }
	if result.State == outbox.PullClosed && slices.ContainsFunc(pull.Labels, turnsAway) {
		result.TurnedAway, result.Sources = true, nil
	}
	return result
}

// countRuns counts the CI runs that are queued or running. It returns nil if GitHub will not say: then no pull request is
// opened, but the open ones are still updated.
func (g *gitHub) countRuns(ctx context.Context) (*int, error) {
	client, owner, name := g.api()
	total := 0
	for _, status := range []string{"queued", "in_progress"} {
		runs, _, err := client.Actions.ListWorkflowRunsByFileName(ctx, owner, name, g.convention.Workflow,
			&github.ListWorkflowRunsOptions{Status: status, ListOptions: github.ListOptions{PerPage: 1}})
		err = explain("count CI's runs", err)
		if failureOf(err).Limited != 0 {
			return nil, err
		} else if err != nil || runs.TotalCount == nil {
			return nil, nil // a missing signal is an answer
		}
		total += runs.GetTotalCount()
	}
	return &total, nil
}

func (g *gitHub) create(ctx context.Context, entry outbox.Entry) (outbox.Pull, error) {
	client, owner, name := g.api()
	request := github.CreatePullRequest{
		Title: &entry.Title, Body: &entry.Body, Head: g.head(entry), Base: g.site.Branch,
		// GitHub's default is true, which it refuses for a fork that is not the user's own.
		MaintainerCanModify: new(strings.EqualFold(g.site.fork.owner, g.account.Login)),
	}
	if g.site.fork != g.site.upstream && g.site.fork.owner == owner {
		request.HeadRepo = new(g.site.fork.String()) // the owner alone does not tell the two apart
	}
	pull, _, err := client.PullRequests.Create(ctx, owner, name, request)
	if err != nil {
		return outbox.Pull{}, explain("open a pull request for "+entry.Branch, err)
	}
	return g.read(pull).Pull, nil
}

func (g *gitHub) edit(ctx context.Context, entry outbox.Entry) error {
	client, owner, name := g.api()
	_, _, err := client.PullRequests.Edit(ctx, owner, name, entry.Number, &github.PullRequest{Title: &entry.Title, Body: &entry.Body})
	return explain(fmt.Sprintf("update #%d", entry.Number), err)
}

// close closes a pull request. It gives the reason in the body, not in a comment, so that it is one call and may be
// repeated.
func (g *gitHub) close(ctx context.Context, entry outbox.Entry) error {
	client, owner, name := g.api()
	body := "**Withdrawn:** " + entry.Closing + ".\n\n" + withdrawn(entry.Body)
	_, _, err := client.PullRequests.Edit(ctx, owner, name, entry.Number, &github.PullRequest{State: new("closed"), Body: &body})
	return explain(fmt.Sprintf("close #%d", entry.Number), err)
}
