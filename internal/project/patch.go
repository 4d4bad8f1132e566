package project

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns the edits as a unified diff that `git apply` takes at the
// repository's root.
func (p Patch) Diff() string {
	var diff strings.Builder
	for _, edit := range p.Edits {
		from := diffLabel("a/" + edit.Path)
		if edit.Before == nil {
			from = "/dev/null"
		}
		diff.WriteString(udiff.Unified(from, diffLabel("b/"+edit.Path), string(edit.Before), string(edit.After)))
	}
	return diff.String()
}

// diffLabel ends a name that holds spaces with a tab, as git does.
func diffLabel(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
