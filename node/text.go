package node

import (
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
)

// clip cuts text to what a record may carry.
func clip(text string) string { return clipTo(text, crdt.MaxLessonBytes) }

func clipTo(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

// excerpt is clipTo for people, who are shown that there was more.
func excerpt(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return clipTo(text, bytes) + "…"
}
