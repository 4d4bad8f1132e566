// Package answer finds the proofs in a model's reply. It only cuts text: whether
// a proof is inert, and right, is for Lean to say.
package answer

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxBytes is how much of a reply's end is read. No model writes as much.
	maxBytes = 1 << 20
	// MaxProofs is the most that one reply yields.
	MaxProofs = 3
	// maxNesting bounds tool calls within tool calls.
	maxNesting = 3
)

// Place is where the proof is wanted.
type Place struct {
	Declaration string // the name of the one with the hole
	Above       string // the file, up to the hole
}

// Proofs returns the tactic blocks that a reply offers, likeliest first, without comments.
func Proofs(reply string, at Place) []string {
	reply = tidy(reply[max(0, len(reply)-maxBytes):])
	reasoning, conclusion := splitReasoning(reply)
	site := newSite(at)
	proofs := site.proofs(snippets(conclusion, maxNesting))
	if len(proofs) == 0 { // a reply that was cut short may have got as far as a draft
		proofs = site.proofs(fenced(reasoning))
	}
	return proofs
}

var noProof = regexp.MustCompile(`^[\s\pZ\x{85}]*(exact )?(sorry|admit|\?proof)?$`)

func (s site) proofs(snippets []string) (found []string) {
	for _, snippet := range snippets {
		if proof := s.tactics(snippet); !noProof.MatchString(proof) && !slices.Contains(found, proof) {
			found = append(found, proof)
			if len(found) == MaxProofs {
				break
			}
		}
	}
	return found
}

var (
	spaces   = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", "  ", "\u00a0", " ", "\ufeff", "")
	controls = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]`)
)

func tidy(text string) string {
	return controls.ReplaceAllString(spaces.Replace(strings.ToValidUTF8(text, "")), "")
}

var (
	reasoningOpens  = regexp.MustCompile(`(?i)<(think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis`)
	reasoningCloses = regexp.MustCompile(`(?i)</(think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>`)
)

// splitReasoning parts a reply's reasoning from its conclusion. It needs neither tag: a chat
// template may hold the first, and a reply that was cut short lacks the second.
func splitReasoning(reply string) (reasoning, conclusion string) {
	if ends := reasoningCloses.FindAllStringIndex(reply, -1); ends != nil {
		last := ends[len(ends)-1]
		reasoning, reply = reply[:last[0]], reply[last[1]:]
	}
	if start := reasoningOpens.FindStringIndex(reply); start != nil {
		return reasoning + "\n" + reply[start[1]:], reply[:start[0]]
	}
	return reasoning, reply
}

// snippets returns the parts of a text that may be Lean, likeliest first.
func snippets(text string, nesting int) []string {
	text, arguments := cutToolCall(text)
	if found := fenced(text); len(found) > 0 {
		return append(found, snippetsOfCall(arguments, nesting)...)
	}
	return append(snippetsOfCall(arguments, nesting), unfenced(text)...)
}

var (
	toolCallOpens = regexp.MustCompile(`(?:^\s*|<tool_call>\s*|\[TOOL_CALLS\]\w*(?:\[ARGS\])?|<\|python_tag\|>|` + "```json" + `\s*)(\[?\s*\{\s*")`)
	// notProofs are the fields of a tool call that say what to call, and on what.
	notProofs = regexp.MustCompile(`(?i)^(id|type|name|tool|function|description|old_?str(ing)?|.*path|file_?(name)?)$`)
)

// cutToolCall takes out a call that the model wrote as JSON, and returns the texts in it.
func cutToolCall(text string) (rest string, arguments []string) {
	at := toolCallOpens.FindStringSubmatchIndex(text)
	if at == nil {
		return text, nil
	}
	var call any
	decoder := json.NewDecoder(strings.NewReader(text[at[2]:]))
	if decoder.Decode(&call) != nil {
		return text, nil
	}
	after := strings.TrimPrefix(strings.TrimSpace(text[at[2]+int(decoder.InputOffset()):]), "```")
	return text[:at[0]] + "\n" + after, textsIn(call, "", nil)
}

func textsIn(value any, field string, texts []string) []string {
	switch value := value.(type) {
	case string:
		if !notProofs.MatchString(field) {
			texts = append(texts, tidy(value))
		}
	case []any:
		for _, item := range value {
			texts = textsIn(item, field, texts)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			texts = textsIn(value[name], name, texts)
		}
	}
	return texts
}

func snippetsOfCall(arguments []string, nesting int) (found []string) {
	if nesting == 0 {
		return nil
	}
	slices.SortStableFunc(arguments, func(a, b string) int { return len(b) - len(a) })
	for _, argument := range arguments {
		found = append(found, snippets(argument, nesting-1)...)
	}
	return found
}

var (
	fence       = regexp.MustCompile("(?m)(?:`{3,}|^ *~{3,}) *([\\w+-]*)")
	inlineFence = regexp.MustCompile("^ *([^\n`]+)```")
)

// fenced returns the blocks marked as Lean and then the unmarked, each kind last
// first. A block that was cut short also counts without its last line.
func fenced(text string) []string {
	var lean, unmarked []string
	for {
		opens := fence.FindStringSubmatchIndex(text)
		if opens == nil {
			break
		}
		language, rest := strings.ToLower(text[opens[2]:opens[3]]), text[opens[1]:]
		if !strings.HasPrefix(language, "lean") && inlineFence.MatchString(text[opens[2]:]) {
			language, rest = "", text[opens[2]:]
		}
		var blocks []string
		if closes := fence.FindStringSubmatchIndex(rest); closes != nil {
			blocks, text = []string{rest[:closes[0]]}, rest[closes[2]:]
		} else {
			lastLine := strings.LastIndexByte(strings.TrimRight(rest, " \n"), '\n')
			blocks, text = []string{rest[:max(0, lastLine)], rest}, ""
		}
		switch {
		case strings.HasPrefix(language, "lean"):
			lean = append(lean, blocks...)
		case language == "" || language == "text" || strings.HasPrefix(language, "tactic"):
			unmarked = append(unmarked, blocks...)
		}
	}
	found := append(unmarked, lean...)
	slices.Reverse(found)
	return found
}

var (
	markup = regexp.MustCompile(`</?(?:answer|proof|code|lean|tool_call|function|parameter)\b[^<>\n]*>|<\|\w+\|>`)
	// prose starts as a sentence or a heading does, which no line of tactics can.
	prose      = regexp.MustCompile(`^(?:\p{Lu}[\p{L}'’]*(?:[,:!.]? .*[.:!?]|[,:!.] .*|[:!.]|(?: \S+){4,})|I .*|\*\*.*|#+ .*|\d+\. .*) *$`)
	inlineCode = regexp.MustCompile("`([^`\n]+)`")
)

// unfenced returns the runs of lines between sentences, last first, or failing
// that what the sentences quote.
func unfenced(text string) (found []string) {
	var run strings.Builder
	for line := range strings.Lines(markup.ReplaceAllString(text, "\nEnd.\n") + "\nEnd.") {
		if !prose.MatchString(strings.TrimSuffix(line, "\n")) && !strings.HasPrefix(line, "`") {
			run.WriteString(line)
		} else if strings.TrimSpace(run.String()) != "" {
			found = append(found, run.String())
			run.Reset()
		}
	}
	if len(found) == 0 {
		for _, quoted := range inlineCode.FindAllStringSubmatch(text, -1) {
			found = append(found, quoted[1])
		}
	}
	slices.Reverse(found)
	return found
}
