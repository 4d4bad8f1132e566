package model

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// ollama is asked through its own API. Its copy of OpenAI's takes no context size,
// and cuts a prompt to the default, often 4,096 tokens, without a word.
type ollama struct {
	*server
	key string
}

// promptContext is what the context holds beyond the reply. A longer prompt takes from the reply's share.
const promptContext = 8000

type ollamaMessage struct {
	Role     string `json:"role"`
	Content  string `json:"content"`
	Thinking string `json:"thinking,omitempty"`
}

type ollamaRequest struct {
	Model    string          `json:"model"`
	Messages []ollamaMessage `json:"messages"`
	Think    json.RawMessage `json:"think,omitempty"` // false, or a level
	// These three are true unless they are sent.
	Stream   bool `json:"stream"`
	Truncate bool `json:"truncate"` // the prompt
	Shift    bool `json:"shift"`    // forget the prompt's start as the reply grows
	Options  struct {
		Context int `json:"num_ctx"`
		Reply   int `json:"num_predict"`
	} `json:"options"`
}

type ollamaResponse struct {
	Model        string        `json:"model"`
	Message      ollamaMessage `json:"message"`
	DoneReason   string        `json:"done_reason"`
	PromptTokens int           `json:"prompt_eval_count"`
	ReplyTokens  int           `json:"eval_count"`
}

func (o ollama) ask(ctx context.Context, prompt string, mostTokens int) (reply, error) {
	request := ollamaRequest{Model: o.spec.Model, Messages: []ollamaMessage{{Role: "user", Content: prompt}}}
	// The context is the same for every call, since a change makes Ollama load the model again.
	request.Options.Context, request.Options.Reply = promptContext+o.spec.Reply, mostTokens
	switch o.spec.Effort {
	case "":
	case "none":
		request.Think = []byte("false")
	default:
		request.Think = []byte(`"` + o.spec.Effort + `"`)
	}
	response, header, err := o.chat(ctx, request)
	if err != nil {
		return reply{unsent: neverConnected(err)}, o.classify(err, header)
	}
	return reply{
		text:  textOf(openai.ChatCompletionMessage{ReasoningContent: response.Message.Thinking, Content: response.Message.Content}),
		model: response.Model, tokens: max(response.PromptTokens+response.ReplyTokens, 0), cutShort: response.DoneReason == "length",
	}, nil
}

func (o ollama) chat(ctx context.Context, chat ollamaRequest) (said ollamaResponse, _ http.Header, _ error) {
	body, _ := json.Marshal(chat) // an effort is one plain word
	address := strings.TrimSuffix(o.spec.URL.String(), "/v1") + "/api/chat"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return said, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if o.key != "" {
		request.Header.Set("Authorization", "Bearer "+o.key)
	}
	response, err := o.wire.Do(request)
	if err != nil {
		return said, nil, err
	}
	defer response.Body.Close()
	body, _ = io.ReadAll(response.Body) // the wire has it in memory
	if response.StatusCode != http.StatusOK {
		return said, response.Header, &openai.RequestError{HTTPStatusCode: response.StatusCode, Body: body}
	}
	err = json.Unmarshal(body, &said)
	return said, response.Header, err
}
