package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// theorem is one declaration in a file's text. The numbers are byte offsets.
type theorem struct {
	path, name string
	text       string // the whole file's
	start      int    // of its command, with any `open … in`, docstring and attributes
	prefix     string // the `… in` lines
	visibility string
	signature  int // just after its name
	proof, end int
	raced      bool // the other provers run on it too
}

func (t theorem) id() string { return t.path + ":" + t.name }

// isForDevelopment splits all theorems in two halves, whatever the seed.
func (t theorem) isForDevelopment() bool { return sha256.Sum256([]byte(t.id()))[0]%2 == 0 }

// lines counts those of the author's proof, without comments, blank lines and a bare `:= by`.
func (t theorem) lines() (count int) {
	proof := leantext.MapComments(t.text[t.proof:t.end], func(string) string { return "" })
	for line := range strings.Lines(proofStart.ReplaceAllString(proof, "")) {
		if strings.TrimSpace(line) != "" {
			count++
		}
	}
	return count
}

var (
	// theoremHead matches from a command's start to a theorem's name.
	theoremHead = regexp.MustCompile(`(?m)^((?:(?:open|set_option|variable|include|omit|attribute|unseal) .* in\b.*\n)*)` +
		`(?:/--(?:[^-]|-[^/])*-+/\s*)?(?:@\[(?:[^\[\]]|\[[^\]]*\])*\](?:\s|--.*)*)?(private |public )?(?:protected )?(?:nonrec )?(?:theorem|lemma)\s+([^\s:({\[]*[^\s:({\[.])`)
	// nextCommand matches a line that cannot go on with a proof.
	nextCommand  = regexp.MustCompile(`(?m)^(?:@\[|/-|#|[a-z_]+\b)`)
	continuation = regexp.MustCompile(`^(?:termination_by|decreasing_by|where|by)$`)
	proofStart   = regexp.MustCompile(`^\s*:=\s*(?:by\b)?`)
	token        = regexp.MustCompile(`:=|\n *\| |[\pL_][\pL\pN_'.]*|[()\[\]{}⟨⟩⦃⦄]`)
)

// theoremsOf lists the theorems in some folders of a checkout.
func theoremsOf(checkout string, folders []string) ([]theorem, error) {
	var all []theorem
	files := os.DirFS(checkout)
	for _, folder := range folders {
		err := fs.WalkDir(files, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".lean") {
				return err
			}
			text, err := fs.ReadFile(files, path)
			all = append(all, theoremsIn(path, string(text))...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func theoremsIn(path, text string) []theorem {
	var found []theorem
	code := leantext.Map(text, func(t leantext.Token) string { // it has the offsets of text
		if t.IsComment() || t.Kind == leantext.String || t.Kind == leantext.Char {
			return strings.Repeat("\x00", len(t.Text))
		}
		return t.Text
	})
	for _, at := range theoremHead.FindAllStringSubmatchIndex(text, -1) {
		if code[at[6]] == 0 {
			continue // an example in a comment
		}
		t := theorem{path: path, text: text, start: at[0], prefix: text[at[2]:at[3]], name: text[at[6]:at[7]], signature: at[7]}
		if at[4] >= 0 {
			t.visibility = text[at[4]:at[5]]
		}
		t.end = commandEnd(text, t.signature)
		if length, ok := signatureLength(code[t.signature:t.end]); ok {
			t.proof = t.signature + length
			found = append(found, t)
		}
	}
	return found
}

func commandEnd(text string, from int) int {
	line := from + strings.IndexByte(text[from:]+"\n", '\n')
	for line < len(text) {
		at := nextCommand.FindStringIndex(text[line:])
		if at == nil {
			break
		}
		if !continuation.MatchString(text[line+at[0] : line+at[1]]) {
			return len(strings.TrimRight(text[:line+at[0]], " \n"))
		}
		line += at[0] + strings.IndexByte(text[line+at[0]:]+"\n", '\n')
	}
	return len(strings.TrimRight(text, " \n"))
}

// signatureLength finds the `:=`, `where` or `|` at which a declaration's proof starts.
func signatureLength(rest string) (int, bool) {
	depth, bindings, matches := 0, 0, false
	for _, at := range token.FindAllStringIndex(rest, -1) {
		switch word := strings.TrimSpace(rest[at[0]:at[1]]); {
		case strings.Contains("([{⟨⦃", word):
			depth++
		case strings.Contains(")]}⟩⦄", word):
			depth--
		case depth > 0:
		case slices.Contains([]string{"let", "have", "letI", "haveI"}, word):
			bindings++
		case word == "match":
			matches = true
		case word == ":=" && bindings > 0:
			bindings--
		case word == ":=" || word == "where" || (word == "|" && !matches):
			return len(strings.TrimRight(rest[:at[0]], " \n")), true
		}
	}
	return 0, false
}

// sample picks count theorems at random.
func sample(all []theorem, seed uint64, count int) []theorem {
	rank := func(t theorem) []byte {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s %d", seed, t.id(), t.start))
		return sum[:]
	}
	shuffled := slices.SortedFunc(slices.Values(all), func(a, b theorem) int { return bytes.Compare(rank(a), rank(b)) })
	return shuffled[:min(count, len(all))]
}

// byFile groups theorems by their file, all in the order of the source.
func byFile(theorems []theorem) [][]theorem {
	sorted := slices.SortedFunc(slices.Values(theorems), func(a, b theorem) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.start, b.start))
	})
	var files [][]theorem
	for i, t := range sorted {
		if i == 0 || sorted[i-1].path != t.path {
			files = append(files, nil)
		}
		files[len(files)-1] = append(files[len(files)-1], t)
	}
	return files
}
