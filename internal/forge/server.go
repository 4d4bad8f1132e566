package forge

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// requestTimeout is well past the ten seconds after which GitHub gives up on a request itself.
const requestTimeout = 30 * time.Second

// server is github.com or an Enterprise server, and our session with it.
type server struct {
	api    string
	web    string // the origin that serves git
	host   string
	getenv func(string) string

	mu     sync.Mutex
	token  string
	client *github.Client
	user   Account
}

func newServer(getenv func(string) string) (*server, error) {
	address := cmp.Or(getenv("GITHUB_API_URL"), "https://api.github.com")
	api, err := url.Parse(address)
	if err != nil || api.Host == "" || api.Scheme != "https" && (api.Scheme != "http" || !loopback(api.Hostname())) {
		return nil, fault.Usagef("GITHUB_API_URL must be an https URL, such as https://github.example.org/api/v3")
	}
	host := strings.TrimPrefix(strings.ToLower(api.Host), "api.")
	return &server{api: address, web: api.Scheme + "://" + host, host: host, getenv: getenv}, nil
}

func loopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// signIn reads the token afresh. Without one, public repositories can still be read.
func (s *server) signIn(ctx context.Context) {
	token := strings.TrimSpace(cmp.Or(s.getenv("GH_TOKEN"), s.getenv("GITHUB_TOKEN")))
	if token == "" {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		// It prints nothing if gh is absent or signed out.
		printed, _ := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname="+s.host).Output()
		token = strings.TrimSpace(string(printed))
	}
	// The outbox owns all waiting, so the client keeps no rate-limit state.
	options := []github.ClientOptionsFunc{
		github.WithURLs(&s.api, &s.api), github.WithUserAgent("qedmesh"),
		github.WithTimeout(requestTimeout), github.WithDisableRateLimitCheck(),
	}
	if token != "" {
		options = append(options, github.WithAuthToken(token))
	}
	client, _ := github.NewClient(options...) // fails only for a URL that newServer refuses

	s.mu.Lock()
	defer s.mu.Unlock()
	s.token, s.client = token, client
}

func (s *server) secret() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.token
}

func (s *server) rest() *github.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client
}

func (s *server) account(ctx context.Context) (Account, error) {
	s.mu.Lock()
	known := s.user
	s.mu.Unlock()
	if known.Login != "" {
		return known, nil
	}
	if s.secret() == "" {
		return Account{}, fault.Usagef("there is no token for %s: run `gh auth login`, or set GH_TOKEN", s.host)
	}
	user, _, err := s.rest().Users.Get(ctx, "")
	if err != nil {
		return Account{}, explain("ask who we are", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user = Account{user.GetLogin(), user.GetID()}
	return s.user, nil
}

func (s *server) repository(ctx context.Context, name repoName) (*github.Repository, error) {
	repo, _, err := s.rest().Repositories.Get(ctx, name.owner, name.name)
	return repo, explain("read "+name.String(), err)
}
