package model

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/qedmesh/qedmesh/node/prover/route"
)

// server is a model behind OpenAI's chat API. It is given no tools.
type server struct {
	spec   Spec
	client *openai.Client
	// newLimit is set once the model has refused max_tokens. Hosted reasoning models
	// take only its successor, which some local servers ignore.
	newLimit atomic.Bool
}

func newServer(spec Spec, host Host) (*server, secrets, error) {
	key, err := spec.key(host)
	config := openai.DefaultConfig(key)
	config.BaseURL = spec.URL.String()
	config.HTTPClient = newWire(spec.Proxy)
	return &server{spec: spec, client: openai.NewClientWithConfig(config)}, secrets{}.with(key), err
}

func (s *server) ask(ctx context.Context, prompt string, mostTokens int) (reply, error) {
	request := openai.ChatCompletionRequest{
		Model: s.spec.Model, ReasoningEffort: s.spec.Effort,
		Messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: prompt}},
	}
	newLimit := s.newLimit.Load()
	if newLimit {
		request.MaxCompletionTokens = mostTokens
	} else {
		request.MaxTokens = mostTokens //nolint:staticcheck // it is the limit that every local server obeys
	}
	response, err := s.client.CreateChatCompletion(ctx, request)
	if !newLimit && refusesMaxTokens(err) {
		s.newLimit.Store(true)
		return s.ask(ctx, prompt, mostTokens)
	}
	if err != nil {
		return reply{unsent: neverConnected(err)}, s.classify(err, response.Header())
	}
	usage := response.Usage
	said := reply{model: response.Model, tokens: max(usage.TotalTokens, usage.PromptTokens+usage.CompletionTokens, 0)}
	if len(response.Choices) == 0 {
		return said, failure(route.Transport, "%s answered with no choices; is it an OpenAI-compatible address?", s.spec.URL)
	}
	choice := response.Choices[0]
	said.text, said.cutShort = textOf(choice.Message), choice.FinishReason == openai.FinishReasonLength
	switch {
	case choice.FinishReason == "error":
		return said, failure(route.Unknown, "%s broke off its reply", s.spec.URL.Host)
	case choice.FinishReason == openai.FinishReasonContentFilter || choice.Message.Refusal != "":
		return said, fmt.Errorf("%w: the model declined it. %s", route.ErrUnsuited, choice.Message.Refusal)
	}
	return said, nil
}

// textOf writes all the parts of a message as a model would with no server to sort them.
func textOf(message openai.ChatCompletionMessage) string {
	var text strings.Builder
	if message.ReasoningContent != "" {
		text.WriteString("<think>" + message.ReasoningContent + "</think>")
	}
	text.WriteString(message.Content)
	for _, part := range message.MultiContent {
		text.WriteString(part.Text)
	}
	if len(message.ToolCalls) > 0 {
		calls, _ := json.Marshal(message.ToolCalls) // it was JSON a moment ago
		text.WriteString("\n<tool_call>" + string(calls) + "</tool_call>")
	}
	return text.String()
}

func refusesMaxTokens(err error) bool {
	refusal, ok := errors.AsType[*openai.APIError](err)
	return errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated) ||
		ok && refusal.Code == "unsupported_parameter" && strings.Contains(refusal.Message, "max_tokens")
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
	failed.RetryAfter = retryAfter(header)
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
	case code == http.StatusTooManyRequests || code == http.StatusPaymentRequired:
		failed.Fault = route.Quota
	case code == http.StatusRequestEntityTooLarge || tooLong.MatchString(words):
		return fmt.Errorf("%w: %s", route.ErrUnsuited, words)
	case code == http.StatusGatewayTimeout || code == http.StatusRequestTimeout || code == originTimedOut:
		failed.Fault = route.Unknown // the model may still be at work behind the gateway
	case code >= http.StatusInternalServerError:
		failed.Fault = route.Transport
	}
	return failed
}

// originTimedOut is Cloudflare's status for a server that is slow to answer.
const originTimedOut = 524

func retryAfter(header http.Header) time.Duration {
	const longest = 24 * time.Hour
	advice := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(advice, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	} else if at, err := http.ParseTime(advice); err == nil {
		return min(max(time.Until(at), 0), longest)
	}
	return 0
}

// check lists the server's models, which is free.
func (s *server) check(ctx context.Context) (string, error) {
	const shown = 8
	list, err := s.client.ListModels(ctx)
	if err != nil {
		return "", s.classify(err, list.Header())
	}
	var names []string
	for _, model := range list.Models {
		if slices.Contains([]string{s.spec.Model, s.spec.Model + ":latest", "models/" + s.spec.Model}, model.ID) {
			return s.spec.URL.String() + " offers it", nil
		}
		names = append(names, model.ID)
	}
	return "", fmt.Errorf("%s does not list %s; it lists %s", s.spec.URL, s.spec.Model, cmp.Or(strings.Join(names[:min(len(names), shown)], ", "), "none"))
}
