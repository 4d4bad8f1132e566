package lake

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// messagePlace is where a message of Lean's, such as "6:13: expected token", points.
type messagePlace struct {
	line, column int    // the column counts runes, from 0
	runes        []rune // of that line
	rest         string // of the message
}

func placeOf(message, text string) (messagePlace, bool) {
	parts := strings.SplitN(message, ":", 3)
	if len(parts) < 3 {
		return messagePlace{}, false
	}
	line, lineErr := strconv.Atoi(parts[0])
	column, columnErr := strconv.Atoi(parts[1])
	if lineErr != nil || columnErr != nil || line < 1 || column < 0 {
		return messagePlace{}, false
	}
	return messagePlace{line, column, []rune(text[afterLine(text, line-1):afterLine(text, line)]), parts[2]}, true
}

// withEditorsColumn counts the column of a message of Lean's as a project.Position does.
func withEditorsColumn(message, text string) string {
	at, found := placeOf(message, text)
	if !found {
		return message
	}
	before := at.runes[:min(at.column, len(at.runes))]
	return fmt.Sprintf("%d:%d:%s", at.line, 1+len(utf16.Encode(before)), at.rest)
}
