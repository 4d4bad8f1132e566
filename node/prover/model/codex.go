package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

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
		"features.shell_tool=false", "features.unified_exec=false", "features.view_image=false", "features.multi_agent=false",
		"features.apps=false", "features.plugins=false", "features.browser_use=false", "features.computer_use=false",
	}
	if spec.Effort != "" {
		settings = append(settings, `model_reasoning_effort="`+spec.Effort+`"`)
	}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return invocation{stdin: prompt, args: slices.Concat(args, flag("--model", spec.Model), []string{"-"})}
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
		var event codexEvent
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		switch event.Type {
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
