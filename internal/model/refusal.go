package model

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/qedmesh/qedmesh/node/route"
)

// This file reads the ways in which a server says no.

// refusesMaxTokens reports whether a model lacks max_tokens. It goes by the words, since gateways change the code.
func refusesMaxTokens(err error) bool {
	_, words := refusalIn(err)
	return errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated) || strings.Contains(words, "'max_tokens' is not supported")
}

var namesLimit = regexp.MustCompile(`max_(completion_)?tokens`)

// refusesLimit reports whether the limit is more than the model ever writes, whatever the prompt.
func refusesLimit(err error) bool {
	code, words := refusalIn(err)
	invalid := code == http.StatusBadRequest || code == http.StatusUnprocessableEntity
	return invalid && namesLimit.MatchString(words) && !tooLong.MatchString(words)
}

var countsReply = regexp.MustCompile(namesLimit.String() + `|output tokens|(in|for) the (completion|output)`)

// lacksRoomForReply reports whether the prompt and the limit together are more than the model's context.
func lacksRoomForReply(err error) bool {
	code, words := refusalIn(err)
	return code == http.StatusBadRequest && tooLong.MatchString(words) && countsReply.MatchString(words)
}

// refusesPrompt reports whether a provider's filter has turned this one prompt away.
func refusesPrompt(err error) bool {
	refusal, ok := errors.AsType[*openai.APIError](err)
	return ok && (refusal.Code == "content_filter" || refusal.Code == "invalid_prompt")
}

func neverConnected(err error) bool {
	broken, ok := errors.AsType[*net.OpError](err)
	return ok && (broken.Op == "dial" || broken.Op == "proxyconnect")
}

// refusalIn returns the status and the words with which a server said no, if it did.
func refusalIn(err error) (code int, words string) {
	if refusal, ok := errors.AsType[*openai.RequestError](err); ok { // one that is not in OpenAI's form
		return refusal.HTTPStatusCode, string(refusal.Body)
	} else if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		return refusal.HTTPStatusCode, refusal.Message
	}
	return 0, ""
}

func (s *server) classify(err error, header http.Header) error {
	code, words := refusalIn(err)
	failed := failure(route.Environment, "%s answered %d %s: %s", s.spec.URL.Host, code, http.StatusText(code), words)
	failed.RetryAfter = cmp.Or(retryAfter(header), adviceIn(words))
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	switch {
	case neverConnected(err):
		return failure(route.Transport, "cannot reach the server: %w", err)
	case code == 0 && notJSON:
		return failure(route.Environment, "%s does not answer in JSON; check url=, which usually ends in /v1", s.spec.URL)
	case untrusted || errors.Is(err, errRedirected) || errors.Is(err, openai.ErrChatCompletionInvalidModel) || errors.Is(err, openai.ErrReasoningEffortUnsupported):
		failed.Err = err
	case code == 0:
		return failure(route.Unknown, "the call broke off: %w", err)
	case (code == http.StatusTooManyRequests || code == http.StatusPaymentRequired) && !strings.HasPrefix(words, overAnyMinute):
		failed.Fault = route.Quota
	case code == http.StatusRequestEntityTooLarge || tooLong.MatchString(words) || refusesPrompt(err):
		return fmt.Errorf("%w: %s", route.ErrUnsuited, words)
	case code == http.StatusGatewayTimeout || code == http.StatusRequestTimeout || code == originTimedOut:
		failed.Fault = route.Unknown // the model may still be at work behind the gateway
	case code >= http.StatusInternalServerError:
		failed.Fault = route.Transport
	}
	return failed
}

// overAnyMinute starts a 429 that no wait cures: the one request is over the limit for a minute.
const overAnyMinute = "Request too large"

// originTimedOut is Cloudflare's status for a server that is slow to answer.
const originTimedOut = 524

func retryAfter(header http.Header) time.Duration {
	advice := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(advice, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longestAdvice.Seconds()) * float64(time.Second))
	} else if at, err := http.ParseTime(advice); err == nil {
		return min(max(time.Until(at), 0), longestAdvice)
	}
	return 0
}
