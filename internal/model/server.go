package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	openai "github.com/sashabaranov/go-openai"

	"github.com/qedmesh/qedmesh/node/route"
)

// server is a model behind OpenAI's chat API. It is given no tools.
type server struct {
	spec   Spec
	wire   wire
	client *openai.Client
	// newLimit is set once the model has refused max_tokens. Hosted reasoning models
	// take only its successor, which some local servers ignore.
	newLimit atomic.Bool
	// ceiling, unless zero, is what the limit was halved to after the model refused a higher one.
	ceiling atomic.Int64
}

func newServer(spec Spec, host Host) (engine, secrets, error) {
	key, err := spec.key(host)
	s, config := &server{spec: spec, wire: newWire(spec.Proxy)}, openai.DefaultConfig(key)
	config.BaseURL, config.HTTPClient = spec.URL.String(), s.wire
	s.client = openai.NewClientWithConfig(config)
	if spec.Provider == "ollama" {
		return ollama{s, key}, secrets{}.with(key), err
	}
	return s, secrets{}.with(key), err
}

func (s *server) ask(ctx context.Context, prompt string, mostTokens int) (reply, error) {
	request := openai.ChatCompletionRequest{
		Model: s.spec.Model, ReasoningEffort: s.spec.Effort,
		Messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: prompt}},
	}
	if ceiling := int(s.ceiling.Load()); ceiling > 0 {
		mostTokens = min(mostTokens, ceiling)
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
	if refusesLimit(err) && mostTokens/2 >= leastReply {
		s.ceiling.Store(int64(mostTokens / 2))
		return s.ask(ctx, prompt, mostTokens)
	}
	if lacksRoomForReply(err) && mostTokens/2 >= leastReply { // a shorter prompt may leave more, so this is not kept
		return s.ask(ctx, prompt, mostTokens/2)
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
