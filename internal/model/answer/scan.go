package answer

import (
	"regexp"
	"strings"
)

// declaration is a theorem or an example. Its body is empty if it has no proof.
type declaration struct{ name, signature, body string }

var (
	declares = regexp.MustCompile(`^(?:@\[[^\]\n]*\]\s*)?(?:(?:private|protected|public|nonrec) +)*(?:(?:theorem|lemma) +([^\s:({\[⦃]+)|example\b)`)
	// commandStarts finds each line that ends the command before it. A proof's own
	// lines may stand in the first column too.
	commandStarts = regexp.MustCompile(`(?m)^(?:@\[|#\w|(?:private|protected|public|nonrec|noncomputable|theorem|lemma|example|def|abbrev|instance|` +
		`structure|inductive|axiom|attribute|variable|macro|syntax|notation|namespace|section|end|open|set_option|termination_by|decreasing_by)\b)`)
	signatureTokens = regexp.MustCompile(`[(\[{⟨⦃]|[)\]}⟩⦄]|:=|\b(?:let|have|letI|haveI|match)\b|\n *\|[^|\n]*=>`)
)

func declarations(code string) (found []declaration) {
	starts := append(commandStarts.FindAllStringIndex(code, -1), []int{len(code)})
	for i, start := range starts[:len(starts)-1] {
		text := code[start[0]:starts[i+1][0]]
		head := declares.FindStringSubmatch(text)
		if head == nil {
			continue
		}
		signature, body := splitAtProof(text[len(head[0]):])
		found = append(found, declaration{shortName(head[1]), signature, body})
	}
	return found
}

// splitAtProof finds the `:=` that no bracket, `let` or `have` of the statement
// owns. A proof by equations becomes a function by cases.
func splitAtProof(text string) (signature, body string) {
	depth, bindings, matching := 0, 0, false
	for _, at := range signatureTokens.FindAllStringIndex(text, -1) {
		switch token := text[at[0]:at[1]]; {
		case strings.Contains("([{⟨⦃", token):
			depth++
		case strings.Contains(")]}⟩⦄", token):
			depth--
		case depth > 0:
		case token[0] == '\n':
			if !matching { // or the arms are the statement's own
				return text[:at[0]] + " ", "fun" + text[at[0]:]
			}
		case token == "match":
			matching = true
		case token != ":=":
			bindings++
		case bindings > 0:
			bindings--
		default:
			return text[:at[0]], text[at[1]:]
		}
	}
	return text, ""
}

// literal matches what may hold a comment's marks without being one.
var literal = regexp.MustCompile(`^(?:"(?:[^"\\\n]|\\.){0,200}"|«[^»\n]{0,200}»|'"')`)

// withoutComments keeps every other character in its line and column.
func withoutComments(code string) string {
	var kept strings.Builder
	depth, inLine, skip := 0, false, 0
	for i, r := range code {
		rest := code[i:]
		switch {
		case i < skip:
			continue
		case r == '\n':
			inLine = false
			kept.WriteRune(r)
		case inLine:
		case strings.HasPrefix(rest, "/-"):
			depth, skip = depth+1, i+2
			kept.WriteString("  ")
		case depth > 0 && strings.HasPrefix(rest, "-/"):
			depth, skip = depth-1, i+2
			kept.WriteString("  ")
		case depth > 0:
			kept.WriteByte(' ')
		case strings.HasPrefix(rest, "--"):
			inLine = true
		case strings.ContainsRune(`"«'`, r) && literal.MatchString(rest):
			skip = i + len(literal.FindString(rest))
			kept.WriteString(code[i:skip])
		default:
			kept.WriteRune(r)
		}
	}
	return kept.String()
}
