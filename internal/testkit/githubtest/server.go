// Package githubtest is a local server for tests that follows GitHub's
// documented REST API, and serves real git repositories over HTTP.
package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

// Upstream is the repository that every other is a fork of.
const Upstream = "upstream/project"

// Interceptor stands between a user's request and the server, which serve runs.
type Interceptor func(user string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter))

// Server is one GitHub.
type Server struct {
	URL  string
	t    testing.TB
	root string
	work git.Repo // the maintainer's clone

	mu        sync.Mutex
	users     []string // a user's id is one more than its index
	tokens    map[string]string
	revoked   map[string]bool
	pulls     []*Pull
	issues    []Issue
	runs      int
	checks    string
	statuses  []string
	guests    map[string]string // whose fork a user may push to, beside their own
	intercept Interceptor
	changed   chan struct{}
}

// New starts a server whose upstream repository holds these files.
func New(t testing.TB, files map[string]string) *Server {
	t.Helper()
	s := &Server{
		t: t, root: t.TempDir(), work: gittest.New(t, files), users: []string{"upstream"},
		tokens: map[string]string{}, revoked: map[string]bool{}, guests: map[string]string{}, checks: "success", changed: make(chan struct{}),
	}
	gittest.Run(t, s.work, "clone", "--quiet", "--bare", ".", s.bare(Upstream).Dir)
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=user"}}

	routes := http.NewServeMux()
	routes.Handle("/api/v3/", http.StripPrefix("/api/v3", s.api()))
	routes.Handle("/", s.git(backend))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		user, intercept := s.tokens[tokenOf(r)], s.intercept
		s.mu.Unlock()
		defer s.announce()
		if intercept == nil {
			routes.ServeHTTP(w, r)
			return
		}
		intercept(user, w, r, func(w http.ResponseWriter) { routes.ServeHTTP(w, r) })
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) bare(name string) git.Repo { return git.Repo{Dir: filepath.Join(s.root, name+".git")} }

// Fork makes a user with a fork, and returns a fresh clone of that and the
// environment that the user works in.
func (s *Server) Fork(user string) (git.Repo, map[string]string) {
	gittest.Run(s.t, s.bare(Upstream), "clone", "--quiet", "--bare", ".", s.bare(user+"/project").Dir)
	token := "ghp_secret_of_" + user
	s.locked(func() { s.users, s.tokens[token] = append(s.users, user), user })
	clone := gittest.Clone(s.t, s.bare(user+"/project").Dir)
	gittest.Run(s.t, clone, "remote", "set-url", "origin", s.URL+"/"+user+"/project.git")
	return clone, map[string]string{"GITHUB_API_URL": s.URL + "/api/v3", "GH_TOKEN": token}
}

// Intercept puts a function in front of every later request.
func (s *Server) Intercept(intercept Interceptor) { s.locked(func() { s.intercept = intercept }) }

// Revoke makes a user's token bad, or good again.
func (s *Server) Revoke(user string, revoked bool) { s.locked(func() { s.revoked[user] = revoked }) }

// SetRuns sets how many CI runs are queued. If it is negative, the workflow does not exist.
func (s *Server) SetRuns(runs int) { s.locked(func() { s.runs = runs }) }

// SetChecks sets the conclusion of every commit's one check run. With "" there is none.
func (s *Server) SetChecks(conclusion string) { s.locked(func() { s.checks = conclusion }) }

// SetStatuses sets the states of every commit's statuses.
func (s *Server) SetStatuses(states []string) { s.locked(func() { s.statuses = states }) }

// Share lets a user push to another's fork, as a member of an organization may.
func (s *Server) Share(owner, user string) { s.locked(func() { s.guests[user] = owner }) }

func (s *Server) mayPush(user, owner string) bool { return user == owner || s.guests[user] == owner }

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) announce() {
	s.locked(func() {
		close(s.changed)
		s.changed = make(chan struct{})
	})
}

// Await asks done after each request until it is true.
func (s *Server) Await(what string, done func() bool) {
	s.t.Helper()
	hung := time.After(5 * time.Minute)
	for {
		var changed chan struct{}
		s.locked(func() { changed = s.changed })
		if done() {
			return
		}
		select {
		case <-changed:
		case <-hung:
			require.FailNow(s.t, "it never happened that "+what, "pull requests: %+v", s.Pulls(""))
		}
	}
}

func tokenOf(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// caller returns who is asking, which may be nobody. A bad token is refused
// even for what anybody may read.
func (s *Server) caller(r *http.Request) (user string, ok bool) {
	s.locked(func() {
		user = s.tokens[tokenOf(r)]
		ok = tokenOf(r) == "" || user != "" && !s.revoked[user]
	})
	return user, ok
}

func (s *Server) git(backend http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user, ok := s.caller(r)
		pushing := strings.Contains(r.URL.String(), "git-receive-pack")
		owner, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		var allowed bool
		s.locked(func() { allowed = s.mayPush(user, owner) })
		switch {
		case !ok || pushing && user == "":
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			w.WriteHeader(http.StatusUnauthorized)
		case pushing && !allowed:
			w.WriteHeader(http.StatusForbidden)
		default:
			backend.ServeHTTP(w, r)
			if pushing && r.Method == http.MethodPost {
				s.locked(func() { s.followBranches(owner) })
			}
		}
	}
}

// object is a JSON object, written out by hand so as to owe nothing to the client's types.
type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have been killed
}

// RateLimit answers as GitHub does when the primary limit is spent until reset.
func RateLimit(w http.ResponseWriter, reset time.Time) {
	w.Header().Set("X-RateLimit-Limit", "5000")
	w.Header().Set("X-RateLimit-Remaining", "0")
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	reply(w, http.StatusForbidden, object{"message": "API rate limit exceeded"})
}

// SecondaryRateLimit answers as GitHub does to a burst.
func SecondaryRateLimit(w http.ResponseWriter, seconds int) {
	w.Header().Set("Retry-After", strconv.Itoa(seconds))
	reply(w, http.StatusTooManyRequests, object{
		"message":           "You have exceeded a secondary rate limit",
		"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
	})
}

// page returns the part of a list that was asked for, and links to the next.
func page[T any](s *Server, w http.ResponseWriter, r *http.Request, all []T) []T {
	query := r.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(size, 100), max(number, 1)
	if number*size < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s/api/v3%s?%s>; rel="next"`, s.URL, r.URL.Path, query.Encode()))
	}
	return slices.Clip(all[min((number-1)*size, len(all)):min(number*size, len(all))])
}
