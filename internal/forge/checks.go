package forge

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/go-github/v93/github"

	"github.com/qedmesh/qedmesh/node/outbox"
)

// inspect finds out what upstream's CI and reviewers have made of a pull request.
func (g *gitHub) inspect(ctx context.Context, entry outbox.Entry) (outbox.Inspection, error) {
	client, owner, name := g.api()
	doing := fmt.Sprintf("read the checks and reviews of #%d", entry.Number)
	found, err := g.readCI(ctx, entry.Commit())
	err = explain(doing, err)
	if isForbidden(err) {
		// In a private repository, a token that may open pull requests need not see CI.
		if found.CI != outbox.Red {
			found.CI = ""
		}
	} else if err != nil {
		return found, err
	}
	reviews, _, err := client.PullRequests.ListReviews(ctx, owner, name, entry.Number, &github.ListOptions{PerPage: 1})
	found.Reviewed = len(reviews) > 0
	return found, explain(doing, err)
}

// readCI reads both of GitHub's kinds of CI: check runs and commit statuses.
func (g *gitHub) readCI(ctx context.Context, commit string) (outbox.Inspection, error) {
	client, owner, name := g.api()
	page := github.ListOptions{PerPage: pageSize}
	found := outbox.Inspection{CI: outbox.Absent}
	for run, err := range client.Checks.ListCheckRunsForRefIter(ctx, owner, name, commit, &github.ListCheckRunsOptions{ListOptions: page}) {
		if err != nil {
			return found, err
		}
		addCheck(&found, run.GetName(), cmp.Or(run.GetConclusion(), "pending"))
	}
	for status, err := range client.Repositories.ListCombinedStatusIter(ctx, owner, name, commit, &page) {
		if err != nil {
			return found, err
		}
		addCheck(&found, status.GetContext(), status.GetState())
	}
	return found, nil
}

// addCheck folds one check into the verdict, which is the worst of them.
func addCheck(found *outbox.Inspection, check, outcome string) {
	switch {
	case found.CI == outbox.Red, outcome == "action_required":
	case outcome == "pending":
		found.CI = outbox.Running
	case outcome != "success" && outcome != "neutral" && outcome != "skipped":
		found.CI, found.Failed = outbox.Red, check
	case found.CI == outbox.Absent:
		found.CI = outbox.Green
	}
}
