package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node/outbox"
)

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

func failureOf(err error) (failure outbox.Failure) {
	if err == nil {
		return failure
	}
	failure.Message = err.Error()
	if refused, ok := errors.AsType[*refusal](err); ok {
		failure.Denied = refused.denied()
		if !refused.limited.IsZero() {
			failure.Limited = crdt.At(refused.limited)
		}
	} else if failed, ok := errors.AsType[*git.Error](err); ok {
		failure.Denied = failed.Denied()
	}
	return failure
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	return 0
}

// isForbidden reports whether GitHub knows our token, and still will not show the one thing that was asked for.
func isForbidden(err error) bool {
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
		refused.message = fmt.Sprintf("%s: GitHub's rate limit was reached, and lasts %s", doing, usertext.Duration(wait))
	case refused.denied():
		refused.message += ": run `gh auth login`, or set GH_TOKEN to a token that may push and open pull requests"
		return fault.Usage(refused)
	}
	return refused
}

// rateLimitWait returns how long a rate limit lasts, reading the headers in GitHub's documented order. A reset is measured
// against the server's own clock, which ours may not agree with.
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
