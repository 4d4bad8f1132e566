package main

import (
	"fmt"
	"regexp"
	"strings"
)

// blanked is the theorems' file with a `sorry` for each of their proofs.
func blanked(theorems []theorem) string {
	var out strings.Builder
	text, from := theorems[0].text, 0
	for _, t := range theorems {
		out.WriteString(text[from:t.proof] + " := sorry")
		from = t.end
	}
	return out.String() + text[from:]
}

// shadowed is the theorems' file up to the last of them, with an unproved copy
// just above each. Every hole thus sees all that its theorem's author saw, really
// proved, and cannot see the theorem. A copy has no attributes, and a name that
// library search takes for one of Lean's own and passes over.
func shadowed(theorems []theorem) string {
	var out strings.Builder
	text, from := theorems[0].text, 0
	for _, t := range theorems {
		fmt.Fprintf(&out, "%s%s%stheorem %s%s%s := sorry\n\n", text[from:t.start], t.prefix, t.visibility, t.name, t.shadowSuffix(), text[t.signature:t.proof])
		from = t.start
	}
	return out.String()
}

func (t theorem) shadowSuffix() string { return fmt.Sprintf(".proof_%d_0", t.start) }

// shadowPath is where the theorems' shadowed file goes. Nothing imports it, so nothing is built again.
func shadowPath(theorems []theorem, imports string) string {
	library, stem, _ := strings.Cut(strings.TrimSuffix(theorems[0].path, ".lean"), "/")
	return fmt.Sprintf("%s/Shadows/%s%d%s.lean", library, stem, theorems[0].start, imports)
}

// moduleKeyword matches the line that makes it a module.
var moduleKeyword = regexp.MustCompile(`(?m)^module\b.*\n`)

// importing adds an import to a file, unless that is empty.
func importing(module, text string) string {
	if module == "" {
		return text
	}
	if at := moduleKeyword.FindStringIndex(text); at != nil {
		return text[:at[1]] + "public import " + module + "\n" + text[at[1]:]
	}
	return "import " + module + "\n" + text
}
