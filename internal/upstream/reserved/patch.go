package reserved

import (
	"regexp"
	"strconv"
	"strings"
)

// maxRepeats is how often a line may occur in a file and still help to place a hunk.
const maxRepeats = 200

// hunk is one part of a patch, as it sees the file.
type hunk struct {
	start   int      // the index of its first line, when the patch was made
	lines   []string // without the space around them
	changed []int    // indexes into lines
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})`)

// parseHunks reads a unified diff of one file. A line counts as changed if it is removed, or if an
// indented line is added after it, which continues its command.
func parseHunks(patch string) (hunks []*hunk) {
	adding := false
	for line := range strings.Lines(patch) {
		if header := hunkHeader.FindStringSubmatch(line); header != nil {
			start, _ := strconv.Atoi(header[1]) // it has at most nine digits
			hunks, adding = append(hunks, &hunk{start: start - 1}), false
			continue
		}
		if len(hunks) == 0 {
			continue
		}
		h, text := hunks[len(hunks)-1], strings.TrimSpace(line[1:])
		switch line[0] {
		case '+':
			if !adding && text != "" && line[1] == ' ' && len(h.lines) > 0 {
				h.changed = append(h.changed, len(h.lines)-1)
			}
			adding = adding || text != ""
		case '-':
			h.changed = append(h.changed, len(h.lines))
			fallthrough
		case ' ':
			h.lines, adding = append(h.lines, text), false
		}
	}
	return hunks
}

// touchedLines returns the numbers of the lines of text that a patch changes. The file may have
// moved on since the patch was made, so each hunk is placed by its lines. An empty patch changes all.
func touchedLines(text, patch string) (touched []int) {
	places := map[string][]int{}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		places[line] = append(places[line], i)
		if patch == "" {
			touched = append(touched, i+1)
		}
	}
	for _, h := range parseHunks(patch) {
		start, found := h.place(places)
		for _, changed := range h.changed {
			if at := start + changed; found && 0 <= at && at < len(lines) {
				touched = append(touched, at+1)
			}
		}
	}
	return touched
}

// place returns the start at which most of the hunk's lines match, and of several the nearest. At least half have to.
func (h *hunk) place(places map[string][]int) (best int, found bool) {
	votes, voters := map[int]int{}, 0
	for i, line := range h.lines {
		if line == "" || len(places[line]) > maxRepeats {
			continue
		}
		voters++
		for _, at := range places[line] {
			votes[at-i]++
		}
	}
	distance := func(start int) int { return max(2*(start-h.start), 2*(h.start-start)-1) } // never equal for two starts
	best = h.start
	for start, count := range votes {
		if count > votes[best] || count == votes[best] && distance(start) < distance(best) {
			best = start
		}
	}
	return best, 2*votes[best] >= voters
}
