package prooftext

import "strings"

// VerbatimMark starts a source that is a mended proof exactly as it is to stand in the file.
// No tactic block starts so.
const VerbatimMark = ":= "

// Unmarked returns a source as it is shown to people.
func Unmarked(source string) string { return strings.TrimPrefix(source, VerbatimMark) }
