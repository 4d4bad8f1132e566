package blueprint

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/qedmesh/qedmesh/internal/usertext"
)

// Limits on the LaTeX that is read. What lies past them is passed over.
const (
	MaxLaTeX   = 16 << 20 // bytes, in all files
	MaxFiles   = 2000
	maxNesting = 64 // of files, and of environments
)

// AddLaTeX adds the blueprint in a folder such as blueprint/src, which must keep its reader inside it.
func (b *Builder) AddLaTeX(folder fs.FS) {
	document := document{folder: folder, read: map[string]bool{}}
	for _, main := range []string{"web.tex", "print.tex", "content.tex"} {
		document.include(main, 0)
	}
	b.items = append(b.items, parseLaTeX(document.text.String())...)
}

// document joins LaTeX files into one text without comments. It reads each file once.
type document struct {
	folder fs.FS
	read   map[string]bool
	size   int64
	text   strings.Builder
}

var (
	// ignored matches what LaTeX does not read, and the escapes that could be taken for its start.
	ignored   = regexp.MustCompile(`(?s)\\[\\%]|%[^\n]*\n?|\\begin\{comment\}.*?(?:\\end\{comment\}|$)|\\iffalse\b.*?(?:\\fi\b|\\else\b|$)`)
	inclusion = regexp.MustCompile(`\\(?:input|include|subfile)\s*\{([^{}\n]*)\}|\\input[ \t]+([^\s{}\\]+)`)
)

// include adds a file and those that it includes. One that is missing or cannot be read adds nothing.
func (d *document) include(name string, depth int) {
	info, err := fs.Stat(d.folder, name)
	if err != nil || !info.Mode().IsRegular() || d.read[name] || len(d.read) >= MaxFiles || d.size+info.Size() > MaxLaTeX || depth > maxNesting {
		return
	}
	d.read[name], d.size = true, d.size+info.Size()
	data, _ := fs.ReadFile(d.folder, name)
	text, _ := usertext.Decode(data)
	text = ignored.ReplaceAllStringFunc(text, func(match string) string {
		if match == `\\` || match == `\%` {
			return match
		}
		return ""
	})
	done := 0
	for _, match := range inclusion.FindAllStringSubmatchIndex(text, -1) {
		d.text.WriteString(text[done:match[0]])
		done = match[1]
		included := strings.Trim(string(inclusion.ExpandString(nil, "$1$2", text, match)), ` "`)
		included = strings.TrimSuffix(included, ".tex") + ".tex"
		d.include(path.Clean(included), depth+1)
		d.include(path.Join(path.Dir(name), included), depth+1) // plasTeX also looks beside the including file
	}
	d.text.WriteString(text[done:] + "\n")
}

var (
	// markup matches the commands that leanblueprint gives a meaning, with their argument.
	markup = regexp.MustCompile(`\\(begin|end|label|lean|uses|proves|discussion)\s*\{([^{}]*)\}|\\(leanok|mathlibok|notready)\b`)
	// notProse matches those of them that say nothing to a reader.
	notProse = regexp.MustCompile(`\\(label|lean|uses|proves|discussion)\s*\{[^{}]*\}|\\(leanok|mathlibok|notready)\b`)
	// stating matches the usual names of the environments that a proof may follow.
	stating = regexp.MustCompile(`theorem|lemma|proposition|corollary|definition|claim`)
)

// environment is one that is open.
type environment struct {
	item
	name   string
	start  int
	proves string
	stated *item // the last statement directly inside it, to which a proof there belongs
}

// parseLaTeX returns the statements of a document, each with its proof.
func parseLaTeX(text string) (items []*item) {
	open := []*environment{{}}
	var detached []*environment // the proofs that name their statement
	for _, match := range markup.FindAllStringSubmatchIndex(text, -1) {
		command := string(markup.ExpandString(nil, "$1$3", text, match))
		argument := strings.TrimSpace(string(markup.ExpandString(nil, "$2", text, match)))
		current := open[len(open)-1]
		switch {
		case command == "begin" && len(open) <= maxNesting:
			open = append(open, &environment{name: argument, start: match[1]})
		case command == "end":
			at := lastOpen(open, argument)
			if at == 0 {
				continue
			}
			current, open = open[at], open[:at]
			outer := open[at-1]
			switch {
			case current.name != "proof" && (len(current.declarations) > 0 || stating.MatchString(current.name)):
				items, outer.stated = append(items, &current.item), &current.item
			case current.name != "proof": // such as a list, whose \uses count for the statement or proof around it
				outer.labels = append(outer.labels, current.labels...)
			default:
				current.proof = notProse.ReplaceAllString(text[current.start:min(match[0], current.start+4*MaxProof)], "")
				if current.proves != "" {
					detached = append(detached, current)
				} else if outer.stated != nil {
					outer.stated.addProof(current.item)
				}
			}
		default:
			current.note(command, argument)
		}
	}
	labelled := map[string]*item{}
	for _, it := range items {
		labelled[it.label] = it
	}
	for _, proof := range detached {
		if stated := labelled[proof.proves]; stated != nil {
			stated.addProof(proof.item)
		}
	}
	return items
}

// lastOpen returns the index of the innermost environment of a name, or 0.
func lastOpen(open []*environment, name string) int {
	for at, e := range slices.Backward(open) {
		if e.name == name {
			return at
		}
	}
	return 0
}

// note records a command inside the environment. Labels are compared whichever way their accents are encoded.
func (e *environment) note(command, argument string) {
	switch command {
	case "label":
		if e.label == "" {
			e.label = norm.NFC.String(argument)
		}
	case "lean":
		e.declarations = addUses(e.declarations, splitList(strings.ReplaceAll(argument, `\_`, "_"))...)
	case "uses":
		e.labels = append(e.labels, splitList(norm.NFC.String(argument))...)
	case "proves":
		e.proves = norm.NFC.String(argument)
	case "discussion":
		e.issue, _ = strconv.Atoi(strings.TrimLeft(argument, `\# `)) // anything else names no issue
	case "notready":
		e.notReady = true
	}
}

func (it *item) addProof(proof item) {
	if strings.TrimSpace(it.proof) == "" {
		it.proof = proof.proof
	}
	it.labels, it.notReady = append(it.labels, proof.labels...), it.notReady || proof.notReady
}

func splitList(list string) (words []string) {
	for word := range strings.SplitSeq(list, ",") {
		word = strings.TrimSpace(word)
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}
