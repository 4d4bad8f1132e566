package model

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// codexReply is the most that its models write in one response. No setting lowers it.
const codexReply = 128_000

var codex = dialect{
	overhead: 12_000,
	inherits: regexp.MustCompile(`^CODEX_`),
	prepare:  prepareCodex,
	read:     readCodex,
}

func prepareCodex(spec Spec, prompt string) invocation {
	args := []string{
		"exec", "--json", "--sandbox", "read-only", "--skip-git-repo-check",
		"--ephemeral", "--ignore-user-config", "--ignore-rules", "--color", "never",
	}
	// No one flag takes its tools away. It passes over a setting that it does not know.
	settings := []string{
		`approval_policy="never"`, `web_search="disabled"`, `shell_environment_policy.inherit="none"`, "project_doc_max_bytes=0",
		"tools.update_plan.enabled=false", "tools.experimental_request_user_input.enabled=false",
		// It would repeat a broken request five times, and count only the last. Its built-in
		// provider cannot be changed, and one with no address is the same service and login.
		`model_provider="qedmesh"`,
		`model_providers.qedmesh={name="OpenAI",requires_openai_auth=true,request_max_retries=0,stream_max_retries=0}`,
	}
	for _, feature := range []string{
		"shell_tool", "shell_snapshot", "unified_exec", "js_repl", "code_mode", "hooks", "apps", "plugins", "tool_suggest",
		"browser_use", "computer_use", "view_image", "image_generation", "multi_agent", "multi_agent_v2", "goals", "memories",
		"unbounded_connection_retries",
	} {
		settings = append(settings, "features."+feature+"=false")
	}
	if spec.Effort != "" {
		settings = append(settings, `model_reasoning_effort="`+spec.Effort+`"`)
	}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return invocation{
		stdin: prompt, args: slices.Concat(args, flag("--model", spec.Model), []string{"-"}),
		env:   []string{"RUST_LOG=error,codex_core::stream_events_utils=info"},
		guard: guard{watch: watchCodex}, logGuard: guard{watch: watchCodexLog},
	}
}

// watchCodexLog stops the program when its model asks for a tool. If there is no such tool,
// only the log tells, and it asks its model again as often as that happens.
func watchCodexLog(line []byte) error {
	if bytes.Contains(line, []byte(" ToolCall: ")) {
		return errOverrun
	}
	return nil
}

// watchCodex stops the program at its first use of a tool, after which it would ask its model again.
func watchCodex(line []byte) error {
	switch tool := decoded[codexEvent](line).Item.Type; tool {
	case "command_execution", "mcp_tool_call", "collab_tool_call", "web_search":
		return failure(route.Breach, "codex used a tool that was switched off (%s), and was stopped; update it, or use another lane", tool)
	case "file_change", "todo_list": // which not every version can switch off, and which change nothing
		return errOverrun
	}
	return nil
}

type codexEvent struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Item struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"item"`
	Usage struct {
		Input  int `json:"input_tokens"` // the cached ones too
		Output int `json:"output_tokens"`
	} `json:"usage"`
}

func readCodex(output sandbox.Output) (*reply, string) {
	var said reply
	complaint, heard := "", false
	for line := range bytes.Lines(output.Stdout) {
		switch event := decoded[codexEvent](line); event.Type {
		case "thread.started", "turn.started":
			complaint = "its turn did not finish"
		case "item.completed":
			if event.Item.Type == "agent_message" {
				said.text += event.Item.Text + "\n"
			}
		case "error", "turn.failed":
			complaint = cmp.Or(event.Error.Message, event.Message, event.Type)
		case "turn.completed": // so any error was one that it got over
			said.tokens, complaint = said.tokens+max(event.Usage.Input+event.Usage.Output, 0), ""
		default:
			continue
		}
		heard = true
	}
	if !heard {
		return nil, ""
	}
	return &said, complaint
}
