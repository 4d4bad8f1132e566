// Package forge owns the way from an accepted proof to upstream: finding
// upstream, talking to GitHub, and making the calls that the outbox asks for.
// Its sub-package wraps the git program.
package forge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
)

// Site is where a clone's work comes from and goes to. Its URLs may hold
// passwords: pass them through git.Redact before showing or sending them.
type Site struct {
	Upstream string // the URL of the repository whose branch decides
	Branch   string
	Fork     string // the URL that we push to, which may be Upstream
	// Ignored says why a setting of the user's had no effect, if one had none.
	Ignored string

	server         *server // nil unless upstream is on GitHub
	upstream, fork repoName
}

// Account is a GitHub user.
type Account struct {
	Login string
	ID    int64
}

// Person returns the identity to which GitHub credits the account's commits.
func (a Account) Person() git.Person {
	return git.Person{Name: a.Login, Email: fmt.Sprintf("%d+%s@users.noreply.github.com", a.ID, a.Login)}
}

const upstreamVariable = "UNSORRY_UPSTREAM"

// Locate finds a clone's upstream: the repository in UNSORRY_UPSTREAM, else the
// remote called upstream, else the fork's parent on GitHub, else origin itself.
func Locate(ctx context.Context, clone git.Repo, getenv func(string) string) (*Site, error) {
	named := strings.TrimSpace(getenv(upstreamVariable))
	site, err := locate(ctx, clone, getenv, named)
	if err != nil || named == "" {
		return site, err
	}
	// A variable that is exported for one project reaches every other.
	if related, err := site.Authorize(clone).SharesHistory(ctx, site.Upstream, site.Fork); err != nil {
		return nil, fmt.Errorf("compare %s with this clone: %w", upstreamVariable, err)
	} else if related {
		return site, nil
	}
	ignored := fmt.Sprintf("%s is ignored, since %s shares no history with this clone", upstreamVariable, git.Redact(site.Upstream))
	site, err = locate(ctx, clone, getenv, "")
	if err != nil {
		return nil, fmt.Errorf("%s; %w", ignored, err)
	}
	site.Ignored = ignored
	return site, nil
}

func locate(ctx context.Context, clone git.Repo, getenv func(string) string, named string) (*Site, error) {
	remotes, err := clone.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	fork, err := pushRemote(ctx, clone, remotes)
	if err != nil {
		return nil, err
	}
	server, err := newServer(getenv)
	if err != nil {
		return nil, err
	}
	site := &Site{Fork: absoluteRemote(clone, fork), Upstream: absoluteRemote(clone, cmp.Or(remotes["upstream"], fork))}
	site.fork, _ = server.repoAt(site.Fork)

	if name, short := parseRepoName(named); short {
		site.Upstream = server.urlBeside(site.Fork, name)
	} else if named != "" {
		site.Upstream = absoluteRemote(clone, named)
	}
	var onGitHub bool
	site.upstream, onGitHub = server.repoAt(site.Upstream)
	if onGitHub {
		site.server = server
		server.signIn(ctx)
		if named == "" && remotes["upstream"] == "" {
			if err := site.findParent(ctx); err != nil {
				return nil, err
			}
		}
	}
	site.Branch, err = site.Authorize(clone).DefaultBranch(ctx, site.Upstream)
	if err != nil {
		return nil, fmt.Errorf("reach upstream at %s: %w", git.Redact(site.Upstream), err)
	}
	return site, nil
}

func pushRemote(ctx context.Context, clone git.Repo, remotes map[string]string) (string, error) {
	preferred, err := clone.Config(ctx, "remote.pushDefault")
	if err != nil {
		return "", err
	}
	if url := cmp.Or(remotes[preferred], remotes["origin"]); url != "" {
		return url, nil
	}
	if len(remotes) == 1 {
		return slices.Collect(maps.Values(remotes))[0], nil
	}
	return "", fault.Usagef("%s has no remote called origin: add your fork with `git remote add origin URL`", clone.Dir)
}

func (s *Site) findParent(ctx context.Context) error {
	repo, err := s.server.repository(ctx, s.fork)
	if statusOf(err) == http.StatusNotFound && s.server.secret() == "" {
		return nil // a private repository, which git may reach with credentials of its own
	} else if err != nil {
		return fmt.Errorf("find the parent of %v (or name it with `git remote add upstream URL`): %w", s.fork, err)
	}
	if parent, forked := parseRepoName(repo.GetParent().GetFullName()); forked {
		s.upstream, s.Upstream = parent, s.server.urlBeside(s.Fork, parent)
	}
	return nil
}

// OnGitHub reports whether upstream takes pull requests.
func (s *Site) OnGitHub() bool { return s.server != nil }

// pushesUpstream reports whether our branches go to upstream's own repository on GitHub, among other people's.
func (s *Site) pushesUpstream() bool { return s.OnGitHub() && s.fork == s.upstream }

// Authorize returns repo with the credentials for this site, if there are any.
func (s *Site) Authorize(repo git.Repo) git.Repo {
	if s.server == nil {
		return repo
	}
	return repo.WithToken(s.server.web, s.server.secret)
}

// Account returns the user whose token we hold. It is zero off GitHub.
func (s *Site) Account(ctx context.Context) (Account, error) {
	if s.server == nil {
		return Account{}, nil
	}
	return s.server.account(ctx)
}

// checkAccess refuses a fork from which no pull request could be opened.
func (s *Site) checkAccess(ctx context.Context) error {
	if s.fork == (repoName{}) {
		return fault.Usagef("upstream %v is on GitHub and origin (%s) is not: point origin at your fork, or unset %s",
			s.upstream, git.Redact(s.Fork), upstreamVariable)
	}
	if _, err := s.Account(ctx); err != nil {
		return err
	}
	fork, err := s.server.repository(ctx, s.fork)
	if err != nil {
		return err
	}
	if !fork.GetPermissions().GetPush() {
		return fault.Usagef("you cannot push to %v: run `gh repo fork --remote` in this clone, or point origin at your fork", s.fork)
	}
	upstream, err := s.server.repository(ctx, s.upstream)
	if err != nil {
		return err
	}
	if network(fork) != network(upstream) {
		return fault.Usagef("%v is not a fork of %v: check %s and `git remote -v`", s.fork, s.upstream, upstreamVariable)
	}
	// A renamed repository redirects, but pull requests carry its present name.
	s.fork, _ = parseRepoName(fork.GetFullName())
	s.upstream, _ = parseRepoName(upstream.GetFullName())
	return nil
}

// network identifies a repository together with all its forks.
func network(repo *github.Repository) int64 { return cmp.Or(repo.GetSource().GetID(), repo.GetID()) }
