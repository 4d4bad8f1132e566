package answer

import (
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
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

// withoutComments keeps every other character in its line and column.
func withoutComments(code string) string {
	return leantext.MapComments(code, func(comment string) string {
		if strings.HasPrefix(comment, "--") {
			return ""
		}
		return strings.Map(func(r rune) rune {
			if r == '\n' {
				return r
			}
			return ' '
		}, comment)
	})
}
