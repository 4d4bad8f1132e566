package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

var gemini = dialect{
	overhead:        12_000,
	furtherRequests: 1, // a small model may be asked which is to answer
	inherits:        regexp.MustCompile(`^(GEMINI|GOOGLE)_`),
	prepare:         prepareGemini,
	read:            readGemini,
}

// denyAll is a policy that forbids every tool, and hides them from the model.
const denyAll = `[[rule]]
toolName = "*"
decision = "deny"
priority = 999
`

// geminiSettings allow one request, of a bounded length, and no hook or skill.
const geminiSettings = `{
  "general": {"maxAttempts": 1},
  "model": {"maxSessionTurns": 1},
  "hooksConfig": {"enabled": false},
  "skills": {"enabled": false},
  "modelConfigs": {"customOverrides": [
    {"match": {"overrideScope": "core"}, "modelConfig": {"generateContentConfig": {"maxOutputTokens": %d}}}
  ]}
}
`

func prepareGemini(spec Spec, prompt string) invocation {
	const policy = "no-tools.toml"
	return invocation{
		stdin: strings.ReplaceAll(prompt, "@", `\@`), // or Lean's @name would be read as a file's
		files: map[string]string{policy: denyAll, ".gemini/settings.json": fmt.Sprintf(geminiSettings, spec.Reply)},
		env: []string{
			"GEMINI_CLI_TRUST_WORKSPACE=true", // it reads the folder's settings before --skip-trust
			"GEMINI_SANDBOX=false",            // a container would outlive the call, and there is no tool to contain
		},
		args: append([]string{
			"--skip-trust", "--approval-mode", "default", "--policy", policy, "--extensions", "none", "--allowed-mcp-server-names", "none",
			"--output-format", "json", "-p", "Answer as asked above.",
		}, flag("--model", spec.Model)...),
	}
}

type geminiOutput struct {
	Response *string `json:"response"`
	Error    *struct {
		Type    string          `json:"type"`
		Message string          `json:"message"`
		Code    json.RawMessage `json:"code"` // a number or a word
	} `json:"error"`
	Stats struct {
		Models map[string]struct {
			Tokens struct {
				Total int `json:"total"`
			} `json:"tokens"`
			Roles map[string]struct{} `json:"roles"`
		} `json:"models"`
	} `json:"stats"`
}

func readGemini(output sandbox.Output) (*reply, string) {
	var result geminiOutput
	for _, stream := range [][]byte{output.Stdout, output.Stderr} { // a fatal error goes to the second
		_ = json.Unmarshal(jsonIn(stream), &result)
		if result.Response != nil || result.Error != nil {
			return result.reply()
		}
		if len(strings.TrimSpace(string(stream))) > 0 {
			break
		}
	}
	return nil, ""
}

func (o geminiOutput) reply() (*reply, string) {
	said := &reply{}
	for _, name := range slices.Sorted(maps.Keys(o.Stats.Models)) {
		model := o.Stats.Models[name]
		said.tokens += max(model.Tokens.Total, 0)
		if _, answered := model.Roles["main"]; answered || len(o.Stats.Models) == 1 { // another may have chosen it
			said.model = name
		}
	}
	if o.Error != nil {
		if strings.Contains(o.Error.Message, "truncated because it exceeded the token limit") {
			said.cutShort = true
			return said, ""
		}
		return said, fmt.Sprintf("code %s: %s", o.Error.Code, cmp.Or(o.Error.Message, o.Error.Type))
	}
	said.text = strings.ReplaceAll(*o.Response, `\@`, "@")
	return said, ""
}

var jsonStarts = regexp.MustCompile(`(?m)^(?:\[ERROR\] )?(\{|\[\s*\{)`)

// jsonIn returns the first JSON value that starts a line, for it may print notices around it.
func jsonIn(output []byte) (value json.RawMessage) {
	if at := jsonStarts.FindSubmatchIndex(output); at != nil {
		_ = json.NewDecoder(bytes.NewReader(output[at[2]:])).Decode(&value) // or there is none
	}
	return value
}
