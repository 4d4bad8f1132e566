package unsorry

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// What unsorry's Gate A refuses in library/, by looking at the text alone.
var (
	bannedWord   = regexp.MustCompile(`\b(?:sorry|admit|sorryAx|native_decide|axiom|unsafe|implemented_by|extern)\b`)
	bannedOption = regexp.MustCompile(`set_option\s+(?:autoImplicit|relaxedAutoImplicit)\s+true\b`)
)

// checkText says why Gate A would refuse a new file of the library.
func checkText(path string, content []byte) error {
	for _, banned := range []*regexp.Regexp{bannedWord, bannedOption} {
		if found := banned.Find(content); found != nil {
			return fmt.Errorf("unsorry's Gate A refuses %q in %s", collapseSpace(string(found)), path)
		}
	}
	return nil
}

// withoutBannedComments takes the banned words out of the goal's own comments,
// since Gate A does not tell comments from code. The proof, which is where filled
// differs from goal, has been checked as it is: none of it changes or moves.
func withoutBannedComments(goal, filled string) string {
	head, tail, shorter := 0, 0, min(len(goal), len(filled))
	for head < shorter && goal[head] == filled[head] {
		head++
	}
	for head+tail < shorter && goal[len(goal)-1-tail] == filled[len(filled)-1-tail] {
		tail++
	}
	end := len(filled) - tail
	return leantext.MapComments(filled[:head], censor) + filled[head:end] + leantext.MapComments(filled[end:], censor)
}

// censor removes the banned words from a comment. A block comment keeps its length, which sets later columns.
func censor(comment string) string {
	if strings.HasPrefix(comment, "--") && bannedWord.MatchString(comment) {
		return ""
	}
	return bannedWord.ReplaceAllStringFunc(comment, func(word string) string { return strings.Repeat("*", len(word)) })
}

var localDefinition = regexp.MustCompile(`(?:^|[\s(\[{⟨,;:])(?:let|have)I? `)

// cutByGate reports whether the first :=, at which Gate A stops reading, is inside the statement.
func (s statement) cutByGate() bool {
	open := 0
	for _, r := range s.text {
		if strings.ContainsRune("([{⟨⦃", r) {
			open++
		} else if strings.ContainsRune(")]}⟩⦄", r) {
			open--
		}
	}
	code := withoutCommentsOrImports(s.source)
	return (open > 0 || localDefinition.MatchString(s.text)) && strings.Count(code[findKeyword(code):], ":=") > 1
}

const bindingSuffix = "Binding"

// bindingModule returns the module with which Gate A checks that the module
// stem proves the goal's own statement.
func bindingModule(stem string, s statement) (string, error) {
	closed, ok := s.closedType()
	if !ok {
		return "", errors.New("unsorry's Gate A cannot read the statement: it finds no colon before the first :=")
	}
	lines := append(commands(s.source, "import"), "import Unsorry."+stem, "")
	lines = append(lines, commands(s.source, "open")...)
	lines = append(lines, "set_option linter.unusedVariables false in",
		fmt.Sprintf("theorem %s_binding_check : %s := %[1]s", s.name, closed), "")
	return strings.Join(lines, "\n"), nil
}

var declarationPattern = regexp.MustCompile(`(?m)^(.*?)\b(?:theorem|lemma)\s+(\w+)`)

// publicNames lists the theorems that Gate A finds in a module, when it looks for the one that proves a goal.
func publicNames(_, source string) ([]string, error) {
	var names []string
	for _, match := range declarationPattern.FindAllStringSubmatch(source, -1) {
		if !strings.Contains(" "+match[1], " private ") {
			names = append(names, match[2])
		}
	}
	return names, nil
}

// silence switches linters off for the theorem alone, since an unused hypothesis, for example, cannot be renamed.
// It places the options by the goal's own statement, so that no proof can move them.
func silence(module string, s statement, linters []string) string {
	lines := strings.SplitAfter(module, "\n")
	head := strings.Join(lines[:s.line-1], "")
	// The option goes above the theorem's attributes and documentation.
	at := len(head) - len(declarationPrefix.FindString(head))
	var options strings.Builder
	for _, linter := range linters {
		fmt.Fprintf(&options, "set_option %s false in\n", linter)
	}
	return module[:at] + options.String() + module[at:]
}

var declarationPrefix = regexp.MustCompile(`(?:/--(?:[^-]|-+[^-/])*-+/\s*)?(?:@\[[^\]]*\]\s*)?\z`)
