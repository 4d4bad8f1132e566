// Package sorrydb owns SorryDB's JSON list of sorries: reading one, finding the
// goals that it names in a checkout, and writing one for a checkout.
package sorrydb

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// MaxBytes bounds a list, at about half a million sorries.
const MaxBytes = 1 << 30

// List is the whole file. A database has other members too, which are passed over.
type List struct {
	Sorries []Sorry `json:"sorries"`
}

// Sorry is one record.
type Sorry struct {
	Repo      Repo      `json:"repo"`
	Location  Location  `json:"location"`
	DebugInfo DebugInfo `json:"debug_info"`
	Metadata  Metadata  `json:"metadata"`
	ID        string    `json:"id"`
}

// Repo names the commit that a location is in.
type Repo struct {
	Remote      string `json:"remote"`
	Branch      string `json:"branch"`
	Commit      string `json:"commit"`
	LeanVersion string `json:"lean_version"`
}

// Location is where a sorry is. Lines count from 1 and code points from 0, and the end is just after the word.
type Location struct {
	Path        string `json:"path"`
	StartLine   int    `json:"start_line"`
	StartColumn int    `json:"start_column"`
	EndLine     int    `json:"end_line"`
	EndColumn   int    `json:"end_column"`
}

// DebugInfo is the goal and a link, for people to read.
type DebugInfo struct {
	Goal string `json:"goal"`
	URL  string `json:"url"`
}

// Metadata says who last changed the line and when, and when the record was made.
type Metadata struct {
	BlameEmailHash string `json:"blame_email_hash"`
	BlameDate      string `json:"blame_date"`
	InclusionDate  string `json:"inclusion_date"`
}

// Read reads a list, or the bare array that jq leaves of one.
func Read(file io.Reader) (list List, err error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, MaxBytes+1), unicode.BOMOverride(transform.Nop)))
	switch {
	case err != nil:
		return list, fault.Usage(err)
	case len(text) > MaxBytes:
		return list, fault.Usagef("it is over %d bytes; keep only this repository's sorries", MaxBytes)
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")):
		err = json.Unmarshal(text, &list.Sorries)
	default:
		err = json.Unmarshal(text, &list)
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return List{}, fault.Usagef("line %d: this is not JSON: %w; %s", lineAt(broken.Offset), err, wanted)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return List{}, fault.Usagef("line %d: %q cannot be a JSON %s; %s", lineAt(wrong.Offset), wrong.Field, wrong.Value, wanted)
	}
	if list.Sorries == nil {
		return List{}, fault.Usagef("it has no list of sorries; %s", wanted)
	}
	for i, sorry := range list.Sorries {
		if at := sorry.Location; at.Path == "" || at.StartLine < 1 || at.StartColumn < 0 {
			return List{}, fault.Usagef("sorry %d needs a location with a path, a start_line from 1 and a start_column from 0; %s", i+1, wanted)
		}
	}
	return list, err
}

const wanted = "`qedmesh goals --sorrydb` shows the format"

// digest returns SorryDB's id for a record: the SHA-256 of what Python's
// json.dumps writes for it with sorted keys, without the id and the inclusion date.
func (s Sorry) digest() string {
	q, at := pythonString, s.Location
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil,
		`{"debug_info": {"goal": %s, "url": %s}, `+
			`"location": {"end_column": %d, "end_line": %d, "path": %s, "start_column": %d, "start_line": %d}, `+
			`"metadata": {"blame_date": %s, "blame_email_hash": %s}, `+
			`"repo": {"branch": %s, "commit": %s, "lean_version": %s, "remote": %s}}`,
		q(s.DebugInfo.Goal), q(s.DebugInfo.URL),
		at.EndColumn, at.EndLine, q(at.Path), at.StartColumn, at.StartLine,
		q(s.Metadata.BlameDate), q(s.Metadata.BlameEmailHash),
		q(s.Repo.Branch), q(s.Repo.Commit), q(s.Repo.LeanVersion), q(s.Repo.Remote))))
}

// pythonString quotes text as Python's json does, in printable ASCII alone.
func pythonString(text string) string {
	const special, escapes = "\"\\\b\f\n\r\t", `"\bfnrt`
	quoted := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(text)) {
		switch at := strings.IndexRune(special, rune(unit)); {
		case at >= 0:
			quoted = append(quoted, '\\', escapes[at])
		case unit < ' ' || unit > '~':
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		default:
			quoted = append(quoted, byte(unit))
		}
	}
	return string(append(quoted, '"'))
}
