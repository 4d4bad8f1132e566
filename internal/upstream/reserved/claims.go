package reserved

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/project/blueprint"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

// claims finds the claimed issue that is about a declaration.
type claims struct {
	byNumber map[int]forge.Claim
	byName   map[string]forge.Claim // what its text names in code, or by a word that can only be code
	byAnchor map[string]forge.Claim // the ends of its links, which in a blueprint are labels
	byFile   map[string][]lineLink  // its links to lines of Lean files
}

// lineLink is a link to a line of a file, as of a commit or a branch.
type lineLink struct {
	forge.Claim
	revision string
	line     int
}

var (
	word = regexp.MustCompile("`?[\\pL_][\\pL\\pN_'.]*`?")
	// codeLike matches a name that is no ordinary word.
	codeLike = regexp.MustCompile(`[_.]|\p{Ll}\p{Lu}`)
	link     = regexp.MustCompile(`https?://[^\s#)>]*(?:#([^\s)>]+))?`)
	toLine   = regexp.MustCompile(`/blob/([^/]+)/(.+\.lean)#L(\d{1,9})`)
	// pasted matches a block of code, and the declaration that each theorem in it starts with.
	pasted   = regexp.MustCompile("(?s)```.*?```")
	declared = regexp.MustCompile(`\b(?:theorem|lemma|def|instance)\s+([^\s:({\[]+)`)
)

func indexClaims(issues []forge.Claim) claims {
	c := claims{map[int]forge.Claim{}, map[string]forge.Claim{}, map[string]forge.Claim{}, map[string][]lineLink{}}
	for _, issue := range issues {
		c.byNumber[issue.Number] = issue
		for _, match := range link.FindAllStringSubmatch(issue.Text, -1) {
			anchor, _ := url.PathUnescape(strings.TrimRight(match[1], ".,")) // a malformed one names nothing
			if parts := toLine.FindStringSubmatch(match[0]); parts != nil {
				path, _ := url.PathUnescape(parts[2])
				line, _ := strconv.Atoi(parts[3])
				c.byFile[path] = append(c.byFile[path], lineLink{issue, parts[1], line})
			}
			c.byAnchor[anchor] = issue
			c.byName[strings.TrimPrefix(anchor, "doc/")] = issue // as in a link to the generated documentation
		}
		for _, block := range pasted.FindAllString(issue.Text, -1) {
			for _, match := range declared.FindAllStringSubmatch(block, -1) {
				c.byName[match[1]] = issue
			}
		}
		for _, found := range word.FindAllString(link.ReplaceAllString(pasted.ReplaceAllString(issue.Text, " "), " "), -1) {
			name := strings.TrimRight(strings.Trim(found, "`"), ".")
			if codeLike.MatchString(name) || found == "`"+name+"`" {
				c.byName[name] = issue
			}
		}
	}
	delete(c.byName, "")
	delete(c.byAnchor, "")
	return c
}

// maxLinks bounds the older versions of one file that are read.
const maxLinks = 50

var commitName = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// linked returns the issues that link to a line of a file, by the declaration that the line was in.
// A link to a branch is taken to mean the file as it is now, which has the given outline.
func (c claims) linked(path string, now []leantext.Command, fileAt FileAt) map[string]forge.Claim {
	linked := map[string]forge.Claim{}
	for _, link := range c.byFile[path][:min(len(c.byFile[path]), maxLinks)] {
		outline := now
		if commitName.MatchString(link.revision) {
			outline = leantext.Outline(fileAt(link.revision, path))
		}
		if command, _ := leantext.CommandAt(outline, link.line); command.Name != "" {
			linked[command.Name] = link.Claim
		}
	}
	return linked
}

// about returns the issue that a blueprint entry names, that links to its label, or that names the declaration or the end of it.
func (c claims) about(declaration string, entries ...blueprint.Entry) (forge.Claim, bool) {
	for _, entry := range entries {
		if claim, found := c.byNumber[entry.Issue]; found {
			return claim, true
		}
		if claim, found := c.byAnchor[entry.Label]; found {
			return claim, true
		}
	}
	for name, more := declaration, true; more; _, name, more = strings.Cut(name, ".") {
		if claim, found := c.byName[name]; found {
			return claim, true
		}
	}
	return forge.Claim{}, false
}
