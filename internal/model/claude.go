package model

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

var claude = dialect{
	overhead:        2000,
	furtherRequests: 1, // it may have asked for the rest of a reply by the time that it is stopped
	inherits:        regexp.MustCompile(`^(ANTHROPIC|CLAUDE)_`),
	prepare:         prepareClaude,
	read:            readClaude,
}

func prepareClaude(spec Spec, prompt string) invocation {
	call := invocation{
		stdin: prompt,
		guard: guard{watch: watchClaude},
		args: slices.Concat([]string{
			"-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--system-prompt", "You write proofs in Lean 4.",
			// No tool, MCP server, hook or skill, and nothing kept.
			"--tools", "", "--strict-mcp-config", "--setting-sources", "", "--disable-slash-commands",
			"--max-turns", "1", "--no-session-persistence",
		}, flag("--model", spec.Model), flag("--effort", spec.Effort)),
		env: []string{
			"CLAUDE_CODE_MAX_OUTPUT_TOKENS=" + strconv.Itoa(spec.Reply),
			"CLAUDE_CODE_EXTRA_BODY=", // which could raise that
			// One request: the node owns retries.
			"CLAUDE_CODE_MAX_RETRIES=0",
			"CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1",
			"CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK=1",
			"CLAUDE_CODE_DISABLE_TERMINAL_TITLE=1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", // such as an update, which a kill would cut in half
			"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",          // or Lean's @name would be read as a file's
			"CLAUDE_CODE_DISABLE_CLAUDE_MDS=1",
			"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		},
	}
	if spec.Effort != "" {
		call.env = append(call.env, "CLAUDE_CODE_EFFORT_LEVEL="+spec.Effort) // the user's own would beat the flag
	}
	return call
}

// watchClaude stops the program at a reply that is cut off. Left alone it asks for the rest
// up to three times, which can cost ten times the limit.
func watchClaude(line []byte) error {
	if decoded[claudeLine](line).Event.Delta.StopReason == "max_tokens" {
		return errOverrun
	}
	return nil
}

// claudeLine is an event of the model's stream, or the result.
type claudeLine struct {
	Event struct {
		Message struct {
			Model string `json:"model"`
		} `json:"message"`
		Delta struct {
			Text       string `json:"text"`
			StopReason string `json:"stop_reason"`
		} `json:"delta"`
	} `json:"event"`

	Type       string   `json:"type"`
	Subtype    string   `json:"subtype"`
	IsError    bool     `json:"is_error"`
	Status     int      `json:"api_error_status"`
	Result     string   `json:"result"`
	Errors     []string `json:"errors"`
	StopReason string   `json:"stop_reason"`
	ModelUsage map[string]struct {
		Input         int     `json:"inputTokens"`
		Output        int     `json:"outputTokens"`
		CacheRead     int     `json:"cacheReadInputTokens"`
		CacheCreation int     `json:"cacheCreationInputTokens"`
		Cost          float64 `json:"costUSD"`
	} `json:"modelUsage"`
}

func readClaude(output sandbox.Output) (*reply, string) {
	var streamed strings.Builder
	var partial *reply
	for text := range bytes.Lines(output.Stdout) {
		switch line := decoded[claudeLine](text); line.Type {
		case "result":
			return line.reply()
		case "":
		default:
			partial = cmp.Or(partial, &reply{})
			partial.model = cmp.Or(partial.model, line.Event.Message.Model)
			streamed.WriteString(line.Event.Delta.Text)
		}
	}
	if partial != nil {
		partial.text = streamed.String()
	}
	return partial, ""
}

func (l claudeLine) reply() (*reply, string) {
	said := &reply{text: l.Result, cutShort: l.StopReason == "max_tokens"}
	dearest := -1.0 // a small model does its chores
	for _, name := range slices.Sorted(maps.Keys(l.ModelUsage)) {
		usage := l.ModelUsage[name]
		said.tokens += max(usage.Input+usage.Output+usage.CacheRead+usage.CacheCreation, 0)
		if usage.Cost > dearest {
			said.model, dearest = name, usage.Cost
		}
	}
	switch {
	case l.IsError && strings.Contains(l.Result, "output token maximum"):
		said.text, said.cutShort = "", true
	case l.Status != 0:
		return said, fmt.Sprintf("status %d: %s", l.Status, l.Result)
	case l.IsError || l.Subtype != "success":
		return said, cmp.Or(l.Result, strings.Join(l.Errors, "; "), l.Subtype, "an error")
	}
	return said, ""
}
