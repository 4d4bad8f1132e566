package worker

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// Setup is the output of `lake setup-file`. The zero Setup suits a file outside
// any project. The raw fields go to Lean as Lake wrote them.
type Setup struct {
	Name       string                     `json:"name"`
	Package    string                     `json:"package,omitempty"`
	IsModule   bool                       `json:"isModule"`
	ImportArts Artifacts                  `json:"importArts"`
	Dynlibs    []string                   `json:"dynlibs,omitempty"`
	Plugins    []json.RawMessage          `json:"plugins,omitempty"`
	Options    map[string]json.RawMessage `json:"options,omitempty"`
}

// Source is a file for Lean's Qedmesh.Source.
type Source struct {
	Path    string                     `json:"path"`
	Text    string                     `json:"text"`
	Module  string                     `json:"module"`
	Package string                     `json:"package,omitempty"`
	Options map[string]json.RawMessage `json:"options"`
}

// Source pairs a file's text with its setup. Lean's positions refer to the
// normalized text.
func (s Setup) Source(path, text string) Source {
	return Source{
		Path: path, Text: Normalize(text),
		Module: cmp.Or(s.Name, "Goal"), Package: s.Package, Options: orEmpty(s.Options),
	}
}

// Normalize drops a byte order mark, and turns CRLF into LF as Lean does.
func Normalize(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// Imports is all that a worker loads when it starts. Files that differ only in
// their name and options share workers.
type Imports struct {
	Header Header
	Setup  Setup
	// Revision changes whenever an imported module is rebuilt, so that no worker
	// answers from the old one.
	Revision string
	// Temp gives a Quarantine worker a folder for temporary files, as every Elaborator has. Set it
	// only if the repository's own text in the file needs one.
	Temp bool
	// Axioms are the full names of the project's own axioms that a proof may rest on, in order.
	Axioms []string
}

// importRequest is a worker's first request.
type importRequest struct {
	Judge      bool              `json:"judge"`
	Header     Header            `json:"header"`
	ImportArts Artifacts         `json:"importArts"`
	Dynlibs    []string          `json:"dynlibs"`
	Plugins    []json.RawMessage `json:"plugins"`
	Axioms     []string          `json:"axioms"`
}

func (i Imports) request(role Role) importRequest {
	request := importRequest{
		Judge: role == judge, Header: i.Header, ImportArts: i.Setup.ImportArts,
		Dynlibs: []string{}, Plugins: []json.RawMessage{}, Axioms: append([]string{}, i.Axioms...),
	}
	if role != judge {
		request.Header.IsModule = i.Header.IsModule || i.Setup.IsModule
		request.Dynlibs = append(request.Dynlibs, i.Setup.Dynlibs...)
		request.Plugins = append(request.Plugins, i.Setup.Plugins...)
	}
	return request
}

// digest tells requests apart, without encoding the artifacts.
func (r importRequest) digest() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%t %v %x %q %q %q", r.Judge, r.Header, r.ImportArts.digest, r.Dynlibs, r.Plugins, r.Axioms))
}

// orEmpty keeps a nil map from becoming JSON's null, which Lean refuses.
func orEmpty(m map[string]json.RawMessage) map[string]json.RawMessage {
	if m == nil {
		return map[string]json.RawMessage{}
	}
	return m
}
