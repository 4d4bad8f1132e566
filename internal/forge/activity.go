package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Limits on what is read of people's work. The most recently opened comes first.
const (
	maxPages     = 5       // of pull requests, and of issues
	maxPatches   = 1 << 18 // bytes of one pull request's patches; past them a file counts as changed throughout
	maxIssueText = 1 << 13 // runes
)

// Activity is what people are working on upstream. It is kept between readings, which then cost less.
type Activity struct {
	Scope  string        `json:"scope"` // the repository, the branch and the user that it was read for
	Pulls  []Page[Pull]  `json:"pulls"`
	Issues []Page[Claim] `json:"issues"`
	// Changes holds the Lean files that each of those pull requests edits, by its head commit.
	Changes map[string][]FileChange `json:"changes"`
}

// Page is one page of a list, with the tag by which GitHub can say that it has not changed.
type Page[T any] struct {
	ETag  string `json:"etag"`
	Items []T    `json:"items"`
	More  bool   `json:"more"`
}

// Pull is an open pull request that no node opened.
type Pull struct {
	Number int    `json:"number"`
	Author string `json:"author"`
	Head   string `json:"head"`
}

// FileChange is a pull request's edit of a file that exists upstream.
type FileChange struct {
	Path  string `json:"path"`
	Patch string `json:"patch"` // in unified form; empty if the whole file counts as changed
}

// Claim is an open issue that is assigned to somebody other than the user. The bot of
// leanprover-community/intentions assigns an issue to whoever claims it, until that claim ends.
type Claim struct {
	Number int    `json:"number"`
	Holder string `json:"holder"`
	Text   string `json:"text"` // its title and body
}

// ReadActivity reads people's open pull requests and claimed issues. It makes a conditional call for
// each hundred of either, and one more for each pull request whose commit is new since last.
// With an error it returns as much as it knows.
func (s *Site) ReadActivity(ctx context.Context, last Activity) (Activity, error) {
	if !s.OnGitHub() {
		return Activity{}, nil
	}
	var user Account
	var err error
	if s.server.secret() != "" {
		user, err = s.Account(ctx)
	}
	if err != nil && !isForbidden(err) { // an app's token belongs to no user
		return last, err
	}
	if scope := fmt.Sprint(s.upstream, " ", s.Branch, " ", user.ID); last.Scope != scope {
		last = Activity{Scope: scope}
	}
	now := last
	now.Issues, err = readPages(ctx, s, "issues?state=open&assignee=*", last.Issues, func(issue *github.Issue) (Claim, bool) { return claimOf(issue, user) })
	if err != nil {
		return now, err
	}
	now.Pulls, err = readPages(ctx, s, "pulls?state=open", last.Pulls, s.personsPull)
	if err != nil {
		return now, err
	}
	now.Changes = map[string][]FileChange{}
	for _, pull := range Items(now.Pulls) {
		changes, known := last.Changes[pull.Head]
		if !known && err == nil {
			changes, err = s.readChanges(ctx, pull.Number)
			known = err == nil
		}
		if known {
			now.Changes[pull.Head] = changes
		}
	}
	return now, err
}

// Items joins the pages of a list.
func Items[T any](pages []Page[T]) (items []T) {
	for _, page := range pages {
		items = append(items, page.Items...)
	}
	return items
}

// readPages reads one of upstream's lists, and keeps what pick makes of each entry. A list that the
// token may not read is empty. With an error it returns the last pages.
func readPages[Entry, T any](ctx context.Context, s *Site, list string, last []Page[T], pick func(*Entry) (T, bool)) (pages []Page[T], _ error) {
	client := s.server.rest()
	for more := true; more && len(pages) < maxPages; more = pages[len(pages)-1].More {
		at := len(pages)
		request, err := client.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%v/%s&per_page=%d&page=%d", s.upstream, list, pageSize, at+1), nil)
		if err != nil {
			return last, err
		}
		if at < len(last) && last[at].ETag != "" {
			request.Header.Set("If-None-Match", last[at].ETag)
		}
		var entries []*Entry
		response, err := client.Do(request, &entries)
		err = explain("read people's pull requests and claims", err)
		switch {
		case statusOf(err) == http.StatusNotModified && at < len(last):
			pages = append(pages, last[at])
			continue
		case isForbidden(err):
			return nil, nil
		case err != nil:
			return last, err
		}
		// A full page may gain a successor without changing itself.
		page := Page[T]{ETag: response.Header.Get("ETag"), More: len(entries) == pageSize}
		for _, entry := range entries {
			if item, wanted := pick(entry); wanted {
				page.Items = append(page.Items, item)
			}
		}
		pages = append(pages, page)
	}
	return pages, nil
}

func claimOf(issue *github.Issue, user Account) (Claim, bool) {
	isUser := func(assignee *github.User) bool { return assignee.GetID() == user.ID }
	if issue.IsPullRequest() || len(issue.Assignees) == 0 || slices.ContainsFunc(issue.Assignees, isUser) {
		return Claim{}, false
	}
	return Claim{issue.GetNumber(), plain(issue.Assignees[0].GetLogin()), clip(issue.GetTitle()+"\n"+issue.GetBody(), maxIssueText)}, true
}

func (s *Site) personsPull(pull *github.PullRequest) (Pull, bool) {
	_, mark := cutMarker(pull.GetBody())
	return Pull{pull.GetNumber(), plain(pull.GetUser().GetLogin()), pull.GetHead().GetSHA()}, len(mark.Goals) == 0 && pull.GetBase().GetRef() == s.Branch
}

// readChanges lists the Lean files that a pull request edits. One that GitHub will not show, as for its size, edits none.
func (s *Site) readChanges(ctx context.Context, number int) (changes []FileChange, _ error) {
	size := 0
	for file, err := range s.server.rest().PullRequests.ListFilesIter(ctx, s.upstream.owner, s.upstream.name, number, &github.ListOptions{PerPage: pageSize}) {
		err = explain(fmt.Sprintf("read the files of #%d", number), err)
		if isForbidden(err) || statusOf(err) == http.StatusUnprocessableEntity {
			break
		} else if err != nil {
			return nil, err
		}
		change := FileChange{cmp.Or(file.GetPreviousFilename(), file.GetFilename()), file.GetPatch()}
		onlyMoved := file.GetStatus() == "renamed" && file.GetChanges() == 0
		if !strings.HasSuffix(change.Path, ".lean") || file.GetStatus() == "added" || file.GetStatus() == "copied" || onlyMoved {
			continue
		}
		size += len(change.Patch)
		if size > maxPatches {
			change.Patch = ""
		}
		changes = append(changes, change)
	}
	return changes, nil
}
