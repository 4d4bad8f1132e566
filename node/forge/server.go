package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/forge/git"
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

// refusal is an answer from GitHub other than success.
type refusal struct {
	message string
	status  int
	limited time.Time // when a rate limit ends
}

func (r *refusal) Error() string { return r.message }

func (r *refusal) denied() bool {
	return r.limited.IsZero() && (r.status == http.StatusUnauthorized || r.status == http.StatusForbidden)
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	return 0
}

// withheld reports whether GitHub knows our token, and still will not show the one thing that was asked for.
func withheld(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.limited.IsZero() && slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}, refused.status)
}

// Outage reports whether waiting may mend err, and the least time to wait.
func Outage(err error) (wait time.Duration, passing bool) {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return max(time.Until(refused.limited), 0), !refused.limited.IsZero() || refused.status >= http.StatusInternalServerError
	}
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return 0, failed.Transient()
	}
	_, unanswered := errors.AsType[*url.Error](err)
	return 0, unanswered
}

// explain turns the client's error into one that says what to do about it.
func explain(doing string, err error) error {
	var (
		response *http.Response
		message  string
		limited  bool
	)
	if primary, ok := errors.AsType[*github.RateLimitError](err); ok {
		response, limited = primary.Response, true
	} else if secondary, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		response, limited = secondary.Response, true
	} else if other, ok := errors.AsType[*github.ErrorResponse](err); ok {
		response, message = other.Response, other.Message
		limited = response.StatusCode == http.StatusTooManyRequests || strings.Contains(message, "rate limit")
		for _, detail := range other.Errors {
			message += ": " + cmp.Or(detail.Message, detail.Field+" is "+detail.Code)
		}
	} else if err != nil {
		return fmt.Errorf("%s on GitHub: %w", doing, err)
	} else {
		return nil
	}

	refused := &refusal{status: response.StatusCode}
	refused.message = fmt.Sprintf("%s: GitHub answered %d %s", doing, refused.status, cmp.Or(message, http.StatusText(refused.status)))
	switch {
	case limited:
		wait := rateLimitWait(response.Header)
		refused.limited = time.Now().Add(wait)
		refused.message = fmt.Sprintf("%s: GitHub's rate limit was reached, and lasts %v", doing, wait)
	case refused.denied():
		refused.message += ": run `gh auth login`, or set GH_TOKEN to a token that may push and open pull requests"
		return fault.Usage(refused)
	}
	return refused
}

// rateLimitWait follows GitHub's documented order. A reset is measured against
// the server's own clock, which ours may not agree with.
func rateLimitWait(header http.Header) time.Duration {
	wait := time.Minute
	now, dateErr := http.ParseTime(header.Get("Date"))
	reset, resetErr := strconv.ParseInt(header.Get(github.HeaderRateReset), 10, 64)
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if header.Get(github.HeaderRateRemaining) == "0" && dateErr == nil && resetErr == nil {
		wait = time.Unix(reset, 0).Sub(now)
	}
	return min(max(wait, time.Second), time.Hour) // no limit's window is longer
}
