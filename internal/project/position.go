package project

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/qedmesh/qedmesh/crdt"
)

// Position is a place in a file. Both numbers count from 1, and a column counts UTF-16 code units, as VS Code does.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// PositionIn returns the position of a byte of text.
func PositionIn(text string, offset int) Position {
	return Position{Line: 1 + strings.Count(text[:offset], "\n"), Column: ColumnIn(text, offset)}
}

// ColumnIn returns the column of a byte of text.
func ColumnIn(text string, offset int) int {
	column := 1
	for _, r := range text[strings.LastIndexByte(text[:offset], '\n')+1 : offset] {
		column += utf16.RuneLen(r)
	}
	return column
}

func (p Position) String() string { return fmt.Sprintf("%d:%d", p.Line, p.Column) }

// Range is a stretch of a file. End is the position just after it.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Replacement is an edit of one stretch of a file.
type Replacement struct {
	File  string `json:"file"` // slash-separated, from the repository's root
	Range Range  `json:"range"`
	Text  string `json:"text"` // with the file's own line ends
	// StartByte and EndByte give the same range in bytes of the file as it is on disk, from 0.
	StartByte int `json:"start_byte"`
	EndByte   int `json:"end_byte"`
	// Digest is that of the whole file that the edit is for.
	Digest crdt.Hash `json:"digest"`
}
