package forge

import (
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// notesSection tells reviewers of suspect statements. It is a code block, so that no name in it is read as markup.
func notesSection(notes []project.Note) string {
	if len(notes) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\nThese statements may not say what was meant:\n\n")
	for _, note := range notes {
		fmt.Fprintf(&text, "    %s\n", project.OneLine(string(note.Task)+": "+note.Text))
	}
	return text.String()
}
