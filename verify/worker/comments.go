package worker

import "strings"

// MapComments returns source with each comment, doc comments included, replaced
// by what replace makes of it. A line comment does not include its line end.
func MapComments(source string, replace func(comment string) string) string {
	var out strings.Builder
	for source != "" {
		length, isComment := 1, false
		switch {
		case strings.HasPrefix(source, "--"):
			line, _, _ := strings.Cut(source, "\n")
			length, isComment = len(line), true
		case strings.HasPrefix(source, "/-"):
			length, isComment = len(source)-len(skipBlockComment(source[len("/-"):])), true
		case strings.HasPrefix(source, `'"'`):
			length = len(`'"'`)
		case source[0] == '"':
			length = stringLength(source)
		}
		if isComment {
			out.WriteString(replace(source[:length]))
		} else {
			out.WriteString(source[:length])
		}
		source = source[length:]
	}
	return out.String()
}

// stringLength measures the string literal that text starts with.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}
