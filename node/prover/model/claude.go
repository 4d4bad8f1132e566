package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

var claude = dialect{
	overhead: 2000,
	inherits: regexp.MustCompile(`^(ANTHROPIC|CLAUDE)_`),
	prepare:  prepareClaude,
	read:     readClaude,
}

func prepareClaude(spec Spec, prompt string) invocation {
	return invocation{
		stdin: prompt,
		args: slices.Concat([]string{
			"-p", "--output-format", "json", "--system-prompt", "You write proofs in Lean 4.",
			// No tool, MCP server, hook or skill, and nothing kept.
			"--tools", "", "--strict-mcp-config", "--setting-sources", "", "--disable-slash-commands",
			"--max-turns", "1", "--no-session-persistence",
		}, flag("--model", spec.Model), flag("--effort", spec.Effort)),
		env: []string{
			"CLAUDE_CODE_MAX_OUTPUT_TOKENS=" + strconv.Itoa(spec.Reply),
			"CLAUDE_CODE_MAX_RETRIES=0",         // the node owns retries
			"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", // or Lean's @name would be read as a file's
			"CLAUDE_CODE_DISABLE_CLAUDE_MDS=1",
			"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		},
	}
}

type claudeResult struct {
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
	// With its verbose setting on, it prints a list of messages that ends with the result.
	messages := make([]claudeResult, 1)
	text := jsonIn(output.Stdout)
	if json.Unmarshal(text, &messages[0]) != nil && json.Unmarshal(text, &messages) != nil || len(messages) == 0 {
		return nil, ""
	}
	result := messages[len(messages)-1]
	if result.Type != "result" {
		return nil, ""
	}
	said := &reply{text: result.Result, cutShort: result.StopReason == "max_tokens"}
	dearest := -1.0 // a small model does its chores
	for _, name := range slices.Sorted(maps.Keys(result.ModelUsage)) {
		usage := result.ModelUsage[name]
		said.tokens += max(usage.Input+usage.Output+usage.CacheRead+usage.CacheCreation, 0)
		if usage.Cost > dearest {
			said.model, dearest = name, usage.Cost
		}
	}
	switch {
	case result.IsError && strings.Contains(result.Result, "output token maximum"):
		said.text, said.cutShort = "", true
	case result.Status != 0:
		return said, fmt.Sprintf("status %d: %s", result.Status, result.Result)
	case result.IsError || result.Subtype != "success":
		return said, cmp.Or(result.Result, strings.Join(result.Errors, "; "), result.Subtype, "an error")
	}
	return said, ""
}
